package export_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dayend/internal/calendar"
	"dayend/internal/export"
	"dayend/internal/flatfile"
	"dayend/internal/intake"
	"dayend/internal/marker"
	"dayend/internal/project"
	"dayend/internal/schema"
	wt "dayend/internal/warehouse/warehousetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func order(t *testing.T, file project.FilePattern) export.Order {
	o := export.Order{Date: calendar.On(2026, 1, 2)}
	o.Folder, o.File, o.Layout = t.TempDir(), file, flatfile.DefaultLayout(flatfile.FormatOf(string(file)))
	must(t, o.SetFormulas(""))
	return o
}

func listing(o export.Order) (names []string) {
	entries, _ := os.ReadDir(o.Folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func content(t *testing.T, o export.Order, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(o.Folder, name))
	must(t, err)
	return string(data)
}

type change func(*export.Order)

func bare(delimiter string) change {
	return func(o *export.Order) { o.Layout.Delimiter, o.Layout.Quote = delimiter, "" }
}

func in(encoding string) change { return func(o *export.Order) { o.Layout.Encoding = encoding } }

func fixed(encoding string, widths ...int) change {
	return func(o *export.Order) {
		o.Layout = flatfile.DefaultLayout(flatfile.Fixed)
		o.Layout.Encoding = encoding
		for i, width := range widths {
			o.Columns = append(o.Columns, schema.Column{Name: string(rune('a' + i)), Width: width})
		}
	}
}

func TestBytesAndRefusals(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	for name, c := range map[string]struct {
		file, values  string // of the columns a and b
		change        change
		want, refusal string
	}{
		"NULL and the empty text":    {values: "(NULL, '')", want: ",\"\"\n"},
		"half a delimiter is quoted": {values: "('x;', 'y')", change: func(o *export.Order) { o.Layout.Delimiter = ";;" }, want: "\"x;\";;y\n"},
		"or else refused":            {values: "('x', 'y'), ('x;', 'y')", change: bare(";;"), refusal: `row 2: column a: "x;" would be split`},
		"unless it is harmless":      {values: "('a+b', 'c|')", change: bare("|+|"), want: "a+b|+|c|\n"},
		"a line end with no quote":   {values: "(1, e'x\\ny')", change: bare("|"), refusal: `column b: "x\ny" has a line end`},
		"a user-defined character":   {values: "('\uE000', '東')", change: in("gbk"), want: "\xAA\xA1,\x96\x7C\n"},
		"one that GBK lacks":         {values: "(1, '𠮷田')", change: in("gbk"), refusal: `column b: "𠮷田" has '𠮷' (U+20BB7), which gbk lacks`},
		"a byte order mark":          {values: "(1, 2)", change: in("utf-16"), want: "\xFF\xFE1\x00,\x002\x00\n\x00"},
		"NUL":                        {values: "(1, chr(0))", refusal: "NUL"},
		"a far year":                 {values: "(1, DATE '10000-01-01')", refusal: `"10000-01-01" is not in the years`},
		"a real has its own digits":  {values: "(1.1::real, 1e15::double)", want: "1.1,1000000000000000\n"},
		"a formula in a .csv":        {file: "t.csv", values: "(-1, '=1+1')", refusal: `column b: "=1+1" would be a formula`},
		"one after a sign":           {file: "t.csv", values: "(1, ' -2+SUM(A1)')", refusal: "formula"},
		"signs that are just text":   {file: "t.csv", values: "('+86 (10) 12', '-'), ('@li', '=')", want: "+86 (10) 12,-\n@li,=\n"},
		"a formula in a feed":        {values: "(1, '=1+1')", want: "1,=1+1\n"},
		"widths count bytes":         {values: "('账户', -1.5)", change: fixed("gbk", 6, 5), want: "\xD5\xCB\xBB\xA7   -1.5\n"},
		"too wide":                   {values: "('账户', 1)", change: fixed("utf-8", 5, 1), refusal: `"账户" takes 6 bytes of utf-8, and its width is 5`},
		"EBCDIC":                     {values: "('A账', 1)", change: fixed("ibm1388", 6, 2), want: "\xC1\x0E\x5B\x6B\x0F\x40\x40\xF1"},
		"a format that drops a time": {values: "(1, TIMESTAMP '2026-01-02 03:04:05')", refusal: `"2026-01-02 03:04:05" would not read back`,
			change: func(o *export.Order) { o.Columns = schema.Columns{{Name: "a"}, {Name: "b", Format: "YYYYMMDD"}} }},
		"declared types and order": {values: "(1.5, '20260102')", want: "2026-01-02,1.500\n",
			change: func(o *export.Order) { o.Columns = wt.Columns(t, "b date", "a decimal(9,3)") }},
		"never rounded": {values: "(1.25, 1)", refusal: `row 1: column a: "1.25" has too many digits`,
			change: func(o *export.Order) { o.Columns = wt.Columns(t, "a decimal(9,1)", "b integer") }},
		"not even by a double": {values: "(12345678901234567, 1)", refusal: "more digits than a double",
			change: func(o *export.Order) { o.Columns = wt.Columns(t, "a double", "b integer") }},
		"a column left out": {values: "(1, 2)", refusal: "the select has b", change: func(o *export.Order) { o.Columns = wt.Columns(t, "a text") }},
		"JSON Lines":        {file: "t.jsonl", values: `(12345678901234567890.10, e'"\n')`, want: `{"a":12345678901234567890.10,"b":"\"\n"}` + "\n"},
		"too long a cell":   {file: "t.xlsx", values: "(1, repeat('𠮷', 16384))", refusal: "32767 characters"},
		"too long a field":  {file: "t.dbf", values: "(1, repeat('账', 128))", refusal: "takes 256 bytes of gbk, and its width is 254"},
	} {
		t.Run(name, func(t *testing.T) {
			o := order(t, project.FilePattern(cmp.Or(c.file, "t.dat")))
			o.Select, o.Layout.Header = "FROM (VALUES "+c.values+") v(a, b)", o.Layout.Format != flatfile.Delimited
			if c.change != nil {
				c.change(&o)
			}
			switch _, err := export.Run(t.Context(), s, o); {
			case c.refusal == "":
				must(t, err)
				if got := content(t, o, string(o.File)); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			case err == nil || !strings.Contains(err.Error(), c.refusal) || listing(o) != nil:
				t.Errorf("%v, leaving %q; want %q", err, listing(o), c.refusal)
			}
		})
	}
}

func TestPiecesKeepTheOrderAndTheLimit(t *testing.T) {
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		s, o := wt.Session(t, e.Open(t)), order(t, "t_*.csv")
		o.Select, o.Split.Bytes = "SELECT i FROM generate_series(100000, 199999) g(i) ORDER BY i DESC", 100_000
		result, err := export.Run(t.Context(), s, o)
		must(t, err)
		next := 199999
		for n, f := range result.Files {
			lines := strings.Fields(content(t, o, f.Name))
			if lines[0] != "i" || f.Rows != int64(len(lines)-1) || f.Size > 100_000 || f.Size <= 100_000-7 && n < len(result.Files)-1 {
				t.Fatalf("%+v starts with %s, and has %d lines", f, lines[0], len(lines))
			}
			for _, line := range lines[1:] {
				if line != fmt.Sprint(next) {
					t.Fatalf("%s has %s for %d", f.Name, line, next)
				}
				next--
			}
		}
		if next != 99999 {
			t.Errorf("the rows end before %d", next)
		}

		// Of several bad rows, the first is named.
		o.Select, o.Layout.Encoding = "SELECT CASE WHEN i >= 24570 THEN '账' END AS v, i FROM generate_series(1, 99999) g(i) ORDER BY i", "latin-1"
		if _, err := export.Run(t.Context(), s, o); err == nil || !strings.Contains(err.Error(), "row 24570:") {
			t.Error(err)
		}
	})
}

func TestAnExportReplacesTheOneBefore(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	for _, name := range []string{"dir.T20260102", "t.verf", "t.ok"} {
		o := order(t, "t_*.dat")
		o.Marker, o.Split.Rows, o.Layout.Header = project.FilePattern(name), 2, false
		others := []string{"t_0003.dat", "t_20260101.dat", "t_003.dat.bak"}
		for _, other := range append(others, ".t_009.dat.tmp") { // which a crash left
			must(t, os.WriteFile(filepath.Join(o.Folder, other), nil, 0o600))
		}
		holds := func(pieces ...string) {
			t.Helper()
			items, err := marker.Read(name, strings.NewReader(content(t, o, name)))
			d := intake.Delivery{Job: &project.Job{}, Markers: []string{name}, Items: items}
			must(t, errors.Join(err, d.Verify(o.Folder)))
			if want := slices.Sorted(slices.Values(slices.Concat(pieces, others, []string{name}))); !slices.Equal(listing(o), want) || !slices.Equal(d.Names(), pieces) {
				t.Fatalf("the folder has %q, and %s lists %q; want %q", listing(o), name, d.Names(), pieces)
			}
		}
		run := func(ctx context.Context, query string) error {
			o.Select = query
			_, err := export.Run(ctx, s, o)
			return err
		}
		must(t, run(t.Context(), "FROM range(5)"))
		holds("t_001.dat", "t_002.dat", "t_003.dat")

		if run(t.Context(), "SELECT CASE range WHEN 7 THEN chr(0) ELSE 'x' END FROM range(9)") == nil {
			t.Error("a NUL was written")
		}
		ctx, cancel := context.WithCancel(t.Context())
		o.Split.Rows, o.Progress = 20_000, func(int64, int64) { cancel() }
		if err := run(ctx, "FROM range(1000000000)"); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		holds("t_001.dat", "t_002.dat", "t_003.dat")

		must(t, run(t.Context(), "FROM range(0)"))
		holds("t_001.dat")
	}
}

func TestASheetHasItsLimit(t *testing.T) {
	s, o := wt.Session(t, wt.DuckDB.Open(t)), order(t, "t_*.xlsx")
	o.Select = "SELECT true AS b FROM range(1048576)"
	if _, err := export.Run(t.Context(), s, o); err == nil || !strings.Contains(err.Error(), "row 1048576: a sheet holds") || listing(o) != nil {
		t.Errorf("%v, leaving %q", err, listing(o))
	}
	o.Split.Bytes = 1 << 30
	if result, err := export.Run(t.Context(), s, o); err != nil || len(result.Files) != 2 || result.Files[1].Rows != 1 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAveragesOnPostgres(t *testing.T) {
	s := wt.Session(t, wt.Postgres.Open(t))
	o := order(t, "t.csv")
	o.Select = "SELECT k, avg(n) AS a, sum(n * 0.5) AS s FROM (VALUES (1, 0), (1, 0), (1, 1), (2, 4)) AS v (k, n) GROUP BY k ORDER BY k DESC; "
	_, err := export.Run(t.Context(), s, o)
	must(t, err)
	if got, want := content(t, o, "t.csv"), "k,a,s\n2,4,2\n1,0.33333333333333333333,0.5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	o.Select = "SELECT 1 / 3.0 AS a UNION ALL SELECT 1e25"
	if _, err := export.Run(t.Context(), s, o); err == nil || !strings.Contains(err.Error(), "round it") {
		t.Errorf("45 digits: %v", err)
	}
}
