package schedule

import (
	"fmt"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// Skip settles a job's date without running it. Its dependants on that date
// are skipped too, unless carry lets them read the state before. Skipping a
// stale job with side effects accepts it as it stands.
func (b *Board) Skip(job *project.Job, date calendar.Date, carry bool) error {
	r := b.record(job, date)
	switch {
	case r == nil:
		return fmt.Errorf("%s is not due on %s", job.Name, date)
	case r.State == Skipped && r.Skip == SkipOwn && carry:
		return fmt.Errorf("%s was already skipped with its dependants; to run one of them all the same, rerun it", r)
	case r.State == Skipped:
		return nil
	case r.State == Running:
		return errRunning(r)
	case r.State == Done, job.Table != nil && hasEffect(r):
		return fmt.Errorf("%s has already run, so it cannot be skipped; to redo it: dayend rerun %s --date %s", r, job.Name, date)
	case carry && job.Table != nil && lastOf(b.line(job).upTo(date-1), hasEffect) == nil && b.line(job).pending == date:
		return fmt.Errorf("%s has no earlier date for its dependants to read; skip it without --carry", r)
	case carry || r.State == Stale || r.Redo != "":
		b.skip(r, SkipCarry)
	default:
		b.skip(r, SkipOwn)
		b.skipDependants(r)
	}
	return nil
}

func errRunning(r *Run) error {
	return fmt.Errorf("%s is running; wait for it, or: dayend kill %s", r, r.Job.Name)
}

// MarkDone records that a job's work for a date has been done by other means.
func (b *Board) MarkDone(job *project.Job, date calendar.Date) error {
	r := b.record(job, date)
	switch pending := b.line(job).pending; {
	case r == nil:
		return fmt.Errorf("%s is not due on %s", job.Name, date)
	case r.State == Done:
		return nil
	case r.State == Running:
		return errRunning(r)
	case job.Table != nil:
		return fmt.Errorf("%s maintains a table, and only the ledger can say that a date is in it; to go on without: dayend skip %[1]s --date %s --carry", job.Name, date)
	case pending != 0 && pending < date:
		return blocked(r, Wait{OwnEarlier, job, pending})
	case r.State == Skipped:
		return fmt.Errorf("%s was skipped, and others may have been with it; to bring it back, rerun it", r)
	}
	r.Tainted = false
	b.Finish(r, Done, job.Fingerprint)
	return nil
}

func (b *Board) skip(r *Run, kind Skip) {
	r.State, r.Skip, r.Redo, r.Named, r.Tainted = Skipped, kind, "", false, false
	r.Cued, r.Failures, r.RetryAt = false, 0, 0
	b.changed[r] = true
	b.line(r.Job).refresh()
}

// skipDependants skips at once those on the same date. Later ones that are
// bound to the run follow when their turn comes.
func (b *Board) skipDependants(r *Run) {
	for _, e := range r.Job.Downstream {
		if e.Offset != 0 || !e.Down.Every.Regular() && b.Run(e.Down, r.Date) == nil {
			continue
		}
		if down := b.record(e.Down, r.Date); down != nil && (down.State == Waiting || down.State == Failed) && down.Redo == "" {
			b.skip(down, SkipInherited)
			b.skipDependants(down)
		}
	}
}
