package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// tpchFiles writes TPC-H at scale 1 as its generator does, with a | after every
// field, and defines a job for each table.
const tpchFiles = `
echo 'connections: {generator: "duckdb:generator.duckdb"}' >dayend.yaml
generator() { dayend sql --connection generator --format csv "$1" | tail -n +2; }
generator "call dbgen(sf = 1)"
for t in customer lineitem nation orders part partsupp region supplier; do
	generator "copy (select *, null from $t) to 'DATA/receive/${t}_20260101.tbl' (delimiter '|', header false, quote '')"
	echo "tpch.$t:
  table: $t
  load: {file: '${t}_{date}.tbl', delimiter: '|', header: false, quote: none, trailing_delimiter: true}
  columns:"
	generator "select '    ' || column_name || ': ' || replace(column_type, ',', ';') from (describe $t)" | tr ';' ,
done >jobs/tpch.yaml
rm generator.duckdb`

// tpch loads TPC-H from files, and compares its 22 queries with the published
// answers. The generator, the queries and the answers all come with DuckDB.
func (b bench) tpch() error {
	home, err := b.home("tpch", nil)
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if _, _, err := b.shell(home, tpchFiles); err != nil {
		return err
	}
	_, load, err := b.shell(home, "dayend run --date 20260101")
	if err != nil {
		return err
	}
	query := func(sql string) ([][]string, error) {
		text, _, err := b.shell(home, `dayend sql --format csv "$1"`, sql)
		if err != nil {
			return nil, err
		}
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || len(rows) == 0 {
			return nil, fmt.Errorf("%s gave no table: %w", sql, err)
		}
		return rows[1:], nil
	}
	cases, err := query("select query, answer from tpch_queries() join tpch_answers() using (query_nr) where scale_factor = 1 order by query_nr")
	if err != nil {
		return err
	}
	for i, c := range cases {
		got, err := query(c[0])
		if err != nil {
			return err
		}
		want := strings.Split(strings.TrimSpace(c[1]), "\n")[1:]
		if !slices.EqualFunc(got, want, func(row []string, line string) bool {
			return slices.EqualFunc(row, strings.Split(line, "|"), sameValue)
		}) {
			return fmt.Errorf("TPC-H query %d gave\n%q\nand not\n%q", i+1, got, want)
		}
	}
	fmt.Printf("\nTPC-H at scale 1 loaded in %.1f s, and %d queries gave the published answers.\n", load.took.Seconds(), len(cases))
	return nil
}

// sameValue allows for the last digits of an average, which is a double.
func sameValue(got, want string) bool {
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	return strings.TrimSpace(got) == strings.TrimSpace(want) || errX == nil && errY == nil && math.Abs(x-y) <= 1e-14*math.Abs(y)
}
