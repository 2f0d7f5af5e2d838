package batch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"dayend/internal/calendar"
)

// The dates run from a Wednesday, over a month's end and a weekend.
var firstDate, lastDate = calendar.On(2026, 4, 29), calendar.On(2026, 5, 6)

// job is a random job. Every table has the columns k, v and w, and k is its key.
type job struct {
	name, table string
	kind        string // load, select, run or barrier
	every       calendar.Every
	start       calendar.Date
	edges       []edge

	mode                                  string
	part                                  int
	delta, deletes, ignores, current      bool
	asOf, readsItself, initial, ownsDates bool
	usesPrevious, repeatable              bool
	looksUp                               bool // a load that rejects the keys that its query lacks
}

type edge struct {
	up             *job
	offset         calendar.Date
	reads, current bool
}

// picks reports whether the job picks its own date out of an input.
func (j *job) picks(e edge) bool {
	return j.asOf && e.up != j && !e.current && (e.up.mode == "append" || e.up.mode == "history")
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// graph returns jobs, upstream first.
func (d dice) graph() (jobs []*job) {
	loads := 1 + d.IntN(3)
	for i := range loads + 2 + d.IntN(4) {
		j := &job{name: fmt.Sprintf("t.j%d", i), kind: "load", start: firstDate}
		if i >= loads {
			j.kind = pick(d, "select", "select", "select", "select", "select", "run", "barrier")
			d.connect(j, jobs)
		} else if j.looksUp = i > 0 && d.oneIn(2); j.looksUp {
			d.connect(j, jobs)
		}
		if j.kind == "load" || j.kind == "select" {
			d.mode(j)
		}
		d.frequency(j)
		if jobs = append(jobs, j); j.kind == "load" && d.oneIn(4) {
			twin := *j
			j.part, twin.part, twin.name = 1, 2, j.name+"b"
			d.frequency(&twin)
			jobs = append(jobs, &twin)
		}
	}
	return jobs
}

func (d dice) connect(j *job, earlier []*job) {
	for n := 1 + d.IntN(3); n > 0 || j.kind == "select" && !slices.ContainsFunc(j.edges, func(e edge) bool { return e.reads }); n-- {
		up := pick(d, earlier...)
		if slices.ContainsFunc(j.edges, func(e edge) bool { return e.up == up }) {
			continue
		}
		e := edge{reads: (j.kind == "select" || j.looksUp) && up.table != "", current: up.current && d.oneIn(2)}
		if d.oneIn(8) {
			e.offset = -1
		}
		for _, e.up = range earlier {
			if e.up == up || up.table != "" && e.up.table == up.table {
				j.edges = append(j.edges, e)
				j.start = max(j.start, e.up.firstDue()-e.offset)
			}
		}
	}
	j.asOf, j.repeatable = j.kind == "select" && d.oneIn(3), j.kind == "run" && d.oneIn(2)
}

// firstDue is a date by which the job has run, or been skipped with its readers.
func (j *job) firstDue() calendar.Date {
	if j.every.Regular() {
		return j.every.Next(j.start)
	}
	return j.start // a first file always comes, and frequency lines a follower up with it
}

func (d dice) frequency(j *job) {
	words := pick(d, "day", "day", "day", "day", "weekdays", "mon thu", "month_end 3", "arrival", "arrival")
	follows := slices.ContainsFunc(j.edges, func(e edge) bool { return !e.up.every.Regular() && e.up.start == j.start })
	if words == "arrival" && j.kind != "load" && !follows {
		words = "day"
	}
	j.every, _ = calendar.ParseEvery(nil, strings.Fields(words)...)
}

func (d dice) mode(j *job) {
	j.table, j.mode = j.name, pick(d, "full", "full", "append", "upsert", "compare", "history", "history", "history")
	if j.mode == "history" {
		j.delta, j.ignores, j.current = d.oneIn(3), d.oneIn(5), d.oneIn(3)
	}
	j.deletes = (j.delta || j.mode == "upsert") && d.oneIn(2)
	if j.kind == "select" {
		j.readsItself, j.initial, j.usesPrevious, j.ownsDates = d.oneIn(6), d.oneIn(6), d.oneIn(6), j.mode == "append" && d.oneIn(2)
	}
}

// rows returns a file's rows: few keys and values, so that dates often agree.
func (d dice) rows() (rows []row) {
	for k := null; k < 5; k++ {
		if !d.oneIn(4) {
			rows = append(rows, row{k: k, v: d.IntN(3) + null, w: pick(d, 1, 1, 1, 2)})
		}
	}
	return rows
}

// query sums all that the job can see of each key, dates too, so that a row from the wrong time shows.
func (j *job) query(extra string) string {
	edges := slices.CompactFunc(slices.Clone(j.edges), func(a, b edge) bool { return a.up.table == b.up.table })
	if j.readsItself {
		edges = append(edges, edge{up: j, reads: true})
	}
	var terms []string
	for _, e := range slices.DeleteFunc(edges, func(e edge) bool { return !e.reads }) {
		n, table, where, date := "coalesce(v, -1) + 2 * w + 3", e.up.table, "true", fmt.Sprintf(":date + %d", e.offset)
		for i, column := range e.up.dates() {
			if j.picks(e) {
				where += " and " + column + []string{" <= ", " > "}[i] + date
			}
			if i == 0 || !j.picks(e) {
				n += fmt.Sprintf(" + (%s - date '%s')", column, firstDate)
			}
		}
		if e.current {
			table += "_now"
		}
		terms = append(terms, fmt.Sprintf("select k, %s as n from %s where %s", n, table, where))
	}
	if j.usesPrevious {
		extra += " + (:date - :prev_date)"
	}
	date := ""
	if j.ownsDates {
		date = ", :date as etl_date"
	}
	return fmt.Sprintf("select k, cast((sum(n)%s) %% 5 as integer) as v, cast(count(*) %% 2 as integer) as w%s from (%s) as u group by k having sum(n) %% 7 <> 0",
		extra, date, strings.Join(terms, " union all "))
}

func (j *job) dates() []string {
	return map[string][]string{"append": {"etl_date"}, "history": {"s_date", "e_date"}}[j.mode]
}

func (j *job) yaml() string {
	keys := []string{j.name + ":", "every: [" + j.every.String() + "]", "start: " + j.start.String()}
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			keys = append(keys, fmt.Sprintf(format, args...))
		}
	}
	var after []string
	for _, e := range j.edges {
		if !e.reads || e.offset != 0 {
			after = append(after, fmt.Sprintf("{job: %s, offset: %d}", e.up.name, e.offset))
		}
	}
	add(len(after) > 0, "after: [%s]", strings.Join(after, ", "))
	add(j.kind == "run", `run: "true"`)
	add(j.repeatable, "repeatable: true")
	add(j.kind == "load", `load: {file: "%s_{date}.csv"}`, j.name)
	add(j.kind == "select", "select: %q", j.query(""))
	add(j.looksUp, "checks: {references: {k: %q}, action: reject}", "select k from ("+j.query("")+") as q")
	add(j.initial, "initial: {select: %q}", j.query(" + 1"))
	add(j.table != "", "table: %s\n  mode: %s", j.table, j.mode)
	add(j.table != "" && !j.ownsDates, "columns: {k: integer, v: integer, w: integer}")
	add(j.ownsDates, "columns: {k: integer, v: integer, w: integer, etl_date: date}\n  date_column: etl_date")
	add(j.mode == "upsert" || j.mode == "history", "key: k")
	add(j.mode == "full" || j.mode == "history" && !j.delta, "allow_empty: true")
	add(j.part != 0, "part: {p: %d}", j.part)
	add(j.delta, "delta: true")
	add(j.deletes, "deleted_when: v = 0")
	add(j.ignores, "ignore: w")
	add(j.current, "current: %s_now", j.table)
	add(j.asOf, "as_of: true")
	return strings.Join(keys, "\n  ") + "\n"
}
