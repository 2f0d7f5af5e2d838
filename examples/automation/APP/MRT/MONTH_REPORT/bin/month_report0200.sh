#!/bin/sh
# Write the branch report. $1 is the date, as YYYY-MM-DD.
set -e
mkdir -p "$AUTO_HOME/outbox"
dayend sql --format csv > "$AUTO_HOME/outbox/branches_$1.csv" <<ENDOFINPUT
SELECT branch, balance FROM mrt.month_balance WHERE tx_date = DATE '$1' ORDER BY branch;
ENDOFINPUT
