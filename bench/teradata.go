package main

import (
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/script"
	"dayend/internal/teradata/syntax"
	"dayend/internal/teradata/translate"
	"dayend/internal/warehouse/duckdb"
)

var (
	//go:embed teradata/tables.sql
	teradataTables string
	//go:embed teradata/queries.sql
	teradataQueries string
)

// translation times the splitting, parsing and translating of TPC-H's tables and queries, on one core.
func (bench) translation() error {
	engine, err := duckdb.NewParser()
	if err != nil {
		return err
	}
	defer engine.Close()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as dayend does

	text, tables := teradataTables+teradataQueries, map[schema.Table]*catalog.Table{}
	env := &translate.Env{Dialect: engine.Dialect(), Lookup: func(name schema.Table) (*catalog.Table, error) { return tables[name], nil }}
	items, err := script.Split(text, script.BTEQ)
	if err != nil {
		return err
	}
	pass := func(translating bool) error {
		clear(tables)
		for _, item := range items {
			file, err := syntax.Parse(item.Text)
			if err == nil && translating {
				var plan translate.Plan
				if plan, err = translate.Statement(env, item.Text, file.Stmts[0]); plan.Define != nil {
					tables[plan.Define.Name] = plan.Define
				}
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", item.Line, err)
			}
		}
		return nil
	}
	var speeds [3]float64
	for i, work := range []func() error{
		func() error { _, err := script.Split(text, script.BTEQ); return err },
		func() error { return pass(false) },
		func() error { return pass(true) },
	} {
		passes, began := scaled(3000), processorTime(syscall.RUSAGE_SELF)
		for range passes {
			if err := work(); err != nil {
				return err
			}
		}
		speeds[i] = float64(passes*len(text)) / 1e6 / (processorTime(syscall.RUSAGE_SELF) - began).Seconds()
	}
	fmt.Printf("\nOn a core, a script is split into requests at %.1f MB/s. They are parsed at %.1f MB/s, and parsed and translated at %.1f MB/s.\n", speeds[0], speeds[1], speeds[2])
	return nil
}

func processorTime(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// bteq is a shell function that runs its argument between a logon and the end, and stops at any error.
const bteq = `bteq() { printf '.SET MAXERROR 1\n.LOGON warehouse/etl,unused\n%s\n.QUIT\n' "$1" | dayend bteq; }` + "\n"

// logon times a whole bteq, with one statement, under serve.
func (b bench) logon() error {
	home, err := b.home("bteq", nil)
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if _, _, err := b.shell(home, bteq+`bteq "CREATE TABLE t (n INTEGER, s VARCHAR(10)) UNIQUE PRIMARY INDEX (n);"`); err != nil {
		return err
	}
	s, err := b.serve(home)
	if err != nil {
		return err
	}
	var times [2][]lap
	for i := 0; i < 2*21 && err == nil; i++ {
		var l lap
		statement := []string{"SELECT COUNT(*) FROM t;", fmt.Sprintf("INSERT INTO t VALUES (%d, 'a');", i)}[i%2]
		_, l, err = b.shell(home, bteq+`bteq "$1"`, statement)
		times[i%2] = append(times[i%2], l)
	}
	if err := errors.Join(err, s.stop()); err != nil {
		return err
	}
	fmt.Printf("\nUnder serve, bteq takes %d ms for a SELECT and %d ms for an INSERT, from its start to its exit.\n",
		median(times[0]).took.Milliseconds(), median(times[1]).took.Milliseconds())
	return nil
}

// teradataTPCH makes TPC-H at scale 1 twice: as DuckDB does, and in tables that Teradata's DDL made. A kept home has both already.
const teradataTPCH = bteq + `[ -e loaded ] && exit
dayend sql "call dbgen(sf = 1)"
bteq "CREATE DATABASE td AS PERM = 2E9;
DATABASE td;
$1"
for t in customer lineitem nation orders part partsupp region supplier; do bteq "INSERT INTO td.$t SELECT * FROM main.$t;"; done
touch loaded`

// teradata times TPC-H's queries through bteq beside DuckDB's own through dayend sql, and compares bteq's reports with the
// published answers.
func (b bench) teradata() error {
	home, err := b.home("teradata", map[string]string{"dayend.yaml": "teradata: {max_decimal: 18}"}) // queries 1 and 14 overflow 15 digits
	if err != nil {
		return err
	}
	if _, _, err := b.shell(home, teradataTPCH, teradataTables); err != nil {
		return err
	}
	text, _, err := b.shell(home, `dayend sql --format csv "select query, answer from tpch_queries() join tpch_answers() using (query_nr) where scale_factor = 1 order by query_nr" | tail -n +2`)
	if err != nil {
		return err
	}
	native, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return err
	}
	queries, err := script.Split(teradataQueries, script.BTEQ)
	if err != nil || len(queries) != len(native) {
		return fmt.Errorf("%d queries for %d answers: %w", len(queries), len(native), err)
	}
	s, err := b.serve(home)
	if err != nil {
		return err
	}
	fmt.Println("\n| TPC-H query | bteq | DuckDB's own | ratio | ratio of processor time |\n| --- | --- | --- | --- | --- |")
	var total [2]cost
	row := func(name string, c [2]cost) {
		fmt.Printf("| %s | %.2f s | %.2f s | %.2f | %.2f |\n", name, c[0].wall, c[1].wall, c[0].wall/c[1].wall, c[0].processor/c[1].processor)
	}
	for i, query := range queries {
		took, failure := b.bothWays(s, home, query.Text, native[i][0], native[i][1])
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("query %d: %w", i+1, failure))
			continue
		}
		row(strconv.Itoa(i+1), took)
		for side, c := range took {
			total[side] = cost{total[side].wall + c.wall, total[side].processor + c.processor}
		}
	}
	if err := errors.Join(err, s.stop()); err != nil {
		return err
	}
	row(fmt.Sprintf("all %d, with the published answers", len(queries)), total)
	return nil
}

// cost is in seconds: the median on the clock, and the mean of the server's and the client's processor time.
type cost struct{ wall, processor float64 }

// bothWays returns the costs of one query.
func (b bench) bothWays(s server, home, query, native, answer string) (took [2]cost, _ error) {
	spent := func() time.Duration {
		serving, _ := s.usage()
		return serving + processorTime(syscall.RUSAGE_CHILDREN)
	}
	const ours = bteq + `rm -f report; bteq "DATABASE td;
.SET WIDTH 1000
.SET SEPARATOR '|'
.SET TITLEDASHES OFF
.EXPORT REPORT FILE=report
$1"`
	var laps [2][]lap
	for range *rounds {
		for side, run := range [][2]string{{ours, query}, {`dayend sql --format csv "$1" >result`, native}} {
			before := spent()
			_, l, err := b.shell(home, run[0], run[1])
			if err != nil {
				return took, err
			}
			laps[side] = append(laps[side], l)
			took[side] = cost{median(laps[side]).took.Seconds(), took[side].processor + (spent()-before).Seconds()/float64(*rounds)}
		}
	}
	report, _, err := b.shell(home, "cat report")
	if err != nil {
		return took, err
	}
	got, want := strings.Split(report, "\n")[1:], strings.Split(strings.TrimSpace(answer), "\n")[1:]
	if len(got) != len(want) {
		return took, fmt.Errorf("%d rows, and not %d", len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(strings.Split(got[i], "|"), strings.Split(want[i], "|"), sameToScale) {
			return took, fmt.Errorf("row %d is\n%s\nand not\n%s", i+1, got[i], want[i])
		}
	}
	return took, nil
}

// sameToScale allows a number to be rounded to the digits that Teradata's rules leave it.
func sameToScale(got, want string) bool {
	got, want = strings.TrimSpace(got), strings.TrimSpace(want)
	x, errX := strconv.ParseFloat(strings.Replace(got, "E ", "E", 1), 64)
	y, errY := strconv.ParseFloat(want, 64)
	if errX != nil || errY != nil {
		return got == want
	}
	slack := 1e-14 * math.Abs(y)
	if _, fraction, ok := strings.Cut(got, "."); ok && fraction != "" && !strings.Contains(got, "E") {
		slack += math.Pow10(-len(fraction)) / 2
	}
	return math.Abs(x-y) <= slack
}
