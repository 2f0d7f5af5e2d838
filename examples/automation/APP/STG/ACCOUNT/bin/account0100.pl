#!/usr/bin/perl
# Load the day's list of accounts.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);
my ($DATA_FILE) = etl_site::data_files($CONTROL_FILE);

exit etl_site::run_sql($CONTROL_FILE, <<ENDOFINPUT);
CREATE SCHEMA IF NOT EXISTS stg_core;
CREATE OR REPLACE TABLE stg_core.account AS
SELECT * FROM read_csv('$DATA_FILE', delim = '|', header = false,
    columns = {acct_no: 'varchar', branch: 'varchar'});
ENDOFINPUT
