package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
)

// Plan is what a rerun will do.
type Plan struct {
	Steps    []Step   `json:"steps"`
	Cautions []string `json:"cautions"` // why it must be confirmed, if it must
}

// Step is what a rerun does to one run.
type Step struct {
	Job    string        `json:"job"`
	Date   calendar.Date `json:"date"`
	Action string        `json:"action"` // redo or stale
	Detail string        `json:"detail,omitempty"`
}

// rerun plans all that must be redone with the selected runs, stores the plan and
// carries it out. If that is cut short, any later run finishes it. It calls
// release once the board is no longer its own.
func (h *Home) rerun(ctx context.Context, req Request, w Watcher, release func()) (shown Plan, _ Summary, _ error) {
	if req.From == 0 {
		return shown, Summary{}, Usagef("name a business date")
	}
	begun := false
	var cautions []string
	if req.HasFixed {
		undo, caution, err := h.mend(ctx, req)
		if err != nil {
			return shown, Summary{}, err
		}
		cautions = caution
		defer func() {
			if !begun || ctx.Err() == nil && h.life.Err() == nil && !req.NoWait { // loaded or refused; an unfinished rerun still needs them
				undo()
			}
		}()
	}
	resume := sync.OnceFunc(func() {
		h.pause(nil)
		h.trial = unit{}
		release()
	})
	defer resume()
	board, plan, shown, err := h.prepare(ctx, req, w)
	switch shown.Cautions = append(shown.Cautions, cautions...); {
	case err != nil || req.DryRun:
		return shown, Summary{}, err
	case len(shown.Cautions) > 0 && !req.Yes:
		return shown, Summary{}, Usagef("%s. Nothing was changed; give --yes to go ahead, or --dry-run to see the plan", strings.Join(shown.Cautions, "; "))
	}
	if err := h.replace(board, repository.Change{Actions: h.record(req)}); err != nil {
		return shown, Summary{}, err
	}
	begun = true
	waiting := h.keptWaiting(req, plan)
	f, end := h.follow(slices.Concat(plan.Redo, plan.Stale, waiting), w)
	defer end()
	if summary, dropped, err := h.tryFile(ctx, plan, w); dropped || err != nil {
		return shown, summary, err
	}
	for _, u := range f.units {
		if r := h.run(u); r != nil && !r.State.Settled() && (r.Redo != "" || !h.serving) {
			h.board.Ask(r.Job, r.Date)
		}
	}
	if resume(); req.NoWait {
		return shown, Summary{}, nil
	}
	if err := h.awaitRest(ctx, f.units); err != nil {
		return shown, Summary{}, err
	}
	summary, err := h.summarize(ctx, f.units)
	return shown, summary, err
}

// pause keeps some jobs from starting, and lets go of those that were paused before.
func (h *Home) pause(jobs map[string]bool) {
	before := h.paused
	h.paused = jobs
	for name := range before {
		if job, ok := h.Lookup(name); ok && !jobs[name] {
			h.board.Wake(job)
		}
	}
	signal(h.wake)
}

// prepare returns a plan for which every file and undo record is there. What is
// running beside the plan's jobs would spoil it, so it waits for that, and
// leaves them paused. It has written nothing.
func (h *Home) prepare(ctx context.Context, req Request, w Watcher) (board *schedule.Board, plan schedule.Plan, shown Plan, err error) {
	var vetted []unit
	for {
		if board, plan, err = h.plan(ctx, req); err != nil {
			return nil, plan, shown, err
		}
		touched, units := map[*project.Job]bool{}, []unit{}
		for _, r := range slices.Concat(plan.Redo, plan.Stale) {
			touched[r.Job], units = true, append(units, unitOf(r))
		}
		if !req.DryRun {
			h.pause(neighbours(touched))
		}
		if name := h.flyingPaused(); name != "" {
			w.Note("waiting for " + name + ", which is running beside what is to be redone")
			if err := h.awaitPaused(ctx); err != nil {
				return nil, plan, shown, err
			}
			vetted = nil
			continue
		}
		if slices.Equal(units, vetted) {
			return board, plan, shown, nil
		}
		commits := h.commits
		if shown, err = h.vet(ctx, board, plan); err != nil {
			return nil, plan, shown, fmt.Errorf("%w; nothing was changed", err)
		}
		if err := h.commit(); err != nil || req.DryRun || h.commits == commits {
			return board, plan, shown, err
		}
		vetted = units
	}
}

// awaitPaused waits for the paused jobs to end. Others may edit the board meanwhile:
// it can take hours, and those very jobs may call dayend skip.
func (h *Home) awaitPaused(ctx context.Context) error {
	h.editing.Unlock()
	err := h.await(ctx, func() bool { return h.flyingPaused() == "" })
	h.mu.Unlock()
	h.editing.Lock()
	h.mu.Lock()
	return cmp.Or(err, h.life.Err())
}

func (h *Home) flyingPaused() string {
	for name := range h.flights {
		if h.paused[name] {
			return name
		}
	}
	return ""
}

// plan plans on a board of its own, which reaches as far back as the plan does.
func (h *Home) plan(ctx context.Context, req Request) (*schedule.Board, schedule.Plan, error) {
	jobs, err := h.selected(req.Selection)
	if err != nil {
		return nil, schedule.Plan{}, err
	}
	for from := req.From; ; {
		board, err := h.load(ctx, from)
		if err == nil {
			jobs, err = h.withSharers(board, jobs, req.Selection)
		}
		if err != nil {
			return nil, schedule.Plan{}, err
		}
		switch plan, err := board.Plan(schedule.Rerun{Jobs: jobs, From: req.From, Through: req.Through, Only: req.Only, Stale: req.Stale}); {
		case len(plan.Redo) > 0 && plan.Redo[0].Date < from:
			from = plan.Redo[0].Date
		case err != nil:
			return nil, plan, UsageError{fmt.Errorf("%w; nothing was changed", err)}
		default:
			return board, plan, nil
		}
	}
}

// withSharers adds the jobs that must load a corrected file because a selected one does.
func (h *Home) withSharers(board *schedule.Board, jobs []*project.Job, s Selection) ([]*project.Job, error) {
	for _, job := range jobs {
		for date := s.From; job.Kind == project.Load && date <= s.Through; date++ {
			table := board.Table(job, date)
			if len(table.SharedFile) == 0 {
				continue
			}
			received, err := h.received(job, table, date)
			if err != nil {
				return nil, err
			}
			for _, other := range table.SharedFile {
				if r := board.Run(other, date); !received.Empty() && r != nil && r.Ran() && !slices.Contains(jobs, other) {
					jobs = append(jobs, other)
				}
			}
		}
	}
	return jobs, nil
}

// tryFile loads a named file before anything else is touched. If it is bad, the
// plan is dropped, so that it does not hold up the batch.
func (h *Home) tryFile(ctx context.Context, plan schedule.Plan, w Watcher) (_ Summary, dropped bool, _ error) {
	at := slices.IndexFunc(plan.Redo, func(r *schedule.Run) bool {
		_, waits := h.board.Why(r.Job, r.Date)
		return r.Named && r.Job.Kind == project.Load && !waits
	})
	if at < 0 {
		return Summary{}, false, nil
	}
	h.trial = unitOf(h.board.Ask(plan.Redo[at].Job, plan.Redo[at].Date))
	delete(h.paused, h.trial.job)
	if err := h.awaitRest(context.WithoutCancel(ctx), []unit{h.trial}); err != nil || h.run(h.trial).State != schedule.Failed {
		return Summary{}, false, err
	}
	summary, err := h.summarize(ctx, []unit{h.trial})
	if err != nil {
		return summary, true, err
	}
	for i := range plan.Before.Runs {
		if before := &plan.Before.Runs[i]; unitOf(before) == h.trial {
			if before.Attempts = h.run(h.trial).Attempts; !before.State.Settled() {
				before.State = schedule.Failed
			}
		}
	}
	w.Note("the rerun was dropped; every table and run is as it was")
	h.unsaved = with(h.unsaved, plan.Before)
	return summary, true, h.refresh(context.WithoutCancel(ctx), calendar.Never)
}

// keptWaiting returns the dependants on the rerun's dates that a named run had been keeping waiting.
func (h *Home) keptWaiting(req Request, plan schedule.Plan) (runs []*schedule.Run) {
	var blocking []*project.Job
	for _, before := range plan.Before.Runs {
		if !req.Only && before.Redo == "" && !before.State.Settled() {
			blocking = append(blocking, before.Job)
		}
	}
	for job := range reach(blocking, false, true) {
		for _, r := range h.board.Runs(job) {
			if r.State == schedule.Waiting && r.Date >= req.From && r.Date <= req.Through && !job.Disabled {
				runs = append(runs, r)
			}
		}
	}
	return runs
}
