package batch

import (
	"context"
	"errors"
	"time"

	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/task"
)

// flight is an attempt on its way.
type flight struct {
	run     *schedule.Run
	order   task.Order
	attempt repository.Attempt
}

// drive runs all that was asked for on a board and can run, until ctx ends.
//
// Each turn makes one commit, of the attempts that have ended and those that
// can now start. So nothing starts before it is on record, with all that it
// waited for, and the busier the batch, the more jobs share a commit.
func (h *Home) drive(ctx context.Context, board *schedule.Board) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	landed := make(chan flight, h.Slots)
	flying := 0
	land := func(f flight) {
		board.Finish(f.run, stateAfter[f.attempt.Outcome])
		h.unsaved = append(h.unsaved, f.attempt)
		h.watcher.Ended(f.attempt)
	}
	for {
		var starting []flight
		for ctx.Err() == nil {
			r := board.Next()
			if r == nil {
				break
			}
			switch f, ok := h.begin(ctx, board, r); {
			case !ok:
			case f.attempt.Outcome != repository.Running:
				land(f)
			default:
				starting, h.unsaved = append(starting, f), append(h.unsaved, f.attempt)
			}
		}
		if err == nil {
			if err = h.save(board.Changes(), repository.Change{Attempts: h.unsaved}); err != nil {
				stop() // the next run finds out how those in flight ended
				starting = nil
			}
		}
		h.unsaved = h.unsaved[:0]
		for _, f := range starting {
			flying++
			f.order.Progress = h.watcher.Started(f.attempt)
			go func() {
				f.attempt = h.Run(ctx, f.order, f.attempt)
				landed <- f
			}()
		}
		if flying == 0 {
			return err
		}
		for first := true; first || len(landed) > 0; first = false {
			land(<-landed)
			flying--
		}
	}
}

// begin returns the attempt for a run whose turn has come, which may have failed
// already. It returns false for a run that needs none, or whose file is not there.
func (h *Home) begin(ctx context.Context, board *schedule.Board, r *schedule.Run) (flight, bool) {
	if r.Job.Kind == project.Barrier {
		board.Finish(r, schedule.Done)
		return flight{}, false
	}
	order, _, err := h.order(ctx, board, r)
	if errors.Is(err, errNoFile) {
		board.Finish(r, schedule.Waiting)
		return flight{}, false
	}
	r.Attempts++
	f := flight{r, order, order.Begin(r.Attempts)}
	if a := &f.attempt; err != nil {
		a.Outcome, a.Ended, a.Message, a.Log = repository.Failed, time.Now(), err.Error(), ""
	}
	return f, true
}
