package project

import (
	"container/heap"
	"slices"
	"sort"
	"strings"

	"dayend/internal/calendar"
)

// order puts the jobs upstream first. It reports the cycles, and returns false,
// if there is no such order.
func (l *linker) order() bool {
	sorted, waiting := l.sort()
	if len(sorted) < len(l.Jobs) {
		l.dropLooseEdges(waiting)
		sorted, waiting = l.sort()
	}
	if len(sorted) < len(l.Jobs) {
		l.reportCycles(waiting)
		return false
	}
	l.drafts = sorted
	for i, d := range sorted {
		l.Jobs[i], d.Index = d.Job, i
	}
	return true
}

// sort returns the jobs that can be put in order, and for each of the others,
// by Index, how many upstreams it still waits for.
func (l *linker) sort() (sorted []*draft, waiting []int) {
	waiting = make([]int, len(l.Jobs))
	var ready indexHeap
	for i, j := range l.Jobs {
		for _, e := range j.Upstream {
			if e.Offset == 0 {
				waiting[i]++
			}
		}
		if waiting[i] == 0 {
			ready.IntSlice = append(ready.IntSlice, i)
		}
	}
	for ready.Len() > 0 {
		d := l.drafts[heap.Pop(&ready).(int)]
		sorted = append(sorted, d)
		for _, e := range d.Downstream {
			if e.Offset != 0 {
				continue
			}
			if waiting[e.Down.Index]--; waiting[e.Down.Index] == 0 {
				heap.Push(&ready, e.Down.Index)
			}
		}
	}
	return sorted, waiting
}

type indexHeap struct{ sort.IntSlice }

func (h *indexHeap) Push(x any) { h.IntSlice = append(h.IntSlice, x.(int)) }

func (h *indexHeap) Pop() any {
	last := h.IntSlice[h.Len()-1]
	h.IntSlice = h.IntSlice[:h.Len()-1]
	return last
}

// dropLooseEdges frees a reader from a script that writes its table but is
// bound by firmer edges to run after it: the reader means the earlier rows.
func (l *linker) dropLooseEdges(waiting []int) {
	for i, j := range l.Jobs {
		if waiting[i] == 0 || !slices.ContainsFunc(j.Upstream, func(e *Edge) bool { return l.loose[e] }) {
			continue
		}
		later := map[*Job]bool{}
		for queue := []*Job{j}; len(queue) > 0; queue = queue[1:] {
			for _, e := range queue[0].Downstream {
				if e.Offset == 0 && !l.loose[e] && !later[e.Down] {
					later[e.Down], queue = true, append(queue, e.Down)
				}
			}
		}
		j.Upstream = slices.DeleteFunc(j.Upstream, func(e *Edge) bool {
			if !l.loose[e] || !later[e.Up] {
				return false
			}
			e.Up.Downstream = slices.DeleteFunc(e.Up.Downstream, func(other *Edge) bool { return other == e })
			return true
		})
	}
}

// reportCycles walks upstream from each job that could not be ordered. Every
// such job has an upstream that is one too, so each walk ends in a loop.
func (l *linker) reportCycles(waiting []int) {
	seen := make([]bool, len(l.Jobs))
	for _, j := range l.Jobs {
		var walk []string
		for waiting[j.Index] > 0 && !seen[j.Index] {
			seen[j.Index], walk = true, append(walk, j.Name)
			j = j.Upstream[slices.IndexFunc(j.Upstream, func(e *Edge) bool { return e.Offset == 0 && waiting[e.Up.Index] > 0 })].Up
		}
		if i := slices.Index(walk, j.Name); i >= 0 {
			l.problems.add(j.Pos, "these jobs wait for each other: %s -> %s; if one means the day before, give it after: {job: NAME, offset: -1}",
				strings.Join(walk[i:], " -> "), j.Name)
		}
	}
}

// inheritFrequencies gives a frequency to each job that states none: that of
// its upstreams if they agree, and day if it has none.
func (l *linker) inheritFrequencies() {
	var none calendar.Every
	var spread func(*Job)
	spread = func(j *Job) {
		for _, e := range j.Downstream {
			if e.Down.Every == none && !l.aside[e] {
				e.Down.Every, e.Down.Follows = j.Every, !j.Every.Regular()
				spread(e.Down)
			}
		}
	}
	for _, j := range l.Jobs {
		if j.Every == none && len(l.pacers(j)) == 0 {
			j.Every = calendar.Day
		}
		if j.Every != none {
			spread(j)
		}
	}
	for _, j := range l.Jobs { // what is left feeds only on loops through offsets
		if j.Every == none {
			j.Every = calendar.Day
			spread(j)
		}
	}
	unclear := map[*Job]bool{}
	for _, d := range l.drafts {
		if !d.stated.get("every").stated() && !d.stated.get("cron").stated() {
			unclear[d.Job] = slices.ContainsFunc(d.Upstream, func(e *Edge) bool { return unclear[e.Up] }) || !l.agree(d)
		}
		if !unclear[d.Job] {
			l.checkFrequency(d)
		}
	}
}

// pacers returns the edges that a job may take its frequency from.
func (l *linker) pacers(j *Job) []*Edge {
	if len(l.aside) == 0 {
		return j.Upstream
	}
	return slices.DeleteFunc(slices.Clone(j.Upstream), func(e *Edge) bool { return l.aside[e] })
}

// agree reports whether d's upstreams have one frequency, and asks for d's if not.
func (l *linker) agree(d *draft) bool {
	pacers := l.pacers(d.Job)
	for _, e := range pacers {
		if a, b := pacers[0].Up, e.Up; a.Every != b.Every {
			l.problems.add(d.Pos, "%s needs its own every, as its upstreams differ: %s has every: %s, and %s has every: %s",
				d.Definition(), a.Name, a.Every, b.Name, b.Every)
			return false
		}
	}
	return true
}

func (l *linker) checkFrequency(d *draft) {
	if d.Every == calendar.Arrival && d.Kind != Load && len(d.Sources) == 0 && !d.Follows {
		// With no file of its own, it takes the dates that files come for upstream.
		d.Follows = slices.ContainsFunc(d.Upstream, func(e *Edge) bool { return e.Up.Every == calendar.Arrival })
		if !d.Follows && !d.Kind.Shell() {
			l.problems.add(d.pos("every"), "every: arrival needs a file, and neither %s nor an upstream waits for one", d.Definition())
		}
	}
	if d.Kind != Load || d.Table.File == "" || d.Table.File.spells("DD") {
		return
	}
	january := calendar.On(2026, 1, 1)
	if !d.Every.Regular() || d.Every.Next(d.Every.Next(january)+1) < january+31 {
		l.problems.add(d.pos("load"), "the file's name has no day in it, so %s must run once a month, "+
			"as with every: month_end; it has every: %s", d.Definition(), d.Every)
	}
}
