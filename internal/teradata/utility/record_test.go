package utility

import (
	"database/sql"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

var samples = []struct {
	scalar.Type
	values []string
	first  string // the first value's bytes
}{
	{scalar.Type{Kind: scalar.ByteInt}, []string{"-128", "127", "0"}, "\x80"},
	{scalar.Type{Kind: scalar.SmallInt}, []string{"-2", "32767"}, "\xfe\xff"},
	{scalar.Type{Kind: scalar.BigInt}, []string{"258", "-9223372036854775808"}, "\x02\x01\x00\x00\x00\x00\x00\x00"},
	{scalar.Type{Kind: scalar.Decimal, Precision: 2, Scale: 2}, []string{"-0.01", "0.99", "0.00"}, "\xff"},
	{scalar.Type{Kind: scalar.Decimal, Precision: 5, Scale: 1}, []string{"25.6", "-9999.9"}, "\x00\x01\x00\x00"},
	{scalar.Type{Kind: scalar.Decimal, Precision: 38, Scale: 2}, []string{"-0.02", strings.Repeat("9", 36) + ".99"}, "\xfe" + strings.Repeat("\xff", 15)},
	{scalar.Type{Kind: scalar.Float}, []string{"1", "-1.5e+300"}, "\x00\x00\x00\x00\x00\x00\xf0\x3f"},
	{scalar.Type{Kind: scalar.Date}, []string{"1900-01-01", "0001-01-01", "1899-12-31", "9999-12-31"}, "\x65\x00\x00\x00"},
	{scalar.Type{Kind: scalar.Time}, []string{"23:59:01"}, "23:59:01"},
	{scalar.Type{Kind: scalar.Timestamp, Scale: 2}, []string{"2026-01-02 03:04:05.25"}, "2026-01-02 03:04:05.25"},
	{scalar.Type{Kind: scalar.Char, Length: 4}, []string{"张", "", " a\n"}, "\xd5\xc5  "},
	{scalar.Type{Kind: scalar.Varchar, Length: 4}, []string{"a ", "", "张三"}, "\x02\x00a "},
	{scalar.Type{Kind: scalar.Byte, Length: 2}, []string{`\x000a`}, "\x00\x0a"},
	{scalar.Type{Kind: scalar.Varbyte, Length: 2}, []string{`\xff`, `\x`}, "\x01\x00\xff"},
}

func recordsFor(t *testing.T, indicators bool, columns ...catalog.Column) *records {
	t.Helper()
	gbk, err := charsetNamed("SCHGB2312_1T0", "")
	if err != nil {
		t.Fatal(err)
	}
	r, err := recordsOf(columns, indicators, gbk, scalar.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRecordBytes(t *testing.T) {
	for _, s := range samples {
		got, err := recordsFor(t, false, catalog.Column{Type: s.Type}).append(nil, warehouse.Row{{String: s.values[0], Valid: true}})
		if want := string([]byte{byte(len(s.first)), 0}) + s.first + "\n"; string(got) != want || err != nil {
			t.Errorf("%s of %s is %q, %v; want %q", s.values[0], s.Type, got, err, want)
		}
	}
}

func TestRecordsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var columns []catalog.Column
		var row warehouse.Row
		for range 1 + random.IntN(20) {
			s, value := samples[random.IntN(len(samples))], sql.NullString{}
			if random.IntN(4) > 0 {
				value = sql.NullString{String: s.values[random.IntN(len(s.values))], Valid: true}
			}
			columns, row = append(columns, catalog.Column{Type: s.Type}), append(row, value)
		}
		form := recordsFor(t, true, columns...)
		file, err := form.append(nil, row)
		if err != nil {
			t.Fatal(err)
		}
		n, record, err := splitRecords(file, true)
		if n != len(file) || err != nil {
			t.Fatalf("%q: took %d bytes, %v", file, n, err)
		}
		if got, err := form.parse(record); !slices.Equal(got, row) || err != nil {
			t.Fatalf("%v came back as %v, %v", row, got, err)
		}
		if got, err := form.parse(record[:random.IntN(len(record))]); err == nil {
			t.Fatalf("part of %q was read as %v", record, got)
		}
		if _, _, err := splitRecords(file[:1+random.IntN(len(file)-1)], true); err == nil {
			t.Fatalf("part of the file %q was read", file)
		}
	}
}
