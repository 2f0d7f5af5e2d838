package extract

import (
	"database/sql"
	"testing"
	"time"

	"dayend/internal/schema"
)

// No test has met Oracle or SQL Server. These check what is done to values in the forms that their drivers document.

func TestMendedValues(t *testing.T) {
	for _, c := range []struct {
		field field
		value any
		want  string // "" is an error
	}{
		{field{Type: schema.Text, mend: guid}, []byte("\xff\x19\x96\x6f\x86\x8b\x11\xd0\xb4\x2d\x00\xc0\x4f\xc9\x64\xff"), "6F9619FF-8B86-D011-B42D-00C04FC964FF"},
		{field{Type: double, mend: single}, float64(float32(0.1)), "0.1"},
		{field{Type: timestamp, mend: inMilliseconds}, time.Date(2026, 1, 2, 3, 4, 5, 6_666_667, time.UTC), "2026-01-02 03:04:05.007"},
		{field{Type: Zoned}, time.Date(2026, 1, 2, 3, 4, 5, 0, time.FixedZone("", 8*3600)), "2026-01-01 19:04:05+00"},
		{field{Type: Zoned, mend: fromUTC}, "2026-01-02 03:04:05.123456000", "2026-01-02 03:04:05.123456+00"},
		{field{Type: Zoned, mend: fromUTC}, "2026-01-02 03:04:05.123456700", ""},
	} {
		var got sql.NullString
		if err := (&cell{&c.field, &got}).Scan(c.value); (err != nil) != (c.want == "") || err == nil && got.String != c.want {
			t.Errorf("%v: got %q, %v; want %q", c.value, got.String, err, c.want)
		}
	}
}

func TestOracleNumber(t *testing.T) {
	for size, want := range map[[2]int64]string{{15, 2}: "decimal(15,2)", {38, 255}: "decimal(38,10)", {5, 254}: "decimal(7,0)", {2, 5}: "decimal(5,5)"} {
		if got := oracleNumber(size[0], size[1], true).String(); got != want {
			t.Errorf("%v: got %s, want %s", size, got, want)
		}
	}
}
