package main

import "fmt"

func loadRaces() []race {
	large, small := scaled(5_000_000), scaled(2_000_000)
	makeDay1, day1 := customers(large, 1)
	makeDay2, day2 := customers(large, 2)
	makeFile, file := customers(small, 1)

	definition := "(" + eachColumn(0, "%s %s", ", ") + ")"
	load := `{file: "customer_{date}.dat", encoding: gbk, delimiter: "|", header: false}`
	loadJob := func(name, more string) string {
		return fmt.Sprintf("%s: {load: %s, columns: {%s}%s}\n", name, load, eachColumn(0, "%s: %q", ", "), more)
	}
	send := func(path, date string) string {
		return fmt.Sprintf("ln \"%s.gbk\" DATA/receive/customer_%s.dat\n", path, date)
	}
	copyFrom := func(path string) string {
		return fmt.Sprintf("create schema stg; create table stg.customer %s; copy stg.customer from '%s' (delimiter '|', header false, auto_detect false);", definition, path)
	}
	digest := func(table string) string {
		return fmt.Sprintf(`dayend sql "select count(*), sum(hash(t)) from %s t"`, table)
	}

	// As a careful person writes it: compare once, and touch only what differs.
	byHand := fmt.Sprintf(`begin;
create temp table diff as select coalesce(s.id, h.id) as id, s.* exclude (id), h.id is not null as was, s.id is not null as stays
  from stg.customer s full join (from dw.customer where e_date = '3000-12-31') h on s.id = h.id
  where s.id is null or h.id is null or %s;
update dw.customer h set e_date = '2026-01-02' from diff d where d.was and h.id = d.id and h.e_date = '3000-12-31';
insert into dw.customer select * exclude (was, stays), '2026-01-02', '3000-12-31' from diff where stays;
commit;`, eachColumn(1, "s.%[1]s is distinct from h.%[1]s", " or "))

	// DuckDB writes the file, and on the other side reads it by its own reader.
	converted := func(format, ending, copyAs string) race {
		path := file + "." + ending
		return race{
			name: ending, work: "the same rows in " + format + ", into DuckDB", beside: "COPY of that file",
			files:   map[string]string{"jobs/a.yaml": fmt.Sprintf(`stg.customer: {load: {file: "customer_{date}.%s"}, columns: {%s}}`, ending, eachColumn(0, "%s: %q", ", "))},
			prepare: makeFile + fmt.Sprintf(`[ -f "%s" ] || { dayend sql "%s copy stg.customer to '%[1]s' (format %[3]s)"; rm -r state; }`, path, copyFrom(file+".utf8"), copyAs),
			reset:   fmt.Sprintf(`ln "%s" DATA/receive/customer_20260101.%s`, path, ending),
			ours:    "dayend run --date 20260101",
			theirs:  fmt.Sprintf(`dayend sql "create schema stg; create table stg.customer %s; copy stg.customer from '%s' (format %s)"`, definition, path, copyAs),
			result:  digest("stg.customer"),
		}
	}

	return []race{{
		name: "file-history", work: fmt.Sprintf("%d rows, GBK file to history, day 2", large), beside: "iconv, COPY, diff, UPDATE, INSERT",
		files:   map[string]string{"jobs/a.yaml": loadJob("dw.customer", ", mode: history, key: id")},
		prepare: makeDay1 + makeDay2 + send(day1, "20260101") + "dayend run --date 20260101; rm -r DATA/complete",
		reset:   send(day2, "20260102"),
		ours:    "dayend run --date 20260102",
		theirs:  `iconv -f gbk -t utf-8 DATA/receive/*.dat >utf8.dat; dayend sql "` + copyFrom("utf8.dat") + byHand + `"`,
		result:  digest("dw.customer"),
	}, {
		name: "table-history", work: "the same from a staged table", beside: "that SQL alone",
		files: map[string]string{"jobs/a.yaml": "dw.customer: {select: select * from stg.customer, mode: history, key: id}"},
		prepare: makeDay1 + makeDay2 + `dayend sql "` + copyFrom(day1+".utf8") + `"; dayend run --date 20260101
dayend sql "drop schema stg cascade; checkpoint; ` + copyFrom(day2+".utf8") + `"`,
		ours:   "dayend run --date 20260102",
		theirs: `dayend sql "` + byHand + `"`,
		result: digest("dw.customer"),
	}, {
		name: "duckdb", work: fmt.Sprintf("%d rows, GBK, into DuckDB", small), beside: "COPY of UTF-8",
		files:   map[string]string{"jobs/a.yaml": loadJob("stg.customer", "")},
		prepare: makeFile,
		reset:   send(file, "20260101"),
		ours:    "dayend run --date 20260101",
		theirs:  `dayend sql "` + copyFrom(file+".utf8") + `"`,
		result:  digest("stg.customer"),
	}, {
		name: "ebcdic", work: "the same rows in EBCDIC with packed decimals, into DuckDB", beside: "COPY of UTF-8",
		files: map[string]string{"customer.cpy": customerCopybook, "jobs/a.yaml": fmt.Sprintf(
			`stg.customer: {load: {file: "customer_{date}.dat", copybook: customer.cpy, encoding: ibm1388}, columns: {%s}}`, eachColumn(0, "%s: %q", ", "))},
		prepare: makeFile + `[ -f "` + file + `.ebcdic" ] || iconv -f utf-8 -t ibm1388 "` + file + `.utf8" | "$BENCH" -pack >"` + file + `.ebcdic"`,
		reset:   `ln "` + file + `.ebcdic" DATA/receive/customer_20260101.dat`,
		ours:    "dayend run --date 20260101",
		theirs:  `dayend sql "` + copyFrom(file+".utf8") + `"`,
		result:  digest("stg.customer"),
	}, converted("JSON Lines", "jsonl", "json"), converted("Parquet", "parquet", "parquet"), {
		name: "postgres", work: "the GBK file into PostgreSQL", beside: "`psql \\copy` of UTF-8",
		files:   map[string]string{"jobs/a.yaml": loadJob("stg.customer", "")},
		prepare: makeFile + `echo "connections: {warehouse: '$DAYEND_TEST_POSTGRES'}" >dayend.yaml`,
		reset:   send(file, "20260101") + `dayend sql "drop schema if exists stg, dayend cascade; checkpoint"`,
		ours:    "dayend run --date 20260101",
		theirs: `psql "$DAYEND_TEST_POSTGRES" -v ON_ERROR_STOP=1 -1 -c "create schema stg; create table stg.customer ` + definition +
			`" -c "\copy stg.customer from '` + file + `.utf8' (format csv, delimiter '|')"`,
		result: `dayend sql "select count(*), sum(hashtext(t::text)) from stg.customer t"`,
	}}
}
