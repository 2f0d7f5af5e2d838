package main

import "fmt"

func extractRaces() []race {
	rows := scaled(2_000_000)
	makeFile, file := customers(rows, 1)
	definition := "(" + eachColumn(0, "%s %s", ", ") + ")"
	const psql = `psql "$DAYEND_TEST_POSTGRES" -q -v ON_ERROR_STOP=1 `
	return []race{{
		name: "extract", work: fmt.Sprintf("%d rows from PostgreSQL into DuckDB, and archived", rows), beside: "`psql \\copy` out, COPY in",
		files: map[string]string{"jobs/a.yaml": "stg.customer: {extract: {connection: core, table: core_customer}}"},
		prepare: makeFile + `echo "connections: {core: '$DAYEND_TEST_POSTGRES'}" >dayend.yaml
` + psql + `-c "drop table if exists core_customer; create table core_customer ` + definition +
			`" -c "\copy core_customer from '` + file + `.utf8' (format csv, delimiter '|')" -c "vacuum analyze core_customer" -c checkpoint`,
		ours: "dayend run --date 20260101",
		theirs: psql + `-c "\copy core_customer to out.csv (format csv)"
dayend sql "create schema stg; create table stg.customer ` + definition + `; copy stg.customer from 'out.csv' (header false, auto_detect false)"`,
		result: `dayend sql "select count(*), sum(hash(t)) from stg.customer t"`,
	}}
}
