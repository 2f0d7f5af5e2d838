package flatfile

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"dayend/internal/parquet"
)

// parquetOf makes a file with a row group for each call of Write.
func parquetOf(t testing.TB, spec string, groups ...rows) string {
	t.Helper()
	var file strings.Builder
	w, err := parquet.NewWriter(&file, columns(spec))
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	for _, group := range groups {
		g := NewGatherer(columns(spec))
		for _, row := range group {
			var values []sql.NullString
			for _, text := range row {
				values = append(values, sql.NullString{String: text, Valid: text != null})
			}
			must(g.Add(values))
		}
		must(w.Write(g.Batch()))
		must(w.Flush())
	}
	must(w.Close())
	return file.String()
}

func TestParquet(t *testing.T) {
	const spec = "id integer; name text; amount decimal(9,2); day date; at timestamp; rate double; data binary"
	all := rows{{"1", "张三", "12.50", "2026-01-02", "2026-01-02 15:04:05.25", "0.1", "00ff"}, {"2", "", null, null, null, null, null}, {"70000", "x", "-0.01", null, null, null, null}}
	file, l := parquetOf(t, spec, all[:1], all[1:]), format(Parquet)
	runExamples(t, []example{
		{name: "its own types", layout: l, file: file, rows: all},
		{name: "in a zip", layout: l, file: zipped("a.parquet", file), rows: all},
		{name: "no rows", layout: l, file: parquetOf(t, spec)},
		{name: "other types, in another order", layout: l, columns: "data binary;rate decimal(3,1);at;day date @DD/MM/YYYY;amount decimal(20,3);name varchar(2);id bigint", file: parquetOf(t, spec, all[:1]),
			rows: rows{{"00ff", "0.1", "2026-01-02 15:04:05.25", "2026-01-02", "12.500", "张三", "1"}}},
		{name: "padding", layout: l, columns: "a char(2)", file: parquetOf(t, "a", rows{{"张三"}, {"x "}}), rows: rows{{"张三"}, {"x"}}},
		{name: "null_text", layout: format(Parquet, nullText("N/A")), file: parquetOf(t, "a", rows{{"N/A"}}), rows: rows{{null}}},
		{name: "unmarked text", layout: l, columns: "a", file: parquetOf(t, "a binary", rows{{"6869"}}), rows: rows{{"hi"}}},
		{name: "a changed structure", layout: l, columns: "id;name", file: file, err: `a.dat: the header has the unknown columns "amount"`},
		{name: "cut short", layout: l, file: file[:len(file)-9], err: "a.dat: not a Parquet file, or a damaged one"},
		{name: "read as text", layout: layout(), file: file, err: "set format: parquet"},
	})
	if got := read(Input{Paths: save(t, parquetOf(t, "a", rows{{"张三"}, {"abc"}})), Layout: l, Columns: columns("a varchar(2)")}, blockSize); len(got.rejects) != 1 {
		t.Errorf("long text gives %q and %q (%v)", got.rows, got.rejects, got.err)
	}
	wantColumns(t, Input{Paths: save(t, file), Layout: l}, spec)
	got := readEveryWay(t, Input{Paths: save(t, file), Layout: l, Columns: columns(strings.Replace(spec, "integer", "smallint", 1))})
	if !sameRows(got.rows, all[:2]) || fmt.Sprint(got.rejects) != `[a.dat:3: column id: "70000" is out of range for a smallint]` || Readable(got.rejects[0].Raw, l.Encoding) != "70000,x,-0.01,,,," {
		t.Errorf("a narrow column gives %q and %q (%v)", got.rows, got.rejects, got.err)
	}
}
