package schedule

import (
	"fmt"
	"slices"

	"dayend/internal/project"
)

// A live source has only today's rows. So an extract from one is redone from its
// archive, and reads the source again only for the job's latest date.

// asksAnew reports whether the operator wants a date read again: they named the
// latest by itself, and not as the end of a span that is being rebuilt.
func (p *planner) asksAnew(r *Run) bool {
	return p.named[r] && !p.catchUp && !p.goneOn(r) && !p.named[lastOf(p.line(r.Job).upTo(r.Date-1), (*Run).Ran)]
}

// changedFeeder returns a job that changes what a run read on its source, or nil.
func (p *planner) changedFeeder(r *Run) *project.Job {
	for _, e := range r.Job.Upstream {
		if feeds(e) && p.upstreamChanges(e, r) && !p.endsStale(r) {
			return e.Up
		}
	}
	return nil
}

func feeds(e *project.Edge) bool {
	return e.Down.Source() != "" && slices.Contains(e.Down.Table.Extract.Feeders, e.Up)
}

// takesNew reports whether a run that is redone takes new input: a corrected
// file, or a live source's rows as they now are.
func (p *planner) takesNew(r *Run) bool {
	if r.Named || !r.Job.Live() {
		return r.Named || p.named[r]
	}
	return !r.Ran() || p.asksAnew(r) || p.changedFeeder(r) != nil
}

// spares reports whether a run is redone without reading the upstream of an edge.
func (p *planner) spares(e *project.Edge, r *Run) bool {
	return feeds(e) && r.Job.Live() && !p.takesNew(r)
}

// vetLive refuses to fill a past date with today's rows.
func (p *planner) vetLive(r *Run) error {
	if !r.Job.Live() || !p.takesNew(r) || !p.goneOn(r) {
		return nil
	}
	cannot := fmt.Sprintf("%s would have to read %s again, which has only today's rows", r, r.Job.Source())
	if feeder := p.changedFeeder(r); feeder != nil {
		return fmt.Errorf("%s: it reads what %s writes, and also what no job maintains. Give --only to leave it stale, "+
			"or mark it repeatable if its query picks out its own date", cannot, feeder.Name)
	}
	return fmt.Errorf("%s. If its query picks out its own date, mark it repeatable", cannot)
}
