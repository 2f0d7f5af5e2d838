#!/usr/bin/perl
# Sum the month-end balances by branch.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);

exit etl_site::run_sql($CONTROL_FILE, <<ENDOFINPUT);
CREATE SCHEMA IF NOT EXISTS mrt;
CREATE TABLE IF NOT EXISTS mrt.month_balance (tx_date date, branch varchar, balance decimal(15,2));
DELETE FROM mrt.month_balance WHERE tx_date = DATE '$TX_DATE';
INSERT INTO mrt.month_balance
SELECT tx_date, branch, SUM(balance) FROM pdm.balance WHERE tx_date = DATE '$TX_DATE' GROUP BY tx_date, branch;
ENDOFINPUT
