package batch

import (
	"context"
	"fmt"

	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/sqltext"
	"dayend/internal/task"
)

// orderExtract has a live source's date redone from the rows that it last accepted, unless it is to be read again.
func (h *Home) orderExtract(ctx context.Context, o task.Order, r *schedule.Run) (_ task.Order, accepted repository.Attempt, _ error) {
	if !r.Ran() || r.Named {
		return o, accepted, nil
	}
	attempts, err := h.attempts(ctx, r.Job, r.Date)
	for _, a := range attempts {
		if a.Outcome == repository.Done && a.ID > accepted.ID {
			accepted = a
		}
	}
	if o.Input.Archived = accepted.Files; err == nil && !task.Extracted(accepted) {
		err = fmt.Errorf("no rows of %s are archived, and %s has only today's. If its query picks out its own date, mark it repeatable", r, r.Job.Source())
	}
	return o, accepted, err
}

// querySource runs an operator's query on a connection that is only a source.
func querySource(settings project.Settings, c project.Connection, query string, run func(Querier, string) error) error {
	if !c.Queries(query) {
		return Usagef("%s is %s, which dayend only reads; give one query", c.Name, c.Engine)
	}
	db, err := task.Foreign(settings, c)
	if err != nil {
		return err
	}
	return run(db, sqltext.BindQuery(c.Engine, query, nil))
}
