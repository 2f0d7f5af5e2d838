package automation

import (
	"slices"
	"strings"
)

// decide settles what starts each job, on which dates, and whether it will keep up.
//
// ETL Automation runs a job whenever any trigger comes, and lets upstreams run
// away from their readers. dayend runs it once all that it follows is done, and
// makes upstreams wait for their readers. So that no job which ran before now
// waits for ever:
//   - a job is due only on the dates that something would have started it for;
//   - it follows no stream that has dried up, if something livelier starts it;
//   - a job that may never run its next date is stalled, and so is all that
//     follows it. A stalled job is as_of, which holds up no upstream.
func (c *conversion) decide(ordered []*job) {
	for _, j := range ordered {
		j.Disabled = j.Disabled || j.spoiled || c.abandoned(j)
		c.chooseTriggers(j)
		c.stand(j)
		j.stall = c.whyStalled(j)
		for _, e := range j.upstream {
			if e.kinds != yesterday {
				e.passStall()
			}
		}
		j.flow = c.flowOf(j)
	}
	// Stalls also pass back from a group's head to its children, and on from them.
	for queue := slices.Clone(ordered); len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].downstream {
			if e.passStall() {
				queue = append(queue, e.down)
			}
		}
	}
}

// passStall stalls the job that follows a stalled one, and reports whether that
// is new. Nobody waits for a manual job that has not been asked for.
func (e *edge) passStall() bool {
	if e.up.stall == "" || e.up.due.none() || e.down.stall != "" {
		return false
	}
	e.down.stall = "it waits for " + e.up.Name + ", which may not keep up"
	return true
}

// flow is how likely a job is to go on starting others.
type flow uint8

const (
	stopped flow = iota // it will not, unless an operator acts
	quiet               // it has not for long
	flowing
)

func (c *conversion) flowOf(j *job) flow {
	f := flowing
	if j.Disabled || j.Once || j.due.none() {
		return stopped
	} else if j.Source != nil && j.lastDate == 0 && c.front != 0 || j.next != 0 && j.next < c.front-patience {
		f = quiet
	}
	for _, e := range j.upstream {
		if e.kinds != yesterday && !e.up.due.none() {
			f = min(f, e.up.flow)
		}
	}
	return f
}

func (c *conversion) chooseTriggers(j *job) {
	var triggers []*edge
	best, outran := stopped, j.lastDate != 0
	for _, e := range j.upstream {
		if e.starts() {
			triggers = append(triggers, e)
			best, outran = max(best, e.up.flow), outran && j.lastDate > e.up.lastDate+patience
		}
	}
	// A job that has gone on long after its triggers dried up was started by a sender.
	sent := j.getsFiles() || j.sources != nil && j.timer == nil && (triggers == nil || best != flowing && outran)
	if sent && j.timer != nil {
		j.timer = nil
		c.Notes.Add(timerDropped, j.Name, "it gets files, and waits for them")
	}
	var started days
	switch {
	case sent:
		c.awaitSources(j)
		started = c.period.all
	case j.timer != nil && j.jobType != onDemand:
		j.At, j.lag, started = j.timer.at, j.timer.offset, j.timer.dates
	}
	if !sent {
		c.dropSources(j)
	}
	if sent || j.timer != nil {
		best = flowing
	}
	children, headsGroup := c.period.all, false
	for _, e := range triggers {
		switch {
		case e.kinds&child != 0:
			children, headsGroup = children.and(e.up.due), true
		case e.up.flow == best:
			started = started.or(e.up.due)
		case e.kinds == stream:
			e.cut()
			c.Notes.Add(streamDropped, j.Name, "from %s", e.up.Name)
		}
	}
	if headsGroup {
		started = started.or(children)
	}
	if j.jobType != onDemand {
		j.due = started.and(j.allowed)
	}
	c.noteDates(j, started)
}

func (c *conversion) noteDates(j *job, started days) {
	switch {
	case j.Disabled:
	case j.jobType == onDemand:
		c.Notes.Add(neverStarts, j.Name, "it is on demand")
	case started.none() && slices.ContainsFunc(j.upstream, (*edge).starts):
		c.Notes.Add(neverStarts, j.Name, "what starts it has no dates of its own, or none in common")
	case started.none():
		c.Notes.Add(neverStarts, j.Name, "it has no source, timer, stream or group")
	case j.due.none():
		c.Notes.Add(neverStarts, j.Name, "its frequency and calendar allow none of the dates that it is started for")
	case j.due != j.allowed:
		c.Notes.Add(narrowed, j.Name, "")
	}
}

// followsManual reports whether a job ran just when the manual jobs before it
// did. With no every of its own, it still does.
func (c *conversion) followsManual(j *job) bool {
	return j.due.none() && j.allowed == c.period.all && j.jobType != onDemand && slices.ContainsFunc(j.upstream, (*edge).starts) &&
		!slices.ContainsFunc(j.upstream, func(e *edge) bool { return !e.up.due.none() || e.kinds == yesterday })
}

// noteWaits reports where a job waits for more, or less, than it did.
func (c *conversion) noteWaits(j *job) {
	if j.Disabled {
		c.Notes.Add(disabled, j.Name, "")
		return
	}
	if j.Once {
		c.Notes.Add(once, j.Name, "")
	}
	if j.due.none() {
		return
	}
	var starters []string
	if j.Source != nil {
		starters = append(starters, "its source")
	} else if j.At != "" {
		starters = append(starters, "its timer")
	}
	ungated := false
	for _, e := range j.upstream {
		if e.kinds&stream != 0 {
			starters, ungated = append(starters, e.up.Name), ungated || e.kinds == stream || j.Source != nil || j.At != ""
		}
		switch {
		case e.up.due.none():
			c.Notes.Add(afterManual, j.Name, "%s", e.up.Name)
		case e.up.Disabled:
			c.Notes.Add(afterDisabled, j.Name, "%s", e.up.Name)
		case e.kinds&gate != 0 && j.due.and(e.up.due) != j.due:
			c.Notes.Add(afterSlower, j.Name, "%s", e.up.Name)
		}
	}
	if len(starters) > 1 && ungated {
		c.Notes.Add(severalTriggers, j.Name, "%s", strings.Join(starters, ", "))
	}
	if j.Comment != "" {
		c.Notes.Add(stalled, j.Name, "%s", j.stall)
	}
}
