package repository

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
)

// Attempt is one try at a run. It is stored before it starts.
type Attempt struct {
	ID         string // unique, and in order of time
	Job        string
	Date       calendar.Date
	Number     int
	Connection string // whose ledger says if it committed; "" for a command

	Outcome        Outcome
	Started, Ended time.Time
	Message        string // why it did not succeed

	// Paths are relative to the home.
	Log      string
	Files    []string // where its input is archived, once it is Done
	Checksum string
	Counts   ledger.Counts
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running" // or not known yet
	Done        Outcome = "done"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted" // stopped, having changed nothing
)

func (a Attempt) values() []any {
	files, _ := json.Marshal(a.Files) // strings and numbers cannot fail
	counts, _ := json.Marshal(a.Counts)
	return []any{a.ID, a.Job, a.Date.String(), a.Number, a.Connection, string(a.Outcome), a.Started.UnixMicro(), a.Ended.UnixMicro(),
		a.Log, string(files), a.Checksum, string(counts), a.Message}
}

func (a *Attempt) scan(row *sql.Rows) error {
	var (
		started, ended int64
		files, counts  []byte
	)
	if err := row.Scan(&a.ID, &a.Job, date{&a.Date}, &a.Number, &a.Connection, &a.Outcome, &started, &ended,
		&a.Log, &files, &a.Checksum, &counts, &a.Message); err != nil {
		return err
	}
	a.Started, a.Ended = time.UnixMicro(started), time.UnixMicro(ended)
	return errors.Join(json.Unmarshal(files, &a.Files), json.Unmarshal(counts, &a.Counts))
}

// Attempts returns a job's attempts at a date, oldest first.
func (r *Repository) Attempts(ctx context.Context, job string, on calendar.Date) ([]Attempt, error) {
	return query(ctx, r, (*Attempt).scan, "SELECT * FROM attempt WHERE job = ? AND date = ? ORDER BY number", job, on.String())
}

// LastTried returns the date of a job's most recent attempt, or 0.
func (r *Repository) LastTried(ctx context.Context, job string) (last calendar.Date, err error) {
	err = r.db.QueryRowContext(ctx, "SELECT (SELECT date FROM attempt WHERE job = ? ORDER BY id DESC LIMIT 1)", job).Scan(date{&last})
	return last, err
}

// Unsettled returns the attempts whose outcome is not known.
func (r *Repository) Unsettled(ctx context.Context) ([]Attempt, error) {
	return query(ctx, r, (*Attempt).scan, "SELECT * FROM attempt WHERE outcome = 'running' ORDER BY id")
}
