# What the site's job scripts share.
package etl_site;
use strict;

my $AUTO_HOME = $ENV{"AUTO_HOME"};

# The control file is named SYS_HEAD_YYYYMMDD.dir.
sub tx_date {
    my ($control) = @_;
    my $date = substr($control, length($control) - 12, 8);
    return join("-", unpack("A4 A2 A2", $date));
}

sub data_files {
    my ($control) = @_;
    open(CONTROL, "$AUTO_HOME/DATA/process/$control") or die "$control: $!";
    my @files = map { "$AUTO_HOME/DATA/process/" . (split)[0] } grep { /\S/ } <CONTROL>;
    close(CONTROL);
    return @files;
}

# Returns the exit status for the script.
sub run_sql {
    my ($control, $sql) = @_;
    my $sys = substr($control, 0, 3);
    open(LOGON, "$AUTO_HOME/etc/LOGON_$sys") or die "LOGON_$sys: $!";
    chomp(my $logon = <LOGON>);
    close(LOGON);

    open(SQL, "|-", "dayend", "sql", "--connection", $logon) or die "dayend sql: $!";
    print SQL $sql;
    close(SQL);
    return $? == 0 ? 0 : 12;
}

1;
