package schedule

import (
	"fmt"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// Wait is the reason why a run may not start yet: the job and date that it waits for.
type Wait struct {
	Reason Reason
	Job    *project.Job
	Date   calendar.Date
}

// Reason is the rule that makes a run wait.
type Reason uint8

// The reasons.
const (
	OwnEarlier   Reason = iota + 1 // its own earlier date is not done
	Upstream                       // an upstream's date is not done
	Dependant                      // a dependant has yet to read an earlier date
	UpstreamPast                   // an upstream has gone past the bound date, to Date
)

func (w Wait) String() string {
	switch w.Reason {
	case OwnEarlier:
		return fmt.Sprintf("waits for its own earlier date, %s", w.Date)
	case Upstream:
		return fmt.Sprintf("waits for %s %s", w.Job.Name, w.Date)
	case Dependant:
		return fmt.Sprintf("waits for %s %s, which has yet to read an earlier date", w.Job.Name, w.Date)
	default:
		return fmt.Sprintf("would see the future: %s has gone on to %s", w.Job.Name, w.Date)
	}
}

// Why returns what keeps a job from running on a due date, if anything does.
//
// A run that is being redone never finds an upstream too far on, and until it
// breaks new ground it heeds only the dependants that are being redone too: the
// rerun's plan has seen to both.
func (b *Board) Why(job *project.Job, date calendar.Date) (Wait, bool) {
	l := b.line(job)
	r := l.at(date)
	redo := r != nil && r.Redo != ""
	if l.pending != 0 && l.pending < date {
		return Wait{OwnEarlier, job, l.pending}, true
	}
	if previous := l.at(l.latest(date - 1)); !redo && previous != nil && previous.State == Stale {
		return Wait{OwnEarlier, job, previous.Date}, true
	}
	// Later jobs tend to finish last, so waiting for them first saves looking again.
	for _, e := range slices.Backward(job.Upstream) {
		up := b.line(e.Up)
		bound := up.latest(date + calendar.Date(e.Offset))
		switch r := up.at(bound); {
		case bound != 0 && (r == nil || !r.State.Settled()):
			return Wait{Upstream, e.Up, bound}, true
		case up.pending != 0 && up.pending < bound:
			return Wait{Upstream, e.Up, up.pending}, true
		case redo:
		case r != nil && r.State == Stale:
			return Wait{Upstream, e.Up, bound}, true
		}
	}
	if job.Kind == project.Barrier {
		return Wait{}, false
	}
	if !redo {
		if past := b.gonePast(job, date); past != nil {
			return Wait{UpstreamPast, past.job, past.reached}, true
		}
	}
	if down, pending := b.lagging(job, date, redo && slices.ContainsFunc(l.since(date), (*Run).Ran)); down != nil {
		return Wait{Dependant, down.job, pending}, true
	}
	return Wait{}, false
}

// Root follows what a job's date waits for, to the run that waits for no other.
func (b *Board) Root(job *project.Job, date calendar.Date) (*project.Job, calendar.Date) {
	for range 4 * len(b.lines) { // check refuses loops, but old runs under new definitions may make one
		wait, waits := b.Why(job, date)
		if r := b.Run(job, date); !waits || wait.Reason == UpstreamPast || r != nil && r.State != Waiting {
			break
		}
		job, date = wait.Job, wait.Date
	}
	return job, date
}

// gonePast returns an upstream that has gone beyond what a job's date is bound
// to. Here and in lagging, a barrier stands for the jobs behind it.
func (b *Board) gonePast(job *project.Job, date calendar.Date) *line {
	for _, e := range job.Upstream {
		switch up, seen := b.line(e.Up), date+calendar.Date(e.Offset); {
		case e.AsOf:
		case e.Up.Kind == project.Barrier:
			if past := b.gonePast(e.Up, seen); past != nil {
				return past
			}
		case up.reached > seen && up.at(up.reached).Fingerprint != TakenOver:
			return up
		}
	}
	return nil
}

// lagging returns a dependant that still has to run on a date that is bound to
// one of the job's before the given date.
func (b *Board) lagging(job *project.Job, date calendar.Date, redo bool) (*line, calendar.Date) {
	for _, e := range slices.Backward(job.Downstream) {
		down, sees := b.line(e.Down), date-calendar.Date(e.Offset)
		pending := down.pending
		if redo {
			pending = down.redoing
		}
		switch {
		case e.AsOf, e.Down.Disabled && !redo:
		case e.Down.Kind == project.Barrier:
			if behind, pending := b.lagging(e.Down, sees, redo); behind != nil {
				return behind, pending
			}
		case pending != 0 && pending < sees:
			return down, pending
		}
	}
	return nil, 0
}

// inheritsSkip reports whether a run is bound to one that was skipped.
func (b *Board) inheritsSkip(r *Run) bool {
	return slices.ContainsFunc(r.Job.Upstream, func(e *project.Edge) bool {
		up := b.line(e.Up).bound(e, r.Date)
		return up != nil && up.skipsDependants()
	})
}

// StaleUpstream returns a stale run that the given one is bound to, or nil.
func (b *Board) StaleUpstream(r *Run) *Run {
	for _, e := range r.Job.Upstream {
		if up := b.line(e.Up).bound(e, r.Date); up != nil && up.State == Stale {
			return up
		}
	}
	return nil
}
