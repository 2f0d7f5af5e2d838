package batch

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// Period is the dates that a look at quality takes in.
type Period struct {
	From, Through calendar.Date // Through is 0 for the latest with results
	Days          int           // in place of From; with neither, it is each job's last date
}

// Quality returns how the rules of some jobs went, by date and job. A name is
// a pattern of jobs, or a table; with none, it is all. If each is not nil, it
// is called for the rows that the rules found.
func (h *Home) Quality(ctx context.Context, names []string, period Period, each func(ledger.Finding) error) ([]ledger.Result, error) {
	jobs, err := h.maintainers(names)
	if err != nil {
		return nil, UsageError{err}
	}
	sessions, last := map[string]warehouse.Session{}, map[string]calendar.Date{}
	for _, job := range jobs {
		if settings := h.Connections[job.Connection]; sessions[job.Connection] == nil && !task.Absent(settings) {
			session, err := h.Databases.Prepared(ctx, settings)
			if err != nil {
				return nil, err
			}
			defer session.Close()
			dates, err := ledger.LastChecked(ctx, session, cmp.Or(period.Through, calendar.On(9999, 12, 31)))
			if err != nil {
				return nil, err
			}
			maps.DeleteFunc(dates, func(name string, _ calendar.Date) bool {
				return jobs[name] == nil || jobs[name].Connection != job.Connection
			})
			maps.Copy(last, dates)
			sessions[job.Connection] = session
		}
	}
	if len(last) == 0 {
		return nil, nil
	}
	dates := slices.Sorted(maps.Values(last))
	from, through := cmp.Or(period.From, dates[0]), cmp.Or(period.Through, dates[len(dates)-1])
	if period.Days > 0 {
		from = through - calendar.Date(period.Days-1)
	}
	var results []ledger.Result
	for _, connection := range slices.Sorted(maps.Keys(sessions)) {
		var attempts []string
		err := ledger.Results(ctx, sessions[connection], from, through, func(r ledger.Result) {
			if job := jobs[r.Job]; job != nil && job.Connection == connection && (period.From != 0 || period.Days > 0 || r.Date == last[r.Job]) {
				if results = append(results, r); r.Failed > 0 {
					attempts = append(attempts, r.Attempt)
				}
			}
		})
		if err == nil && each != nil && len(attempts) > 0 {
			err = ledger.Findings(ctx, sessions[connection], slices.Compact(attempts), each)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(results, func(a, b ledger.Result) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Job, b.Job)) })
	return results, nil
}

// maintainers returns, by name, the table jobs that are named, or that maintain a named table.
func (h *Home) maintainers(names []string) (map[string]*project.Job, error) {
	var all []*project.Job
	if len(names) == 0 {
		all = h.Jobs
	}
	for _, name := range names {
		jobs, unknown := h.Match(name)
		if table, err := schema.ParseTable(name); err == nil {
			for connection := range h.Connections {
				jobs = append(jobs, h.Owners(connection, table)...)
			}
		}
		if all = append(all, jobs...); len(jobs) == 0 {
			return nil, unknown
		}
	}
	named := map[string]*project.Job{}
	for _, job := range all {
		if job.Table != nil {
			named[job.Name] = job
		}
	}
	return named, nil
}
