package schedule

import (
	"cmp"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// A board holds only each job's recent runs. This file says how far back they must reach.

// Covers reports whether the board knows all of a job's runs from a date on,
// and what came before them.
func (b *Board) Covers(job *project.Job, date calendar.Date) bool {
	l := b.line(job)
	return len(l.runs) == 0 || l.runs[0].Date < date || l.runs[0].Date <= l.asked
}

// Replace gives a job more of its runs, before the board is used.
func (b *Board) Replace(job *project.Job, runs []Run) {
	l := b.line(job)
	l.runs = nil
	for i := range runs {
		l.runs = append(l.runs, &runs[i])
	}
	slices.SortFunc(l.runs, Compare)
	l.reset()
}

// Lacks returns the jobs of which a dependant, or a job that shares its file,
// needs a date that is not covered, with the earliest such date.
func (b *Board) Lacks() map[*project.Job]calendar.Date {
	lacking := map[*project.Job]calendar.Date{}
	need := func(job *project.Job, date calendar.Date) {
		if !b.Covers(job, date+1) {
			lacking[job] = min(date, cmp.Or(lacking[job], date))
		}
	}
	for _, l := range b.lines {
		if l.pending == 0 || l.job.Disabled {
			continue
		}
		for _, e := range l.job.Upstream {
			need(e.Up, l.pending+calendar.Date(e.Offset))
		}
		if l.job.Table != nil {
			for _, sharer := range l.job.Table.SharedFile {
				need(sharer, l.pending)
			}
		}
	}
	return lacking
}

// Succeed carries over, from the board that b replaces, what is never stored.
func (b *Board) Succeed(old *Board) {
	for r := range old.asked {
		if job, ok := b.project.Lookup(r.Job.Name); ok {
			b.Ask(job, r.Date)
		}
	}
}
