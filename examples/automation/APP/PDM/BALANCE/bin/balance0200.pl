#!/usr/bin/perl
# Add each account's balance at the end of the day.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);

exit etl_site::run_sql($CONTROL_FILE, <<ENDOFINPUT);
CREATE TABLE IF NOT EXISTS pdm.balance (tx_date date, acct_no varchar, branch varchar, balance decimal(15,2));
DELETE FROM pdm.balance WHERE tx_date = DATE '$TX_DATE';
INSERT INTO pdm.balance
SELECT DATE '$TX_DATE', a.acct_no, a.branch, COALESCE(SUM(p.amount), 0)
FROM stg_core.account a
LEFT JOIN pdm.posting p ON p.acct_no = a.acct_no AND p.tx_date <= DATE '$TX_DATE'
GROUP BY a.acct_no, a.branch;
ENDOFINPUT
