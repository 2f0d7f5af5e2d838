package repository

import (
	"context"
	"database/sql"

	"dayend/internal/calendar"
)

// Run is the stored form of a schedule.Run.
type Run struct {
	Job                      string
	Date                     calendar.Date
	State, Skip, Fingerprint string
	Attempts                 int
	Redo                     string
	Named, Tainted           bool
}

func (r Run) values() []any {
	return []any{r.Job, r.Date.String(), r.State, r.Skip, r.Fingerprint, r.Attempts, r.Redo, r.Named, r.Tainted}
}

func (r *Run) scan(row *sql.Rows) error {
	return row.Scan(&r.Job, date{&r.Date}, &r.State, &r.Skip, &r.Fingerprint, &r.Attempts, &r.Redo, &r.Named, &r.Tainted)
}

// Runs returns each job's runs from the last that completed before a date onward.
func (r *Repository) Runs(ctx context.Context, from calendar.Date) ([]Run, error) {
	return query(ctx, r, (*Run).scan, `SELECT run.* FROM job CROSS JOIN run ON run.job = job.name AND run.date >= COALESCE(
		(SELECT date FROM run WHERE job = job.name AND date < ? AND fingerprint <> '' ORDER BY date DESC LIMIT 1), '')`, from.String())
}

// Unfinished returns the runs that are neither done nor skipped, by date.
func (r *Repository) Unfinished(ctx context.Context) ([]Run, error) {
	return query(ctx, r, (*Run).scan, "SELECT * FROM run WHERE state NOT IN ('done', 'skipped') ORDER BY date")
}

// Latest returns the last date that any job has a run on, or 0.
func (r *Repository) Latest(ctx context.Context) (latest calendar.Date, err error) {
	err = r.db.QueryRowContext(ctx, "SELECT max((SELECT max(date) FROM run WHERE job = job.name)) FROM job").Scan(date{&latest})
	return latest, err
}

// Firsts returns the first date that each job was asked for.
func (r *Repository) Firsts(ctx context.Context) (map[string]calendar.Date, error) {
	jobs, err := query(ctx, r, func(first *Run, row *sql.Rows) error { return row.Scan(&first.Job, date{&first.Date}) }, "SELECT * FROM job")
	firsts := make(map[string]calendar.Date, len(jobs))
	for _, job := range jobs {
		firsts[job.Job] = job.Date
	}
	return firsts, err
}
