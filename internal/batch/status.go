package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/task"
)

// Status is where one run stands.
type Status struct {
	Job      string         `json:"job"`
	Date     calendar.Date  `json:"date"`
	State    schedule.State `json:"state"`
	Attempts int            `json:"attempts"`
	Detail   string         `json:"detail,omitempty"` // what it did, why it failed, or what it waits for

	// Of the last attempt, if that is what the state rests on.
	Started time.Time     `json:"started,omitzero"`
	Seconds float64       `json:"seconds,omitempty"`
	Counts  ledger.Counts `json:"counts,omitzero"`

	Blocker *schedule.Wait `json:"-"` // the other run that it waits for
}

// Summary is how a request ended.
type Summary struct {
	Done    int      `json:"done"`
	Skipped int      `json:"skipped"`
	Before  int      `json:"settled_before"` // were done or skipped already
	Open    []Status `json:"open"`           // failed, waiting or stale
}

// Count returns the number of open runs in a state.
func (s Summary) Count(state schedule.State) (n int) {
	for _, status := range s.Open {
		if status.State == state {
			n++
		}
	}
	return n
}

func (h *Home) summarize(ctx context.Context, board *schedule.Board, runs []*schedule.Run) (summary Summary, err error) {
	var open []*schedule.Run
	for _, r := range runs {
		switch r.State {
		case schedule.Done:
			summary.Done++
		case schedule.Skipped:
			summary.Skipped++
		default:
			open = append(open, r)
		}
	}
	summary.Open, err = h.statuses(ctx, board, open)
	return summary, err
}

// Status returns the selected runs. With no dates, it returns those of the
// latest date, and all that are failed, waiting or stale.
func (h *Home) Status(ctx context.Context, s Selection) ([]Status, error) {
	jobs, err := h.selected(s)
	if err != nil {
		return nil, err
	}
	store, err := h.store(ctx)
	if err != nil {
		return nil, err
	}
	from, undated := s.From, s.From == 0
	if undated {
		unfinished, err := store.Unfinished(ctx)
		if err != nil {
			return nil, err
		}
		if s.From, err = store.Latest(ctx); err != nil {
			return nil, err
		}
		if from, s.Through = s.From, s.From; len(unfinished) > 0 {
			from = unfinished[0].Date
		}
	}
	board, err := h.board(ctx, from)
	if err != nil {
		return nil, err
	}
	var runs []*schedule.Run
	for _, job := range jobs {
		for _, r := range board.Runs(job) {
			if r.Date >= s.From && r.Date <= s.Through || undated && r.State != schedule.Done && r.State != schedule.Skipped {
				runs = append(runs, r)
			}
		}
		for date := s.From; date != 0 && date <= s.Through; date++ {
			if board.Run(job, date) == nil && board.Due(job, date) {
				runs = append(runs, &schedule.Run{Job: job, Date: date, State: schedule.Waiting})
			}
		}
	}
	slices.SortFunc(runs, schedule.Compare)
	return h.statuses(ctx, board, runs)
}

// Why follows what a job waits for, from its run on a date to the root. With no
// date, it starts from the job's earliest that is not done.
func (h *Home) Why(ctx context.Context, job *project.Job, date calendar.Date) ([]Status, error) {
	board, err := h.board(ctx, 0)
	if err != nil {
		return nil, err
	}
	if runs := board.Runs(job); date == 0 {
		if at := slices.IndexFunc(runs, func(r *schedule.Run) bool { return r.State == schedule.Stale }); at >= 0 {
			date = runs[at].Date
		} else if date = board.Pending(job); date == 0 {
			return nil, Usagef("%s has no date that is due; name one with --date", job.Name)
		}
	}
	if board.Run(job, date) == nil && !board.Due(job, date) {
		return nil, Usagef("%s is not due on %s: it runs every %s", job.Name, date, job.Every)
	}
	var chain []Status
	for !slices.ContainsFunc(chain, func(s Status) bool { return s.Job == job.Name && s.Date == date }) {
		r := board.Run(job, date)
		if r == nil {
			r = &schedule.Run{Job: job, Date: date, State: schedule.Waiting}
		}
		status, err := h.status(ctx, board, r)
		if chain = append(chain, status); err != nil || status.Blocker == nil {
			return chain, err
		}
		job, date = status.Blocker.Job, status.Blocker.Date
	}
	return chain, nil
}

func (h *Home) statuses(ctx context.Context, board *schedule.Board, runs []*schedule.Run) (all []Status, err error) {
	all = make([]Status, len(runs))
	for i, r := range runs {
		if all[i], err = h.status(ctx, board, r); err != nil {
			return nil, err
		}
	}
	return all, nil
}

var skipDetails = map[schedule.Skip]string{
	schedule.SkipOwn:       "by an operator",
	schedule.SkipCarry:     "by an operator; its dependants read the state before",
	schedule.SkipInherited: "because an upstream was",
}

func (h *Home) status(ctx context.Context, board *schedule.Board, r *schedule.Run) (Status, error) {
	s := Status{Job: r.Job.Name, Date: r.Date, State: r.State, Attempts: r.Attempts}
	rerun := fmt.Sprintf("dayend rerun %s --date %s", r.Job.Name, r.Date)
	switch r.State {
	case schedule.Skipped:
		s.Detail = skipDetails[r.Skip]
		return s, nil
	case schedule.Stale:
		if s.Detail = "its inputs have changed since. To redo it: " + rerun; r.Job.Table == nil {
			s.Detail += "; to accept it as it is, skip it"
		}
		if up := board.StaleUpstream(r); up != nil {
			s.Detail, s.Blocker = "because "+up.String()+" is", &schedule.Wait{Job: up.Job, Date: up.Date}
		}
		return s, nil
	case schedule.Waiting:
		wait, waits := board.Why(r.Job, r.Date)
		if waits && wait.Reason == schedule.UpstreamPast {
			s.Detail = fmt.Sprintf("%s. To take that back for it: %s", wait, rerun)
		} else if waits {
			s.Detail, s.Blocker = wait.String(), &wait
		} else if _, _, err := h.order(ctx, board, r); errors.Is(err, errNoFile) {
			s.Detail = err.Error()
		} else {
			s.Detail = fmt.Sprintf("is ready: dayend run %s --date %s", r.Job.Name, r.Date)
		}
		return s, nil
	}
	attempts, err := h.repository.Attempts(ctx, r.Job.Name, r.Date)
	for _, a := range slices.Backward(attempts) {
		if r.State == schedule.Done && a.Outcome != repository.Done {
			continue // a rerun that was dropped
		}
		s.Started, s.Counts, s.Detail = a.Started.In(h.Timezone), a.Counts, task.Report(a)
		if a.Outcome != repository.Running {
			s.Seconds = a.Ended.Sub(a.Started).Round(time.Millisecond).Seconds()
		}
		break
	}
	return s, err
}

// Attempts returns a job's attempts at a date, or at the date that it last tried.
func (h *Home) Attempts(ctx context.Context, job *project.Job, date calendar.Date) ([]repository.Attempt, error) {
	store, err := h.store(ctx)
	if err == nil && date == 0 {
		date, err = store.LastTried(ctx, job.Name)
	}
	if err != nil {
		return nil, err
	}
	return store.Attempts(ctx, job.Name, date)
}
