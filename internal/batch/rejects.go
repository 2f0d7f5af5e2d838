package batch

import (
	"context"
	"errors"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/task"
)

// Rejects calls each for the records that the last load of a date rejected, or
// of the last date that had any. The name is that of jobs, or else of a table
// on the connection.
func (h *Home) Rejects(ctx context.Context, name, connection string, date calendar.Date, each func(ledger.Reject) error) error {
	jobs, unknown := h.Match(name)
	if unknown != nil {
		jobs = []*project.Job{{Name: strings.ToLower(name), Connection: connection}}
	}
	for _, job := range jobs {
		settings, ok := h.Connections[job.Connection]
		if !ok || task.Absent(settings) {
			continue
		}
		known, err := h.rejects(ctx, settings, job.Name, date, each)
		if err != nil {
			return err
		} else if known {
			unknown = nil
		}
	}
	if unknown != nil {
		return UsageError{unknown}
	}
	return nil
}

// rejects also reports whether the name is known on the connection.
func (h *Home) rejects(ctx context.Context, settings project.Connection, name string, date calendar.Date, each func(ledger.Reject) error) (bool, error) {
	session, err := h.Databases.Prepared(ctx, settings)
	if err != nil {
		return false, err
	}
	defer session.Close()
	if !strings.Contains(name, ".") {
		name = session.Dialect().DefaultSchema() + "." + name
	}
	attempt, err := ledger.LastRejected(ctx, session, name, date)
	if err != nil || attempt != "" {
		return true, errors.Join(err, ledger.Rejects(ctx, session, attempt, each))
	}
	return ledger.Knows(ctx, session, name)
}
