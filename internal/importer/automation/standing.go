package automation

import (
	"cmp"
	"slices"
	"strings"

	"dayend/internal/batch"
	"dayend/internal/calendar"
	"dayend/internal/importer"
)

// status is Last_JobStatus in lower case.
type status string

const (
	ready   status = "ready"
	pending status = "pending"
	running status = "running"
	done    status = "done"
	failed  status = "failed"
)

func readStatus(row importer.Row) status {
	switch s := status(strings.ToLower(row.Text("Last_JobStatus"))); s {
	case "":
		return ready
	case ready, pending, running, done, failed:
		return s
	}
	row.Refuse("Last_JobStatus", "Ready, Pending, Running, Done or Failed")
	return failed
}

// unfinished reports whether the job's last date is still to be done.
func (j *job) unfinished() bool { return j.lastDate != 0 && j.status != done && j.status != ready }

// doneThrough returns the date up to which the job has nothing left to do.
func (j *job) doneThrough() calendar.Date {
	if j.unfinished() {
		return j.lastDate - 1
	}
	return j.lastDate
}

// stand finds a job's last done date and its next due one. Either may be 0.
func (c *conversion) stand(j *job) {
	if j.lastDate == 0 {
		c.begin(j)
		return
	}
	j.done, j.next = j.lastDate, c.period.seek(&j.due, j.doneThrough()+1, 1)
	if j.unfinished() {
		j.done = c.period.seek(&j.due, j.doneThrough(), -1)
	}
	if j.lastDate < c.period.first && !j.due.none() {
		j.done = j.doneThrough()
	}
}

// begin gives a job that has never run the first date that its triggers have yet to bring.
func (c *conversion) begin(j *job) {
	var brought calendar.Date
	for _, e := range j.upstream {
		if e.starts() {
			brought = max(brought, e.up.doneThrough())
		}
	}
	if brought = cmp.Or(brought, c.front); brought != 0 && !j.Disabled {
		j.next = c.period.seek(&j.due, brought+1, 1)
	}
}

// farAhead is how many days into the future a last date must be, to have been
// set by an operator so that the job's dependants need not wait.
const farAhead = 31

// front returns the latest date that a site has reached, or 0. Dates after today
// count only at a site that runs in the future, as one for tests may.
func front(dates []calendar.Date, today calendar.Date) (latest calendar.Date) {
	dates = slices.DeleteFunc(slices.Sorted(slices.Values(dates)), func(d calendar.Date) bool { return d == 0 })
	for _, d := range dates {
		if median := dates[(len(dates)-1)/2]; d <= today || median > today && d <= median+farAhead {
			latest = d
		}
	}
	return latest
}

// patience is how many days a job may be behind the site and be expected to catch up.
const patience = 7

// abandoned reports, and notes, whether a job broke off long ago. It was waiting
// for an operator, and would otherwise now run all the dates since.
func (c *conversion) abandoned(j *job) bool {
	if !j.unfinished() || j.status == pending || j.lastDate >= c.front-patience {
		return false
	}
	c.Notes.Add(abandoned, j.Name, "%s on %s", j.status, j.lastDate)
	return true
}

// whyStalled returns why, of itself, a job may never run its next date, or "".
func (c *conversion) whyStalled(j *job) string {
	missedNight := j.next != 0 && j.next < c.front
	switch {
	case j.Disabled:
		return "it is disabled"
	case j.due.none():
		return "it runs only by hand"
	case j.Once:
		return "it holds itself after each success"
	case j.noScript:
		return "it has no scripts"
	case j.Source != nil && j.lastDate == 0 && c.front != 0:
		return "its source has never sent a file"
	case missedNight && j.status == failed:
		return "it failed on an earlier night"
	case missedNight && j.Source != nil:
		return "its source is late"
	case missedNight && j.next < c.front-patience:
		return "it is far behind"
	case j.lag > 1:
		return "it starts days after its business date"
	case j.Source != nil && j.next != 0 && c.period.seek(&j.due, j.next+1, 1) >= j.next+patience:
		return "its files are weekly or rarer, and may come days after their date"
	}
	return ""
}

func (c *conversion) carryOver(j *job) {
	s := batch.Standing{Job: j.Name, Done: j.done, Session: j.session}
	if j.done == 0 {
		s.Next = j.next
	}
	if s.Done != 0 || s.Next != 0 || s.Session != 0 {
		c.Standings = append(c.Standings, s)
	}
	switch {
	case j.Disabled || j.due.none():
		return
	case j.lastDate == 0:
		c.Notes.Add(neverRan, j.Name, "%s", j.next)
	case j.unfinished():
		c.Notes.Add(unfinished, j.Name, "%s on %s", j.status, j.lastDate)
	case j.status == ready:
		c.Notes.Add(reset, j.Name, "%s", j.lastDate)
	}
	if j.next != 0 && j.next < c.front {
		c.Notes.Add(behind, j.Name, "its next date is %s, and the site is at %s", j.next, c.front)
	}
}
