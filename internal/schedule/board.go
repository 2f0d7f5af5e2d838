package schedule

import (
	"cmp"
	"maps"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// Board is the state of every job's runs. Only runs that were asked for are
// started, but all of them take part in the rules.
type Board struct {
	project *project.Project
	lines   []*line // by Job.Index

	asked   map[*Run]bool
	changed map[*Run]bool
	firsts  map[string]calendar.Date // changed ones
	queue   *queue
}

// NewBoard returns the board for a project's stored state, which it copies.
func NewBoard(p *project.Project, record Record) *Board {
	b := &Board{
		project: p,
		lines:   make([]*line, len(p.Jobs)),
		asked:   map[*Run]bool{},
		changed: map[*Run]bool{},
		firsts:  map[string]calendar.Date{},
	}
	for i, job := range p.Jobs {
		b.lines[i] = &line{job: job, asked: record.Firsts[job.Name], first: cmp.Or(job.Start, record.Firsts[job.Name])}
	}
	runs := slices.Clone(record.Runs)
	for i := range runs {
		l := b.line(runs[i].Job)
		l.runs = append(l.runs, &runs[i])
	}
	for _, l := range b.lines {
		slices.SortFunc(l.runs, Compare)
		l.reset()
	}
	return b
}

func (b *Board) line(job *project.Job) *line { return b.lines[job.Index] }

func (b *Board) clone() *Board {
	record := Record{Firsts: map[string]calendar.Date{}}
	for _, l := range b.lines {
		record.Firsts[l.job.Name] = l.asked
		for _, r := range l.runs {
			record.Runs = append(record.Runs, *r)
		}
	}
	return NewBoard(b.project, record)
}

// Changes returns what must be stored since it was last called.
func (b *Board) Changes() Record {
	record := Record{Firsts: maps.Clone(b.firsts)}
	for r := range b.changed {
		record.Runs = append(record.Runs, *r)
	}
	b.changed, b.firsts = map[*Run]bool{}, map[string]calendar.Date{}
	return record
}

// Run returns a job's run on a date, or nil.
func (b *Board) Run(job *project.Job, date calendar.Date) *Run { return b.line(job).at(date) }

// Runs returns a job's runs in date order.
func (b *Board) Runs(job *project.Job) []*Run {
	l := b.line(job)
	return slices.DeleteFunc(slices.Clone(l.runs), l.void)
}

// Pending returns a job's earliest due date that is not settled, or 0.
func (b *Board) Pending(job *project.Job) calendar.Date { return b.line(job).pending }

// Due reports whether the calendar has a job due on a date that it has not passed.
func (b *Board) Due(job *project.Job, date calendar.Date) bool {
	l := b.line(job)
	return job.Every.Due(date) && date >= l.first && date > l.reached
}

// Previous returns the job's due date before a run's. Where the calendar does
// not say and there is none, it is the day before.
func (b *Board) Previous(job *project.Job, date calendar.Date) calendar.Date {
	if previous := b.line(job).latest(date - 1); previous != 0 {
		return previous
	}
	if job.Every.Regular() {
		return job.Every.Latest(date - 1)
	}
	return date - 1
}

// Table returns how a job maintains its table on a date: by Initial, until a date has been loaded.
func (b *Board) Table(job *project.Job, date calendar.Date) *project.Table {
	if job.Initial != nil && lastOf(b.line(job).upTo(date-1), hasEffect) == nil {
		return job.Initial
	}
	return job.Table
}

func hasEffect(r *Run) bool { return r.Ran() || r.Redo != "" }

// Ask asks for a job's run on a date, and returns it. It returns nil if the date
// is not due, or is one that the job has passed by. A job that no calendar
// drives is due on whatever date it is asked for.
func (b *Board) Ask(job *project.Job, date calendar.Date) *Run {
	r := b.record(job, date)
	if r != nil {
		b.asked[r] = true
	}
	return r
}

// Expect makes a date due without asking for it, so that dependants wait for it.
func (b *Board) Expect(job *project.Job, date calendar.Date) { b.record(job, date) }

// AskRedo asks for all that an unfinished rerun has left.
func (b *Board) AskRedo() {
	for _, l := range b.lines {
		for _, r := range l.runs[l.settled:] {
			if r.Redo != "" {
				b.asked[r] = true
			}
		}
	}
}

// Asked returns the runs that were asked for, in order.
func (b *Board) Asked() []*Run { return slices.SortedFunc(maps.Keys(b.asked), Compare) }

func (b *Board) record(job *project.Job, date calendar.Date) *Run {
	l := b.line(job)
	if r := l.at(date); r != nil && !l.void(r) {
		return r
	}
	if date < job.Start || b.passed(job, date) {
		return nil
	}
	b.begin(l, date)
	if job.Every.Regular() && !job.Every.Due(date) {
		return nil
	}
	r := l.at(date)
	if r == nil {
		r = l.insert(date)
	}
	b.changed[r] = true
	l.refresh()
	for _, e := range job.Downstream {
		if e.Down.Follows && !job.Every.Regular() {
			b.record(e.Down, date)
		}
	}
	return r
}

// begin notes that a job was asked for on a date, which may be its first.
func (b *Board) begin(l *line, date calendar.Date) {
	if l.asked == 0 || date < l.asked {
		l.asked, l.first, b.firsts[l.job.Name] = date, cmp.Or(l.job.Start, date), date
		l.reset()
	}
}

// passed reports whether it is too late for a new date of a job, because the
// job or, where no calendar foretold the date, a dependant has gone on without it.
func (b *Board) passed(job *project.Job, date calendar.Date) bool {
	return date < b.line(job).reached || !job.Every.Regular() && slices.ContainsFunc(job.Downstream, func(e *project.Edge) bool {
		reached := b.line(e.Down).reached
		return e.Reads && reached != 0 && reached+calendar.Date(e.Offset) >= date
	})
}

// Finish ends a run's attempt as Done or Failed, or puts it back to Waiting. It
// is not started again unless it is asked for on another board.
func (b *Board) Finish(r *Run, state State) {
	l := b.line(r.Job)
	if r.State = state; state == Done {
		if r.Tainted {
			r.State = Stale
		}
		r.Fingerprint, r.Redo, r.Named, r.Tainted = r.Job.Fingerprint, "", false, false
		l.reached = max(l.reached, r.Date)
	}
	b.changed[r] = true
	l.refresh()
	if b.queue != nil {
		b.queue.release(r.Job)
		if state == Done {
			b.wake(l)
		}
	}
}
