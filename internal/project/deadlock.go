package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An arc is one wait: a date of the job to waits for the job from to finish the
// date that is days earlier.
//
// An edge that looks k days back makes two. Its reader waits for the upstream,
// k days earlier. And unless the edge is AsOf, the upstream may not move on
// until the reader has used the state that it would replace, so it waits for
// the reader, 1-k days earlier. The jobs deadlock if some loop of arcs adds up
// to 0 days or less, since then a date waits for itself or for a later one.
//
// A barrier has no state and reads none. In the second kind of arc its shadow
// takes its place, and stands for the readers behind it.
type arc struct {
	from, to *Job
	days     int
	edge     *Edge
	backward bool
}

// findDeadlocks needs the jobs in order. As the edges with no offset then have
// no cycle, every deadlock has the backward arc of an edge with an offset.
func (l *linker) findDeadlocks() {
	arcs, shadows := l.arcs()
	culprit := func(a arc) bool { return a.backward && a.edge.Offset < 0 }
	if !slices.ContainsFunc(arcs, culprit) {
		return
	}
	nodes := len(l.Jobs) + shadows
	for loop := tightLoop(arcs, nodes); loop != nil; loop = tightLoop(arcs, nodes) {
		i := slices.IndexFunc(loop, culprit)
		e := loop[i].edge
		var waits []string
		for _, a := range slices.Concat(loop[i+1:], loop[:i]) {
			waits = append(waits, fmt.Sprintf("%s waits for %s", a.to.Name, a.from.Name))
		}
		mend := "Keep %[2]s in mode history or append, pick the date out of it in %[1]s and say as_of: true there"
		if e.Up.Table == nil {
			mend = "If later dates can do %[1]s no harm, say as_of: true there"
		}
		l.problems.add(l.drafts[e.Down.Index].pos("after"), "deadlock: %s needs %s as it was at offset %d, so %[2]s cannot move on before it; "+
			"but %[4]s. "+mend+"; or drop the offset",
			e.Down.Definition(), e.Up.Definition(), e.Offset, strings.Join(waits, ", and "))
		arcs = slices.DeleteFunc(arcs, func(a arc) bool {
			return culprit(a) && a.edge.Down.Definition() == e.Down.Definition() && a.edge.Up.Definition() == e.Up.Definition()
		})
	}
}

func (l *linker) arcs() (arcs []arc, shadows int) {
	shadow := map[*Job]*Job{}
	for _, j := range l.Jobs {
		if j.Kind == Barrier {
			shadow[j] = &Job{Name: "what follows " + j.Name, Index: len(l.Jobs) + len(shadow)}
		}
		for _, e := range j.Upstream {
			arcs = append(arcs, arc{e.Up, j, -e.Offset, e, false})
		}
	}
	for _, a := range slices.Backward(arcs) {
		if a.edge.AsOf {
			continue
		}
		if reader := cmp.Or(shadow[a.to], a.to); a.from.Kind == Barrier {
			arcs = append(arcs, arc{reader, shadow[a.from], -a.days, a.edge, true})
		} else {
			arcs = append(arcs, arc{reader, a.from, 1 - a.days, a.edge, true})
		}
	}
	return arcs, len(shadow)
}

// tightLoop returns a loop whose days add up to 0 or less, each arc followed by
// the one that its from waits on; or nil. It is Bellman-Ford, with weights
// scaled so that a loop of exactly 0 days is negative too.
func tightLoop(arcs []arc, jobs int) []arc {
	distance, by := make([]int64, jobs), make([]*arc, jobs)
	for changed := true; changed; {
		changed = false
		for i, a := range arcs {
			if d := distance[a.from.Index] + int64(a.days)*int64(jobs+1) - 1; d < distance[a.to.Index] {
				distance[a.to.Index], by[a.to.Index], changed = d, &arcs[i], true
			}
		}
		walk := make([]int, jobs) // the walk that first came to each job, from 1
		for start := range jobs {
			at := start
			for ; by[at] != nil && walk[at] == 0; at = by[at].from.Index {
				walk[at] = start + 1
			}
			if walk[at] == start+1 {
				loop := []arc{*by[at]}
				for next := by[at].from.Index; next != at; next = by[next].from.Index {
					loop = append(loop, *by[next])
				}
				return loop
			}
		}
	}
	return nil
}
