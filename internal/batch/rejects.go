package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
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

// Mend puts corrected copies of a date's archived files in DATA/receive, for a
// rerun to load: the fixed records stand in place of the rejected ones. It
// returns a function that takes the copies away again.
func (h *Home) Mend(ctx context.Context, job *project.Job, date calendar.Date, fixed []byte) (undo func(), err error) {
	board, err := h.board(ctx, date)
	if err != nil {
		return nil, err
	}
	table := board.Table(job, date)
	if table == nil || table.Select != "" {
		return nil, Usagef("%s loads no file", job.Name)
	}
	if received, err := h.Received(table.File, date); err != nil {
		return nil, err
	} else if len(received) > 0 {
		return nil, Usagef("%s has not been loaded; correct that file itself, and rerun without --fixed", filepath.Join(task.ReceiveDir, received[0]))
	}
	accepted, err := h.accepted(ctx, job, &project.Table{}, date)
	if err != nil {
		return nil, err
	}
	if accepted.Counts.Rejected == 0 {
		return nil, Usagef("%s has no rejects on %s", job.Name, date)
	}
	if err := h.VetArchive(task.Input{Archived: accepted.Files}, accepted); err != nil {
		return nil, err
	}
	session, err := h.Databases.Prepared(ctx, h.Connections[job.Connection])
	if err != nil {
		return nil, err
	}
	defer session.Close()
	byFile := map[string][]flatfile.Reject{}
	if err := ledger.Rejects(ctx, session, accepted.ID, func(r ledger.Reject) error {
		byFile[r.File] = append(byFile[r.File], r.Reject)
		return nil
	}); err != nil {
		return nil, err
	}

	var made []string
	undo = func() {
		for _, path := range made {
			os.Remove(path)
		}
	}
	for _, path := range slices.DeleteFunc(accepted.Files, func(path string) bool { return byFile[filepath.Base(path)] == nil }) {
		to := filepath.Join(h.Home, task.ReceiveDir, filepath.Base(path))
		if err := mend(to, filepath.Join(h.Home, path), table.Layout, byFile[filepath.Base(path)], fixed); err != nil {
			undo()
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		made, fixed = append(made, to), nil
	}
	return undo, nil
}

func mend(to, from string, layout flatfile.Layout, rejects []flatfile.Reject, fixed []byte) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(to), ".mending-") // a hidden file is never taken for a whole one
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(flatfile.Mend(f, from, layout, rejects, fixed), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), to)
}
