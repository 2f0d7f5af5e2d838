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
		return fmt.Errorf("%s was running when dayend stopped; dayend run finds out how it ended", r)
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

func (b *Board) skip(r *Run, kind Skip) {
	r.State, r.Skip, r.Redo, r.Named, r.Tainted = Skipped, kind, "", false, false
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
