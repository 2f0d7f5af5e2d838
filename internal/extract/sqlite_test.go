package extract_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"dayend/internal/extract"
	"dayend/internal/schema"
)

func TestSQLite(t *testing.T) {
	t.Parallel()
	path, s := filepath.Join(t.TempDir(), "a #1 100%.db"), newSink(t)
	source := foreign("sqlite", path)
	s.refuses(t, source, query("select 1"), "no such file")

	db, err := sql.Open("sqlite3", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`create table clean (i int, d decimal(15,2), n numeric, r real, day date, at datetime, ok boolean, name varchar(2), raw blob, any);
		insert into clean values (9223372036854775807, 19.99, 5, 1e300, '2026-01-02', '2026-01-02T03:04:05.5', 1, '三个字', x'00', 1.5),
			(null, null, null, null, null, null, null, '', 'A', 'x');
		create table loose (word int, blank int, half int, fine decimal(15,2), day date, epoch datetime, zoned datetime, two boolean, bytes text);
		insert into loose values ('n/a', '', 1.5, 0.1 + 0.2, 'soon', 1767323045, '2026-01-02 03:04:05+08:00', 2, x'ff')`); err != nil {
		t.Fatal(err)
	}
	s.want(t, source, query("select * from clean"),
		"i bigint, d decimal(15,2), n decimal(38,10), r double, day date, at timestamp, ok boolean, name text, raw binary, any text",
		`9223372036854775807|19.99|5.0000000000|1e+300|2026-01-02|2026-01-02 03:04:05.5|true|三个字|\x00|1.5`,
		`NULL|NULL|NULL|NULL|NULL|NULL|NULL||\x41|x`)
	for _, column := range []string{"word", "blank", "half", "fine", "day", "epoch", "zoned", "two", "bytes"} {
		s.refuses(t, source, query("select "+column+" from loose"), "row 1", "column "+column, "Declare")
	}
	s.want(t, source, extract.Request{Query: "select word, blank, day from loose", NullText: []string{"n/a", ""}, Declared: declared(t, "day", "text")},
		"word bigint, blank bigint, day text", "NULL|NULL|soon")
	s.want(t, source, extract.Request{Query: "select :name a, 1-:n [:n], :yes c from clean where day = :date", Params: params}, "", awkward+"|4|1")

	if _, err := db.Exec(`create table marked (day date, id text, n int); insert into marked values (20260103, '10', 10), ('2026-01-01', '4', 4)`); err != nil {
		t.Fatal(err)
	}
	since := func(column string, kind schema.Kind, from string) extract.Request {
		return extract.Request{Query: "select " + column + " from marked", Watermark: column, From: schema.Value{Kind: kind, Text: from}, Declared: declared(t, "id", "bigint")}
	}
	s.want(t, source, since("day", schema.Date, "2026-01-02"), "", "2026-01-03")
	s.want(t, source, since("id", schema.BigInt, "5"), "", "10", "4")
	s.want(t, source, since("n", schema.BigInt, "5"), "", "10")
}
