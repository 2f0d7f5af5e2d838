package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
)

// Rerun is a rerun that has been planned, and found possible, but has written nothing.
type Rerun struct {
	Steps    []Step   `json:"steps"`
	Cautions []string `json:"cautions"` // why it must be confirmed, if it must

	home      *Home
	selection Selection
	only      bool
	board     *schedule.Board
	plan      schedule.Plan
}

// Step is what a rerun does to one run.
type Step struct {
	Job    string        `json:"job"`
	Date   calendar.Date `json:"date"`
	Action string        `json:"action"` // redo or stale
	Detail string        `json:"detail,omitempty"`
}

// PlanRerun works out all that must be redone with the selected runs, and makes
// sure that every file and undo record that it needs is there.
func (h *Home) PlanRerun(ctx context.Context, s Selection, only bool) (*Rerun, error) {
	jobs, err := h.selected(s)
	if err != nil {
		return nil, err
	}
	board, err := h.board(ctx, 0)
	if err != nil {
		return nil, err
	}
	if jobs, err = h.withSharers(board, jobs, s); err != nil {
		return nil, err
	}
	plan, err := board.Plan(schedule.Rerun{Jobs: jobs, From: s.From, Through: s.Through, Only: only})
	if err != nil {
		return nil, UsageError{fmt.Errorf("%w; nothing was changed", err)}
	}
	rerun := &Rerun{Cautions: append([]string{}, plan.Cautions...), home: h, selection: s, only: only, board: board, plan: plan}
	replaying := map[*project.Job]bool{}
	for _, r := range plan.Redo {
		detail, err := h.vet(ctx, board, r, replaying[r.Job])
		if err != nil {
			return nil, fmt.Errorf("%w; nothing was changed", err)
		}
		replaying[r.Job] = r.Redo == schedule.Replay
		rerun.Steps = append(rerun.Steps, Step{r.Job.Name, r.Date, "redo", detail})
	}
	for _, r := range plan.Stale {
		rerun.Steps = append(rerun.Steps, Step{Job: r.Job.Name, Date: r.Date, Action: "stale"})
	}
	return rerun, nil
}

// withSharers adds the jobs that must load a corrected file because a selected one does.
func (h *Home) withSharers(board *schedule.Board, jobs []*project.Job, s Selection) ([]*project.Job, error) {
	for _, job := range jobs {
		for date := s.From; job.Kind == project.Load && date <= s.Through; date++ {
			table := board.Table(job, date)
			if len(table.SharedFile) == 0 {
				continue
			}
			received, err := h.Received(table.File, date)
			if err != nil {
				return nil, err
			}
			for _, other := range table.SharedFile {
				if r := board.Run(other, date); len(received) > 0 && r != nil && r.Ran() && !slices.Contains(jobs, other) {
					jobs = append(jobs, other)
				}
			}
		}
	}
	return jobs, nil
}

// vet makes sure that a run can be redone, and says how it will be.
func (h *Home) vet(ctx context.Context, board *schedule.Board, r *schedule.Run, rewound bool) (string, error) {
	order, accepted, err := h.order(ctx, board, r)
	if errors.Is(err, errNoFile) {
		err = fmt.Errorf("%s %w", r, err)
	}
	if err != nil || order.Table == nil {
		return "", err
	}
	if err := h.VetArchive(order.Input, accepted); err != nil {
		return "", err
	}
	var details []string
	if files := order.Input.Received; len(files) > 0 {
		details = append(details, "from the new "+strings.Join(files, ", "))
	} else if !order.Input.Empty() {
		details = append(details, "from the archive")
	}
	if rewound {
		return strings.Join(details, ", "), nil
	}
	if r.Redo == schedule.Replay {
		details = append(details, "after rewinding "+order.Table.Name.String())
	} else if order.Table.Rule.Patchable() {
		details = append(details, "in place")
	}
	session, err := h.Databases.Prepared(ctx, h.Connections[r.Job.Connection])
	if err != nil {
		return "", err
	}
	defer session.Close()
	return strings.Join(details, ", "), pipeline.Vet(ctx, session, h.Load(order))
}

// Do stores the plan and carries it out. If that is cut short, any later run finishes it.
func (r *Rerun) Do(ctx context.Context, reason string) (Summary, error) {
	h, s := r.home, r.selection
	if err := h.save(r.board.Changes(), action(reason, "rerun %v from %s through %s, only %t", s.Patterns, s.From, s.Through, r.only)); err != nil {
		return Summary{}, err
	}
	trial, err := r.tryFile(ctx)
	if err != nil || len(trial.Open) > 0 {
		return trial, err
	}
	board, err := h.board(context.WithoutCancel(ctx), s.From)
	if err != nil {
		return Summary{}, err
	}
	board.AskRedo()
	r.askWaiting(board)
	summary, err := h.finish(ctx, board)
	if err != nil {
		return summary, err
	}
	summary.Done += trial.Done
	stale, err := h.statuses(context.WithoutCancel(ctx), r.board, slices.DeleteFunc(slices.Clone(r.plan.Stale), func(r *schedule.Run) bool {
		return r.State != schedule.Stale // the others are being redone, and are in the summary
	}))
	summary.Open = append(summary.Open, stale...)
	return summary, err
}

// tryFile loads a named file before anything else is touched. If it is bad, the
// plan is dropped, so that it does not hold up the batch.
func (r *Rerun) tryFile(ctx context.Context) (Summary, error) {
	at := slices.IndexFunc(r.plan.Redo, func(run *schedule.Run) bool {
		_, waits := r.board.Why(run.Job, run.Date)
		return run.Named && run.Job.Kind == project.Load && !waits
	})
	if at < 0 {
		return Summary{}, nil
	}
	run := r.board.Ask(r.plan.Redo[at].Job, r.plan.Redo[at].Date)
	summary, err := r.home.finish(ctx, r.board)
	if err != nil || run.State != schedule.Failed {
		return summary, err
	}
	for i := range r.plan.Before.Runs {
		if before := &r.plan.Before.Runs[i]; before.Job == run.Job && before.Date == run.Date {
			if before.Attempts = run.Attempts; !before.State.Settled() {
				before.State = schedule.Failed
			}
		}
	}
	r.home.watcher.Note("the rerun was dropped; every table and run is as it was")
	return summary, r.home.save(r.plan.Before, repository.Change{})
}

// askWaiting asks for the dependants that were asked for on the rerun's dates,
// where a named run had been keeping them waiting.
func (r *Rerun) askWaiting(board *schedule.Board) {
	var blocking []*project.Job
	for _, before := range r.plan.Before.Runs {
		if !r.only && before.Redo == "" && !before.State.Settled() {
			blocking = append(blocking, before.Job)
		}
	}
	for job := range reach(blocking, false, true) {
		for _, run := range board.Runs(job) {
			if run.State == schedule.Waiting && run.Date >= r.selection.From && run.Date <= r.selection.Through {
				board.Ask(job, run.Date)
			}
		}
	}
}
