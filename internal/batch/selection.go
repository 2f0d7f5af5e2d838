package batch

import (
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/project"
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
	if !s.Upstream && !s.Downstream {
		return named, nil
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

// neighbours returns the names of the jobs, and of those next to them, through barriers too.
func neighbours(jobs map[*project.Job]bool) map[string]bool {
	names := map[string]bool{}
	for _, upward := range []bool{true, false} {
		seen := map[*project.Job]bool{}
		var visit func(*project.Job)
		visit = func(job *project.Job) {
			if names[job.Name] = true; seen[job] || !jobs[job] && job.Kind != project.Barrier {
				return
			}
			seen[job] = true
			for i := 0; upward && i < len(job.Upstream); i++ {
				visit(job.Upstream[i].Up)
			}
			for i := 0; !upward && i < len(job.Downstream); i++ {
				visit(job.Downstream[i].Down)
			}
		}
		for job := range jobs {
			visit(job)
		}
	}
	return names
}
