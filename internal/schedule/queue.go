package schedule

import (
	"container/heap"

	"dayend/internal/project"
)

// Next marks a run that may start as Running and returns it, or returns nil if
// none can start until another finishes. Ask for runs before the first call.
//
// A candidate that must wait is looked at again only when the job that it waits
// for moves, so the cost follows the work done. A candidate that is ready stays
// ready, because whatever could outrun it waits for it.
func (b *Board) Next() *Run {
	if b.queue == nil {
		b.queue = newQueue(b.project)
		for _, l := range b.lines {
			b.consider(l)
		}
	}
	r := b.queue.take()
	if r != nil {
		r.State = Running
		b.changed[r] = true
	}
	return r
}

func (b *Board) consider(l *line) {
	r := l.at(l.pending)
	if l.queued || !b.asked[r] {
		return
	}
	if r.Redo == "" && b.inheritsSkip(r) {
		b.skip(r, SkipInherited)
		b.wake(l)
		return
	}
	l.queued = true
	if wait, ok := b.Why(l.job, r.Date); ok {
		other := b.line(wait.Job)
		other.watchers = append(other.watchers, l)
	} else {
		b.queue.add(r)
	}
}

// wake looks again at a line that has moved, and at those that waited for it.
func (b *Board) wake(l *line) {
	watchers := l.watchers
	l.watchers = nil
	for _, w := range append(watchers, l) {
		w.queued = false
		b.consider(w)
	}
}

// queue holds the runs that the rules allow, until there is room for them. A
// full connection or a busy table holds up no other run.
type queue struct {
	slots int              // free
	pools map[string]*pool // by connection; "" for jobs that use none

	// A table, or a file that several jobs load, serves one job at a time.
	// A key is present while it is in use, with the runs that wait for it.
	busy map[string][]*Run
}

type pool struct {
	slots int
	ready runHeap
}

func newQueue(p *project.Project) *queue {
	q := &queue{slots: p.Slots, pools: map[string]*pool{"": {slots: p.Slots}}, busy: map[string][]*Run{}}
	for name, c := range p.Connections {
		if q.pools[name] = (&pool{slots: c.Slots}); c.Slots == 0 {
			q.pools[name].slots = p.Slots
		}
	}
	return q
}

func (q *queue) add(r *Run) { heap.Push(&q.pools[r.Job.Connection].ready, r) }

func (q *queue) take() *Run {
next:
	for q.slots > 0 {
		var best *pool
		for _, p := range q.pools {
			if p.slots > 0 && len(p.ready) > 0 && (best == nil || Compare(p.ready[0], best.ready[0]) < 0) {
				best = p
			}
		}
		if best == nil {
			break
		}
		r := heap.Pop(&best.ready).(*Run)
		needs := resources(r.Job)
		for _, key := range needs {
			if waiting, ok := q.busy[key]; ok {
				q.busy[key] = append(waiting, r)
				continue next
			}
		}
		for _, key := range needs {
			q.busy[key] = nil
		}
		q.slots--
		best.slots--
		return r
	}
	return nil
}

func (q *queue) release(job *project.Job) {
	q.slots++
	q.pools[job.Connection].slots++
	for _, key := range resources(job) {
		for _, r := range q.busy[key] {
			q.add(r)
		}
		delete(q.busy, key)
	}
}

func resources(job *project.Job) []string {
	t := job.Table
	if t == nil {
		return nil
	}
	keys := []string{"table " + job.Connection + " " + t.Name.String()}
	if len(t.SharedFile) > 0 {
		keys = append(keys, "file "+t.File.For(1))
	}
	return keys
}

type runHeap []*Run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return Compare(h[i], h[j]) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*Run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
