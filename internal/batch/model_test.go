package batch_test

import (
	"fmt"
	"slices"
	"strconv"

	"dayend/internal/calendar"
)

// This file is the promise, as plainly as it can be put: one clean run, in date
// order, over the last accepted inputs. It shares no logic with the product.

const null = -1

var openEnd = calendar.On(3000, 12, 31)

// row is a row of any table. from is s_date or etl_date.
type row struct {
	k, v, w  int
	from, to calendar.Date
}

func text(n int) string {
	if n == null {
		return ""
	}
	return strconv.Itoa(n)
}

type unit struct {
	job  *job
	date calendar.Date
}

func (u unit) String() string { return fmt.Sprintf("%s %s", u.job.name, u.date) }

// inputs is all that operators have given and decided.
type inputs struct {
	files  map[unit][]row
	skips  map[unit]bool // true if with --carry
	forced map[unit]bool // named in a rerun, so never skipped with an upstream
}

// outcome is what a clean run leaves after one job's due date.
type outcome struct {
	date         calendar.Date
	skipped      bool
	skipsReaders bool
	loaded       bool // this date or an earlier one
	rows         []row
}

type model map[*job][]outcome

func cleanRun(jobs []*job, in inputs) model {
	m := model{}
	for date := firstDate; date <= lastDate; date++ {
		for _, j := range jobs {
			if u := (unit{j, date}); m.due(u, in) {
				m[j] = append(m[j], m.run(u, in))
			}
		}
	}
	return m
}

// at returns the outcome of a job's latest due date on or before a date.
func (m model) at(j *job, date calendar.Date) (latest outcome) {
	for _, o := range m[j] {
		if o.date <= date {
			latest = o
		}
	}
	return latest
}

func (m model) due(u unit, in inputs) bool {
	switch _, came := in.files[u]; {
	case u.date < u.job.start:
		return false
	case u.job.every.Regular():
		return u.job.every.Due(u.date)
	case u.job.kind == "load":
		return came
	}
	return slices.ContainsFunc(u.job.edges, func(e edge) bool { return !e.up.every.Regular() && m.at(e.up, u.date).date == u.date })
}

func (m model) run(u unit, in inputs) outcome {
	j, before := u.job, m.at(u.job, u.date)
	o := outcome{date: u.date, loaded: before.loaded, rows: before.rows}
	if carry, ok := in.skips[u]; ok {
		o.skipped, o.skipsReaders = true, !carry
		return o
	}
	if !in.forced[u] && slices.ContainsFunc(j.edges, func(e edge) bool { return m.at(e.up, u.date+e.offset).skipsReaders }) {
		o.skipped, o.skipsReaders = true, true
		return o
	}
	source := in.files[u]
	if j.kind == "select" {
		source = m.query(u, before)
	} else if j.looksUp {
		known := m.query(u, before)
		source = slices.DeleteFunc(slices.Clone(source), func(r row) bool {
			return r.k != null && !slices.ContainsFunc(known, func(other row) bool { return other.k == r.k })
		})
	}
	o.loaded, o.rows = true, j.apply(slices.Clone(before.rows), slices.Clone(source), u.date)
	return o
}

// query is job.query, in Go.
func (m model) query(u unit, before outcome) (result []row) {
	j, sums, counts := u.job, map[int]int{}, map[int]int{}
	add := func(rows []row, e edge) {
		date := u.date + e.offset
		for _, r := range rows {
			if e.current && r.to != openEnd || j.picks(e) && (r.from > date || r.to != 0 && r.to <= date) {
				continue
			}
			n := r.v + 2*r.w + 3 // null is -1 in the query too
			if r.from != 0 {
				n += int(r.from - firstDate)
			}
			if r.to != 0 && !j.picks(e) {
				n += int(r.to - firstDate)
			}
			sums[r.k] += n
			counts[r.k]++
		}
	}
	for _, e := range j.edges {
		if e.reads {
			add(m.at(e.up, u.date+e.offset).rows, e)
		}
	}
	if j.readsItself {
		add(before.rows, edge{up: j})
	}
	extra := 0
	if j.initial && !before.loaded {
		extra = 1
	}
	switch {
	case !j.usesPrevious:
	case before.date != 0:
		extra += int(u.date - before.date)
	case j.every.Regular():
		extra += int(u.date - j.every.Latest(u.date-1))
	default:
		extra++
	}
	for k, sum := range sums {
		if sum%7 != 0 {
			result = append(result, row{k: k, v: (sum + extra) % 5, w: counts[k] % 2})
		}
	}
	return result
}

func (j *job) apply(table, source []row, date calendar.Date) []row {
	deleted := func(r row) bool { return j.deletes && r.v == 0 }
	find := func(rows []row, k int) int { return slices.IndexFunc(rows, func(r row) bool { return r.k == k }) }
	switch j.mode {
	case "full":
		return source
	case "append":
		for _, r := range source {
			r.from = date
			table = append(table, r)
		}
	case "compare":
		for _, r := range source {
			if !slices.Contains(table, r) {
				table = append(table, r)
			}
		}
	case "upsert":
		table = slices.DeleteFunc(table, func(r row) bool { return find(source, r.k) >= 0 })
		table = append(table, slices.DeleteFunc(source, deleted)...)
	case "history":
		for i, old := range table {
			switch at := find(source, old.k); {
			case old.to != openEnd, at < 0 && j.delta:
			case at >= 0 && !deleted(source[at]) && source[at].v == old.v && (j.ignores || source[at].w == old.w):
				source = slices.Delete(source, at, at+1)
			default:
				table[i].to = date
			}
		}
		for _, r := range slices.DeleteFunc(source, deleted) {
			r.from, r.to = date, openEnd
			table = append(table, r)
		}
	}
	return table
}
