package main

import "fmt"

func exportRaces() []race {
	rows := scaled(2_000_000)
	makeFile, file := customers(rows, 1)
	prepare := makeFile + fmt.Sprintf(`mkdir -p DATA/export; dayend sql "create schema dw; create table dw.customer (%s);
copy dw.customer from '%s.utf8' (delimiter '|', header false, auto_detect false)"`, eachColumn(0, "%s %s", ", "), file)
	job := func(encoding string) map[string]string {
		return map[string]string{"jobs/a.yaml": `out.customer: {export: {table: dw.customer, file: "c_{date}.dat", delimiter: "|", encoding: ` + encoding + `}}`}
	}
	const written = "DATA/export/c_20260101.dat"
	copyTo := func(path string) string { return `dayend sql "copy dw.customer to '` + path + `' (delimiter '|')"` }

	return []race{{
		name: "export", work: fmt.Sprintf("%d rows out of DuckDB, as UTF-8", rows), beside: "COPY TO",
		files: job("utf-8"), prepare: prepare,
		ours:   "dayend run --date 20260101",
		theirs: copyTo(written),
		result: "cksum " + written,
	}, {
		name: "export-gbk", work: "the same as GBK", beside: "COPY TO, iconv",
		files: job("gbk"), prepare: prepare,
		ours:   "dayend run --date 20260101",
		theirs: copyTo("utf8.dat") + "; iconv -f utf-8 -t gbk utf8.dat >" + written,
		result: "cksum " + written,
	}}
}
