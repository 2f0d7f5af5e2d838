package schedule

import (
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// line is one job's runs in date order. They go one at a time, so the job has at
// most one candidate: the run on its pending date.
type line struct {
	job   *project.Job
	runs  []*Run
	asked calendar.Date // the first date that it was asked for, or 0
	first calendar.Date // its start, or else asked

	// Derived from runs by refresh.
	reached calendar.Date // the latest date that ran, or is running or to be redone
	pending calendar.Date // the earliest due date that is not settled; it may have no run yet
	redoing calendar.Date // the earliest date that is still to be redone

	opened  calendar.Date // the latest date that has been opened for it
	seconds float64       // that it usually takes
	path    float64       // the seconds of the longest chain of jobs that it starts

	settled  int     // runs[:settled] need not be looked at again
	watchers []*line // lines whose candidate waits for this one to move
	watching *line   // the last whose watchers it joined
	busy     bool    // it is ready or running
}

func (l *line) search(date calendar.Date) (int, bool) {
	return slices.BinarySearchFunc(l.runs, date, func(r *Run, date calendar.Date) int { return int(r.Date - date) })
}

func (l *line) at(date calendar.Date) *Run {
	if i, ok := l.search(date); ok {
		return l.runs[i]
	}
	return nil
}

// upTo returns the runs on or before a date.
func (l *line) upTo(date calendar.Date) []*Run {
	i, _ := l.search(date + 1)
	return l.runs[:i]
}

// since returns the runs on or after a date.
func (l *line) since(date calendar.Date) []*Run {
	i, _ := l.search(date)
	return l.runs[i:]
}

func (l *line) insert(date calendar.Date) *Run {
	r := &Run{Job: l.job, Date: date, State: Waiting}
	i, _ := l.search(date)
	l.runs = slices.Insert(l.runs, i, r)
	l.settled = min(l.settled, i)
	return r
}

// reset is refresh for when settled runs may have changed too.
func (l *line) reset() {
	l.settled, l.reached = 0, 0
	for _, r := range l.runs {
		if r.Ran() || r.Redo != "" || r.State == Stale || r.State == Running {
			l.reached = r.Date
		}
	}
	l.refresh()
}

func (l *line) refresh() {
	for l.settled < len(l.runs) && (l.runs[l.settled].State.Settled() || l.void(l.runs[l.settled])) {
		l.settled++
	}
	l.pending, l.redoing = 0, 0
	for _, r := range l.runs[l.settled:] {
		if l.pending == 0 {
			l.pending = r.Date
		}
		if r.Redo != "" {
			l.redoing = r.Date
		}
		if r.Redo != "" || r.Date >= l.reached {
			break
		}
	}
	if !l.job.Every.Regular() || l.first == 0 {
		return
	}
	due := l.job.Every.Next(max(l.first, l.reached+1))
	for l.at(due) != nil && (l.pending == 0 || due < l.pending) {
		due = l.job.Every.Next(due + 1)
	}
	if due != calendar.Never && (l.pending == 0 || due < l.pending) {
		l.pending = due
	}
}

// void reports whether a run was asked for under a definition that had its date
// due, and never ran, and is now not due.
func (l *line) void(r *Run) bool {
	return !r.Ran() && r.Redo == "" && !r.State.Settled() && r.State != Running &&
		(r.Date < l.first || r.Date < l.reached || l.job.Every.Regular() && !l.job.Every.Due(r.Date))
}

// latest returns the job's last due date on or before a date, or 0 if it has
// none. For a job that was never asked for, the calendar alone decides.
func (l *line) latest(date calendar.Date) calendar.Date {
	var found calendar.Date
	if r := lastOf(l.upTo(date), func(r *Run) bool { return !l.void(r) }); r != nil {
		found = r.Date
	}
	if l.job.Every.Regular() {
		if due := l.job.Every.Latest(date); due > l.reached && due >= l.first {
			return max(found, due)
		}
	}
	return found
}

// last returns the latest run that is not skipped, as a date may be far ahead of time; or nil.
func (l *line) last() *Run {
	return lastOf(l.runs, func(r *Run) bool { return r.State != Skipped && !l.void(r) })
}

// bound returns the upstream's run, if it has one yet, that a dependant's date is bound to.
func (l *line) bound(e *project.Edge, date calendar.Date) *Run {
	return l.at(l.latest(date + calendar.Date(e.Offset)))
}

func lastOf(runs []*Run, wanted func(*Run) bool) *Run {
	for _, r := range slices.Backward(runs) {
		if wanted(r) {
			return r
		}
	}
	return nil
}
