package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"dayend/internal/calendar"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/task"
)

var errNoFile = errors.New("waits for its file")

var ways = map[schedule.Redo]pipeline.Way{"": pipeline.Advance, schedule.Replay: pipeline.Replay, schedule.InPlace: pipeline.InPlace}

// order returns what a run is to do and, for a load, the attempt whose files were last accepted.
func (h *Home) order(ctx context.Context, board *schedule.Board, r *schedule.Run) (o task.Order, accepted repository.Attempt, err error) {
	o = task.Order{Job: r.Job, Date: r.Date, Previous: board.Previous(r.Job, r.Date), Table: board.Table(r.Job, r.Date), Way: ways[r.Redo]}
	if o.Table == nil || o.Table.Select != "" {
		return o, accepted, nil
	}
	var received []string
	if r.Named || !r.Ran() { // a replay must not pick up a file that nobody has accepted
		if received, err = h.Received(o.Table.File, r.Date); err != nil {
			return o, accepted, err
		}
	}
	if r.Ran() || len(o.Table.SharedFile) > 0 {
		if accepted, err = h.accepted(ctx, r.Job, o.Table, r.Date); err != nil {
			return o, accepted, err
		}
	}
	if o.Input, err = task.Correct(accepted.Files, received); err == nil && o.Input.Empty() {
		err = fmt.Errorf("%w, %s", errNoFile, filepath.Join(task.ReceiveDir, o.Table.File.For(r.Date)))
	}
	return o, accepted, err
}

// accepted returns the last attempt that loaded a date's files, for the job or one that shares them.
func (h *Home) accepted(ctx context.Context, job *project.Job, table *project.Table, date calendar.Date) (last repository.Attempt, err error) {
	for _, loader := range append([]*project.Job{job}, table.SharedFile...) {
		attempts, err := h.repository.Attempts(ctx, loader.Name, date)
		if err != nil {
			return last, err
		}
		for _, a := range append(attempts, h.unsaved...) {
			fits := a.Job == loader.Name && a.Date == date && len(a.Files) > 0 && (loader == job || table.File.Matches(filepath.Base(a.Files[0]), date))
			if fits && a.Outcome == repository.Done && (a.ID > last.ID || a.Job == last.Job) {
				last = a
			}
		}
	}
	return last, nil
}
