package batch

import (
	"fmt"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/schedule"
)

// checkTimes raises the files that are missing, and the deadlines that are missed or will be.
func (h *Home) checkTimes() {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.now()
	forecast := h.board.Forecast(func(job *project.Job, date calendar.Date) float64 {
		start := now
		if f := h.flights[job.Name]; f != nil && f.attempt.Date == date {
			return f.attempt.Started.Sub(now).Seconds()
		}
		if r := h.board.Run(job, date); job.At != nil && (r == nil || !r.Cued) && job.At.On(date, h.Timezone).After(now) {
			start = job.At.On(date, h.Timezone)
		}
		if job.Window != nil {
			start = job.Window.Opens(start)
		}
		return start.Sub(now).Seconds()
	})
	for _, job := range h.watched {
		if date, by := h.expected(job, job.FileBy); date != 0 && now.After(by) {
			if r := h.runOrDue(job, date); r.State == schedule.Waiting && r.Attempts == 0 && !r.Cued && !h.delivered(r) {
				h.raise(event{kind: project.Missing, job: job, date: date, key: r.String(), text: fmt.Sprintf("at %s it still waits for %s", h.clock(by), h.awaited(r))})
			}
		}
		if date, by := h.expected(job, job.Deadline); date != 0 && now.After(by) {
			h.raiseLate(job, date, "missed", "is late", "it was to be done by "+h.clock(by))
		} else if date != 0 && by.Sub(now) < 48*time.Hour {
			if end := now.Add(time.Duration(forecast(job, date) * float64(time.Second))); end.After(by) {
				h.raiseLate(job, date, "at risk", "will be late", fmt.Sprintf("it is to be done by %s, but past durations point to %s", h.clock(by), h.clock(end)))
			}
		}
	}
}

// expected returns the date that a job has yet to do, and a moment on it. For a
// job that has no dates yet, that is the first whose moment came under this serve.
func (h *Home) expected(job *project.Job, m *calendar.Moment) (calendar.Date, time.Time) {
	if m == nil {
		return 0, time.Time{}
	}
	date := h.board.Pending(job)
	if date == 0 && job.Every.Regular() && len(h.board.Runs(job)) == 0 {
		date = job.Every.Next(m.Latest(h.since.In(h.Timezone)) + 1)
	}
	if date == 0 || date == calendar.Never {
		return 0, time.Time{}
	}
	return date, m.On(date, h.Timezone)
}

// raiseLate names the root of the delay, of which a recipient hears once, however many jobs it makes late.
func (h *Home) raiseLate(job *project.Job, date calendar.Date, degree, headline, text string) {
	key := fmt.Sprint(degree, " ", job.Name, " ", date)
	if h.raised[string(project.Late)+" "+key] {
		return
	}
	root := h.runOrDue(h.board.Root(job, date))
	if statuses, err := h.statuses(h.life, []*schedule.Run{root}); err == nil {
		text += fmt.Sprintf(". %s is %s", root, root.State)
		if statuses[0].Detail != "" {
			text += ": " + statuses[0].Detail
		}
	}
	h.raise(event{kind: project.Late, job: job, date: date, key: key, cause: degree + " " + root.String(), text: text,
		subject: fmt.Sprintf("%s %s: %s", job.Name, date, headline), advice: fmt.Sprintf("dayend why %s --date %s", job.Name, date)})
}

// checkCalendars raises a calendar that is about to run out.
func (h *Home) checkCalendars() {
	soon := h.today() + 30
	for _, job := range h.Jobs {
		if c := job.Every.Calendar(); c != nil && !job.Disabled && !c.Covers(soon) {
			h.raise(event{kind: project.Trouble, key: fmt.Sprint("calendar ", c.Name, " ", h.today().MonthStart()),
				text: fmt.Sprintf("the calendar %s lists no date in %d; add that year's to %s", c.Name, soon.Time().Year(), project.SettingsFile)})
		}
	}
}
