package flatfile

import (
	"strings"
	"testing"
	"time"

	"dayend/internal/schema"
)

// TestValues has "text=value", or "text=!part of the reason" for a reject.
func TestValues(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for column, cases := range map[string][]string{
		"smallint": {"32767=32767", "-32768=-32768", "32768=!out of range", "-32769=!out of range", " +007 =7", "12.00=12", "12.5=!too many digits",
			"1,234=1234", "1,23=!comma", "12-=-12", "-0=0", " =∅", "-=!is not a smallint", "1 2=!is not", "0x10=!is not", "--1=!is not"},
		"integer": {"2147483647=2147483647", "2147483648=!out of range for an integer", "1e3=1000"},
		"bigint": {"9223372036854775807=9223372036854775807", "-9223372036854775808=-9223372036854775808", "9223372036854775808=!out of range",
			"18446744073709551617=!out of range", "0000000000000000000000001=1", "6.22202E+15=!spreadsheet"},
		"decimal(15,2)": {"12,500.00=12500.00", "-.5=-0.50", "12.=12.00", "1.2300=1.23", "1.231=!too many digits", "9999999999999.99=9999999999999.99",
			"10000000000000=!out of range", "1.5E-1=0.15", "0E-8=0.00", "12,50=!comma", "1.234,50=!is not", "1,2,3=!is not", ".=!is not", "NaN=!is not",
			"$5=!is not", "(3.25)=-3.25", "－１２．５=-12.50", "N/A=!null_text", "1e30000=!out of range", "0,500=!comma"},
		"decimal(9,3)":   {"1,234=!comma", "1,234.0=1234.000"},
		"decimal(2,2)":   {"0.99=0.99", "1=!out of range"},
		"decimal(19,0)":  {nines[:19] + "=" + nines[:19], "-1=-1", "1" + nines[:19] + "=!out of range"},
		"decimal(38,0)":  {nines + "=" + nines, "-" + nines + "=-" + nines, "1" + nines + "=!out of range"},
		"decimal(38,38)": {"." + nines + "=0." + nines, "0=0." + strings.Repeat("0", 38)},
		"double": {"1.5e300=1.5e+300", "-0.25=-0.25", "1,234.5-=-1234.5", "NaN=NaN", "1e999=!out of range", "1e-999=!out of range",
			"0x1p2=!is not", "1_0=!is not", "1,234=!comma"},
		"boolean": {"TRUE=true", "n=false", "是=true", "0=false", "2=!is not a boolean"},
		"binary":  {`\x00ff=00ff`, "0A=0a", "0g=!hexadecimal"},
		"date": {"20260102=2026-01-02", "2026-01-02=2026-01-02", "2026/1/2=2026-01-02", "2026.01.02=2026-01-02", "2026年1月2日=2026-01-02",
			"2-JAN-2026=2026-01-02", "January 2, 2026=2026-01-02", "2026-01-02 00:00:00.000=2026-01-02", "2026/1/2 0:00=2026-01-02",
			"2026-01-02 00:00:01=!time of day", "01/02/2026=!DD/MM/YYYY", "25/12/2026=!format", "02-Jan-26=!format", "2026-02-29=!is not a date",
			"2000-02-29=2000-02-29", "1900-02-29=!is not", "00000000=!is not", "2026-1/2=!is not", "202612=!is not", "46024=!is not", "2026-01-021030=!is not"},
		"timestamp": {"2026-01-02 15:04:05=2026-01-02 15:04:05", "20260102150405=2026-01-02 15:04:05", "20260102150405250=2026-01-02 15:04:05.25",
			"2026-01-02T15:04:05.123456000=2026-01-02 15:04:05.123456", "2026-01-02-15.04.05.5=2026-01-02 15:04:05.5", "2026-01-02=2026-01-02 00:00:00",
			"2026/1/2 12:04 AM=2026-01-02 00:04:00", "2026年1月2日 15时4分5秒=2026-01-02 15:04:05", "1969-12-31 23:59:59.5=1969-12-31 23:59:59.5",
			"2026-01-02 15:04:05.1234567=!too many digits", "2026-01-02T15:04:05Z=!time zone", "2026-01-02 15:04:05 +08:00=!time zone",
			"2026-01-02 24:00:00=!is not", "2026-01-02 15:04:=!is not"},
		"timestamp(0)":                           {"2026-01-02 15:04:05.000=2026-01-02 15:04:05", "2026-01-02 15:04:05.5=!too many digits"},
		"time(2)":                                {"150405=15:04:05", "11431250=11:43:12.5", "3:04 pm=15:04:00", "15:04:05.251=!too many digits", "15.04=!is not", "13:00 PM=!is not"},
		"date @DD/MM/YYYY":                       {"01/02/2026=2026-02-01", "1/2/2026=2026-02-01", "2026-02-01=!in the format DD/MM/YYYY", "01/13/2026=!is not"},
		"date @YYYYMMDD":                         {"20260102=2026-01-02", "2026012=!is not", "2026-01-02=!is not"},
		"date @YYYYDDMM":                         {"20260102=2026-02-01"},
		"date @dd-mon-yy":                        {"02-JAN-49=2049-01-02", "02-Jan-50=1950-01-02", "02-Jen-50=!is not"},
		"timestamp @MM/DD/YYYY HH12:MI:SS.FF AM": {"1/2/2026 3:04:05.25 PM=2026-01-02 15:04:05.25"},
		"timestamp @YYYY年MM月DD日HHMISS.FF":        {"2026年1月02日150405=2026-01-02 15:04:05", "2026年1月02日150405.5=2026-01-02 15:04:05.5"},
	} {
		for _, c := range cases {
			text, want, _ := strings.Cut(c, "=")
			for _, name := range []string{"utf-8", "gbk", "utf-16be"} {
				got := read(Input{
					Paths: save(t, encoded(name, text+"|1\n")), Layout: layout(noHeader, delimiter("|"), encoding(name)), Columns: columns("v " + column + ";w"),
				}, 64)
				reason, rejected := strings.CutPrefix(want, "!")
				if rejected && (len(got.rejects) != 1 || !strings.Contains(got.rejects[0].Reason, reason)) || !rejected && !sameRows(got.rows, rows{{want, "1"}}) {
					t.Errorf("%q as %s in %s gives %v %v %v, want %s", text, column, name, got.rows, got.rejects, got.err, want)
				}
			}
		}
	}
}

func TestDatesOfEveryYear(t *testing.T) {
	var text []byte
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(13 * 24 * time.Hour) {
		text = day.AppendFormat(text[:0], time.DateOnly)
		if got, f := parseTemporal(text, &schema.Type{Kind: schema.Date}, nil); f != noFault || got != day.Unix()/86400 {
			t.Fatalf("%s is day %d (fault %d), want %d", text, got, f, day.Unix()/86400)
		}
	}
}
