package batch

import (
	"context"
	"fmt"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/schedule"
)

// Selection is some jobs over a span of dates.
type Selection struct {
	Patterns             []string // none means every job
	Upstream, Downstream bool
	From, Through        calendar.Date
}

// MaxDays is the longest span of dates in one request.
const MaxDays = 3660

func (h *Home) selected(s Selection) ([]*project.Job, error) {
	if s.Through < s.From || s.Through-s.From >= MaxDays {
		return nil, Usagef("--through must be on or after --date, and at most %d days later", MaxDays-1)
	}
	named, err := h.Match(s.Patterns...)
	if err != nil {
		return nil, UsageError{err}
	}
	chosen := reach(named, s.Upstream, false)
	for job := range reach(named, false, s.Downstream) {
		chosen[job] = true
	}
	return slices.DeleteFunc(slices.Clone(h.Jobs), func(job *project.Job) bool { return !chosen[job] }), nil
}

// reach returns the jobs with all that are upstream or downstream of them.
func reach(jobs []*project.Job, upstream, downstream bool) map[*project.Job]bool {
	found := map[*project.Job]bool{}
	var visit func(*project.Job)
	visit = func(job *project.Job) {
		if found[job] {
			return
		}
		found[job] = true
		for i := 0; upstream && i < len(job.Upstream); i++ {
			visit(job.Upstream[i].Up)
		}
		for i := 0; downstream && i < len(job.Downstream); i++ {
			visit(job.Downstream[i].Down)
		}
	}
	for _, job := range jobs {
		visit(job)
	}
	return found
}

// RunDue runs what is selected, due and not yet done, and finishes any rerun
// that was cut short. With no dates, it takes those that were asked for before.
func (h *Home) RunDue(ctx context.Context, s Selection) (Summary, error) {
	jobs, err := h.selected(s)
	if err != nil {
		return Summary{}, err
	}
	var board *schedule.Board
	var late []Status
	if s.From == 0 {
		board, err = h.askAgain(ctx, jobs)
	} else if board, err = h.board(ctx, s.From); err == nil {
		late, err = h.ask(board, jobs, s)
	}
	if err != nil {
		return Summary{}, err
	}
	board.AskRedo()
	summary, err := h.finish(ctx, board)
	summary.Open = append(summary.Open, late...)
	return summary, err
}

// finish drives a board and sums up.
func (h *Home) finish(ctx context.Context, board *schedule.Board) (Summary, error) {
	asked := board.Asked()
	open := slices.DeleteFunc(slices.Clone(asked), func(r *schedule.Run) bool { return r.State == schedule.Done || r.State == schedule.Skipped })
	expected := 0
	for _, r := range open {
		if r.Job.Kind != project.Barrier && r.State != schedule.Stale {
			expected++
		}
	}
	h.watcher.Expect(expected)
	if err := h.drive(ctx, board); err != nil {
		return Summary{}, err
	}
	summary, err := h.summarize(context.WithoutCancel(ctx), board, open)
	summary.Before = len(asked) - len(open)
	return summary, err
}

// ask asks for the selected runs. It returns those whose file came too late.
func (h *Home) ask(board *schedule.Board, jobs []*project.Job, s Selection) (late []Status, err error) {
	named := map[*project.Job]bool{}
	for _, name := range s.Patterns {
		if job, err := h.Job(name); err == nil {
			named[job] = true
		}
	}
	if err := h.expectArrivals(board, jobs, s); err != nil {
		return nil, err
	}
	for date := s.From; date <= s.Through; date++ {
		for _, job := range jobs {
			known := board.Run(job, date)
			var files []string
			if job.Kind == project.Load && (!job.Every.Regular() || known != nil && known.State.Settled()) {
				if files, err = h.Received(board.Table(job, date).File, date); err != nil {
					return nil, err
				}
			}
			arrived := job.Every == calendar.Arrival && len(files) > 0
			if !job.Every.Regular() && known == nil && !arrived && (!named[job] || job.Follows || job.Every == calendar.Arrival && job.Kind == project.Load) {
				continue
			}
			rerun := fmt.Sprintf("dayend rerun %s --date %s", job.Name, date)
			switch r := board.Ask(job, date); {
			case r == nil && !job.Every.Regular() && date >= job.Start:
				late = append(late, Status{Job: job.Name, Date: date, State: schedule.Waiting, Detail: "the batch has gone past this date. To fit it in: " + rerun})
			case r == nil && named[job] && s.From == s.Through:
				h.watcher.Note(fmt.Sprintf("%s is not due on %s", job.Name, date))
			case r != nil && r.State.Settled() && len(files) > 0:
				h.watcher.Note(fmt.Sprintf("%s is %s, but %s has come since. To load it: %s", r, r.State, files[0], rerun))
			}
		}
	}
	return late, nil
}

// expectArrivals keeps the jobs from going on without an upstream's file that has come.
func (h *Home) expectArrivals(board *schedule.Board, jobs []*project.Job, s Selection) error {
	upstream := reach(jobs, true, false)
	for _, job := range h.Jobs {
		for date := s.From; upstream[job] && job.Kind == project.Load && job.Every == calendar.Arrival && date <= s.Through; date++ {
			if files, err := h.Received(board.Table(job, date).File, date); err != nil {
				return err
			} else if len(files) > 0 {
				board.Expect(job, date)
			}
		}
	}
	return nil
}

func (h *Home) askAgain(ctx context.Context, jobs []*project.Job) (*schedule.Board, error) {
	unfinished, err := h.repository.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	if len(unfinished) == 0 {
		return nil, Usagef("nothing is unfinished; name a business date with --date")
	}
	board, err := h.board(ctx, unfinished[0].Date)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		for _, r := range board.Runs(job) {
			if r.State != schedule.Done && r.State != schedule.Skipped {
				board.Ask(job, r.Date)
			}
		}
	}
	return board, nil
}

// Skip settles the selected runs without running them, and returns all that were skipped.
func (h *Home) Skip(ctx context.Context, s Selection, carry bool, reason string) ([]Status, error) {
	jobs, err := h.selected(s)
	if err != nil {
		return nil, err
	}
	board, err := h.board(ctx, s.From)
	if err != nil {
		return nil, err
	}
	single := len(jobs) == 1 && s.From == s.Through
	for date := s.From; date <= s.Through; date++ {
		for _, job := range jobs {
			if r := board.Run(job, date); !single && (r == nil && !board.Due(job, date) || r != nil && r.State == schedule.Done) {
				continue
			}
			if err := board.Skip(job, date, carry); err != nil {
				return nil, UsageError{err}
			}
		}
	}
	changes := board.Changes()
	if err := h.save(changes, action(reason, "skip %v from %s through %s, carry %t", s.Patterns, s.From, s.Through, carry)); err != nil {
		return nil, err
	}
	var skipped []*schedule.Run
	for i, r := range changes.Runs {
		if r.State == schedule.Skipped {
			skipped = append(skipped, &changes.Runs[i])
		}
	}
	slices.SortFunc(skipped, schedule.Compare)
	return h.statuses(ctx, board, skipped)
}
