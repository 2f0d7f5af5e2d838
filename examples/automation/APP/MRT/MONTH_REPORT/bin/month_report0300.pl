#!/usr/bin/perl
# Say that the report is ready.
use strict;
use lib "$ENV{AUTO_HOME}/bin";
use etl_site;

my $CONTROL_FILE = $ARGV[0] or die "usage: $0 CONTROL_FILE\n";
my $TX_DATE = etl_site::tx_date($CONTROL_FILE);

mkdir("$ENV{AUTO_HOME}/DATA/message");
open(MSG, ">$ENV{AUTO_HOME}/DATA/message/month_report_$TX_DATE.msg") or die "message: $!";
print MSG <<ENDOFINPUT;
Automation Message Notification
SYSTEM: MRT
JOB: MONTH_REPORT
TXDATE: $TX_DATE
TYPE: Done
SUBJECT: The branch report for $TX_DATE is ready
CONTENT: It is in the outbox.
ENDOFINPUT
close(MSG) or die "message: $!";
