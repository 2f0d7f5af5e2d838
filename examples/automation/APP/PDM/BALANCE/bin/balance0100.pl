#!/usr/bin/perl
# Add the day's postings.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);

exit etl_site::run_sql($CONTROL_FILE, <<ENDOFINPUT);
CREATE SCHEMA IF NOT EXISTS pdm;
CREATE TABLE IF NOT EXISTS pdm.posting (tx_date date, acct_no varchar, amount decimal(15,2));
DELETE FROM pdm.posting WHERE tx_date = DATE '$TX_DATE';
INSERT INTO pdm.posting SELECT DATE '$TX_DATE', acct_no, amount FROM stg_pay.txn;
ENDOFINPUT
