package repository

import (
	"context"
	"database/sql"
	"time"

	"dayend/internal/calendar"
)

// Event is something that people may need to know. One whose Key is already
// stored is dropped, with its messages.
type Event struct {
	Key  string        `json:"-"`
	At   time.Time     `json:"at"`
	Kind string        `json:"kind"`
	Job  string        `json:"job,omitempty"`
	Date calendar.Date `json:"date,omitzero"`
	Text string        `json:"text"`

	Messages []Message `json:"-"`

	// Unsent is why one of its messages has not gone, as Events reads it.
	Unsent string `json:"unsent,omitempty"`
}

// Message is one event for one recipient. A recipient gets one for each Cause.
type Message struct {
	Cause            string
	Channel, Address string
	Subject, Body    string
	Attachments      []string

	// As Outbox reads it.
	ID    int64
	Tries int
	Event Event
}

func (e Event) insert(t *transaction) {
	isNew, id := t.exec("INSERT OR IGNORE INTO event (key, at, kind, job, date, text) VALUES (?, ?, ?, ?, ?, ?)",
		e.Key, e.At.UnixMicro(), e.Kind, e.Job, e.Date.String(), e.Text)
	for _, m := range e.Messages[:int(isNew)*len(e.Messages)] {
		t.exec("INSERT OR IGNORE INTO message (event, cause, channel, address, subject, body, attachments) VALUES (?, ?, ?, ?, ?, ?, ?)",
			id, m.Cause, m.Channel, m.Address, m.Subject, m.Body, inJSON{m.Attachments})
	}
}

// Events returns the latest events, oldest first.
func (r *Repository) Events(ctx context.Context, most int) ([]Event, error) {
	return query(ctx, r, func(e *Event, row *sql.Rows) error {
		return row.Scan(moment{&e.At}, &e.Kind, &e.Job, date{&e.Date}, &e.Text, &e.Unsent)
	}, `SELECT at, kind, job, date, text, coalesce((SELECT address || ': ' || error FROM message WHERE event = e.id AND error <> ''), '')
		FROM (SELECT * FROM event ORDER BY id DESC LIMIT ?) AS e ORDER BY id`, most)
}

// Outbox returns the messages whose next try is due, oldest first.
func (r *Repository) Outbox(ctx context.Context, now time.Time) ([]Message, error) {
	return query(ctx, r, func(m *Message, row *sql.Rows) error {
		return row.Scan(&m.ID, &m.Channel, &m.Address, &m.Subject, &m.Body, inJSON{&m.Attachments}, &m.Tries,
			moment{&m.Event.At}, &m.Event.Kind, &m.Event.Job, date{&m.Event.Date})
	}, `SELECT m.id, channel, address, subject, body, attachments, tries, at, kind, job, date
		FROM message m INDEXED BY message_due JOIN event e ON e.id = m.event WHERE due <= ? ORDER BY m.id`, now.UnixMicro())
}

// Unsent counts the messages that are still to go.
func (r *Repository) Unsent(ctx context.Context) (n int, err error) {
	err = r.db.QueryRowContext(ctx, "SELECT count(*) FROM message WHERE due IS NOT NULL").Scan(&n)
	return n, err
}

// Tried records a try at a message: why it failed, if it did, and when the next is, if ever.
func (r *Repository) Tried(id int64, failure string, next time.Time) error {
	_, err := r.db.Exec("UPDATE message SET tries = tries + 1, error = ?, due = ? WHERE id = ?",
		failure, sql.NullInt64{Int64: next.UnixMicro(), Valid: !next.IsZero()}, id)
	return err
}

// Action is something that an operator did.
type Action struct {
	At     time.Time `json:"at"`
	Who    string    `json:"who"`
	What   string    `json:"what"`
	Reason string    `json:"reason,omitempty"`
}

// Actions returns the latest actions, oldest first.
func (r *Repository) Actions(ctx context.Context, most int) ([]Action, error) {
	return query(ctx, r, func(a *Action, row *sql.Rows) error { return row.Scan(moment{&a.At}, &a.Who, &a.What, &a.Reason) },
		"SELECT at, who, what, reason FROM (SELECT rowid AS id, * FROM action ORDER BY id DESC LIMIT ?) ORDER BY id", most)
}
