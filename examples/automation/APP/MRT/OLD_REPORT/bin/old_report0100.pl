#!/usr/bin/perl
# List the overdrawn accounts.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);

exit etl_site::run_sql($CONTROL_FILE, <<ENDOFINPUT);
SELECT acct_no, balance FROM pdm.balance WHERE tx_date = DATE '$TX_DATE' AND balance < 0;
ENDOFINPUT
