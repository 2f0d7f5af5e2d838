package repository

import (
	"database/sql"
	"time"

	"dayend/internal/calendar"
)

// Change is what one commit stores. Runs and attempts replace those of the same identity.
type Change struct {
	Firsts   map[string]calendar.Date // by job, as are the next three
	Restarts map[string]Job           // its runs are dropped, but for those that an operator skipped
	Seconds  map[string]float64
	Holds    map[string]string // why; "" releases

	Runs     []Run
	Attempts []Attempt
	Actions  []Action
	Receipts []Receipt
	Events   []Event
}

// Receipt is a data file that was accepted.
type Receipt struct {
	Job, Name, Location string
	Date                calendar.Date
	Size, Records       int64
	Arrived, Received   time.Time
}

// transaction runs statements until one fails.
type transaction struct {
	*sql.Tx
	err error
}

func (t *transaction) exec(statement string, args ...any) (rows, id int64) {
	if t.err != nil {
		return 0, 0
	}
	var result sql.Result
	if result, t.err = t.Exec(statement, args...); t.err == nil {
		rows, _ = result.RowsAffected() // SQLite always knows both
		id, _ = result.LastInsertId()
	}
	return rows, id
}

// transact commits the work durably, all or nothing.
func (r *Repository) transact(work func(*transaction)) error {
	tx, err := r.db.Begin()
	if err != nil {
		return err
	}
	t := &transaction{Tx: tx}
	if work(t); t.err != nil {
		_ = tx.Rollback() // SQLite may have done so already
		return t.err
	}
	return tx.Commit()
}

// Empty reports whether there is nothing to store.
func (c Change) Empty() bool {
	return len(c.Firsts)+len(c.Restarts)+len(c.Seconds)+len(c.Holds)+len(c.Runs)+len(c.Attempts)+len(c.Actions)+len(c.Receipts)+len(c.Events) == 0
}

// Save stores a change.
func (r *Repository) Save(c Change) error {
	return r.transact(func(t *transaction) {
		for job, first := range c.Firsts {
			t.exec("INSERT INTO job (name, first_date) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET first_date = ?2", job, first.String())
		}
		for job, j := range c.Restarts {
			t.exec("DELETE FROM run WHERE job = ? AND skip NOT IN ('own', 'carry')", job)
			t.exec("INSERT OR REPLACE INTO job (name, first_date, session) VALUES (?, ?, ?)", job, j.First.String(), j.Session)
		}
		for job, seconds := range c.Seconds {
			t.exec("UPDATE job SET seconds = ? WHERE name = ?", seconds, job)
		}
		for job, reason := range c.Holds {
			if t.exec("DELETE FROM hold WHERE job = ?", job); reason != "" {
				t.exec("INSERT INTO hold VALUES (?, ?)", job, reason)
			}
		}
		for _, run := range c.Runs {
			t.exec("INSERT OR REPLACE INTO run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run.values()...)
		}
		for _, a := range c.Attempts {
			t.exec("INSERT OR REPLACE INTO attempt VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", a.values()...)
			if a.Outcome == Running || a.Log == "" {
				t.exec("UPDATE job SET session = max(session, ?), last_tried = ? WHERE name = ?", a.Session, a.Date.String(), a.Job)
			}
		}
		for _, a := range c.Actions {
			t.exec("INSERT INTO action VALUES (?, ?, ?, ?)", a.At.UnixMicro(), a.Who, a.What, a.Reason)
		}
		for _, f := range c.Receipts {
			t.exec("INSERT INTO receipt VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
				f.Job, f.Date.String(), f.Name, f.Size, f.Records, f.Arrived.UnixMicro(), f.Received.UnixMicro(), f.Location)
		}
		for _, e := range c.Events {
			e.insert(t)
		}
	})
}
