package schedule

import (
	"fmt"
	"slices"

	"dayend/internal/project"
)

// caution adds the reason, if any, why redoing a run must be confirmed.
func (p *planner) caution(cautions []string, r *Run) []string {
	var reason string
	switch {
	case !p.redo[r] || r.Redo != "" || r.Job.Kind == project.Barrier:
	case r.Job.Live() && r.Ran() && p.takesNew(r) && !p.asksAnew(r):
		reason = fmt.Sprintf("%s would read %s again, and take today's rows for that date", r, r.Job.Source())
	case !p.goneOn(r):
	case memoryOf(r.Job) == sideEffect:
		reason = fmt.Sprintf("%s would run for a past date, and is not repeatable", r.Job.Name)
	case r.Ran() && r.Fingerprint != r.Job.Fingerprint:
		reason = fmt.Sprintf("the definition of %s has changed since it ran, so the past would be restated", r.Job.Name)
	}
	if reason == "" || slices.Contains(cautions, reason) {
		return cautions
	}
	return append(cautions, reason)
}

// vetOrder refuses to take a job past a date that it has yet to run.
func (p *planner) vetOrder() error {
	for _, r := range p.runs {
		l := p.line(r.Job)
		for date := max(l.reached+1, l.first); date < r.Date && (p.redo[r] || p.change[r]); date++ {
			earlier := l.at(date)
			if earlier == nil && r.Job.Every.Due(date) || earlier != nil && !earlier.State.Settled() && !l.void(earlier) && !p.redo[earlier] {
				return blocked(r, Wait{OwnEarlier, r.Job, date})
			}
		}
	}
	return nil
}

func blocked(r *Run, wait Wait) error { return fmt.Errorf("%s %s; run or skip that first", r, wait) }

// vet refuses a plan that would not leave the tables right, or could not be finished.
func (p *planner) vet(plan Plan) error {
	for _, r := range plan.Redo {
		if p.only && !r.Named && !p.named[r] && r.Job.Kind != project.Barrier {
			return fmt.Errorf("--only is not safe here: %s must be redone too", r)
		}
		if err := p.vetLive(r); err != nil {
			return err
		}
		if r.Job.Table == nil || r.Tainted && !p.named[r] {
			continue
		}
		if err := p.vetInputs(r, r); err != nil {
			return err
		}
	}
	return p.rehearse()
}

// vetInputs makes sure that a table job will find, at the edges of via (itself
// or a barrier), what a run in date order would have.
func (p *planner) vetInputs(r, via *Run) error {
	for _, e := range via.Job.Upstream {
		l, up := p.line(e.Up), p.state(e, via.Date)
		switch m := memoryOf(e.Up); {
		case !e.Reads || p.spares(e, via):
		case e.Up.Table != nil && l.bound(e, via.Date) != nil && !slices.ContainsFunc(l.runs, hasEffect):
			return fmt.Errorf("%s reads %s before its first date has been loaded", r, e.Up.Name)
		case e.AsOf:
		case up == nil:
			first := r.Job.Initial != nil && p.Table(r.Job, r.Date) == r.Job.Initial && r.Job.Initial.Select != r.Job.Table.Select
			if m != passes && !first && slices.ContainsFunc(l.runs, (*Run).Ran) {
				return fmt.Errorf("%s reads %s as it was before its first date, which cannot be brought back", r, e.Up.Name)
			}
		case m == passes:
			if err := p.vetInputs(r, up); err != nil {
				return err
			}
		case m == sideEffect && !p.redo[up] && (p.goneOn(up) || l.redoing != 0 && l.redoing < up.Date):
			return fmt.Errorf("%s reads what %s wrote for %s, and another date has taken its place. "+
				"Rerun %[2]s too, --through %[4]s; or mark it repeatable; or mark %[5]s as_of if it picks out its own date",
				r, e.Up.Name, up.Date, l.reached, r.Job.Name)
		}
	}
	return nil
}

// rehearse plays the plan through on a copy of the board.
func (p *planner) rehearse() error {
	b := p.clone()
	for _, l := range b.lines {
		if r := l.at(l.pending); r != nil && r.State == Running { // it holds a slot for now
			r.State = Waiting
		}
	}
	redo := b.AskRedo()
	for r := b.Next(); r != nil; r = b.Next() {
		b.Finish(r, Done, r.Job.Fingerprint)
	}
	for _, r := range redo {
		if wait, ok := b.Why(r.Job, r.Date); ok && r.Redo != "" {
			return blocked(r, wait)
		}
	}
	return nil
}
