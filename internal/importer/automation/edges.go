package automation

import (
	"slices"
	"strings"

	"dayend/internal/importer"
)

// An edge is all the reasons why one job follows another on one date.
type edge struct {
	up, down *job
	kinds    kind
}

type kind uint8

const (
	stream    kind = 1 << iota // up starts down
	gate                       // down waits for up: a dependency or a related job
	child                      // down heads a group, and starts when up and its other children are done
	yesterday                  // down waits for up's previous date; such an edge has no other kind
)

func (e *edge) starts() bool { return e.kinds&(stream|child) != 0 }

func (c *conversion) join(up, down *job, k kind) {
	if up == nil || down == nil || up == down && k == yesterday { // a job always follows its own previous date
		return
	}
	for _, e := range down.upstream {
		if e.up == up && (e.kinds == yesterday) == (k == yesterday) {
			e.kinds |= k
			return
		}
	}
	e := &edge{up, down, k}
	down.upstream, up.downstream = append(down.upstream, e), append(up.downstream, e)
}

func (e *edge) cut() {
	same := func(other *edge) bool { return other == e }
	e.down.upstream, e.up.downstream = slices.DeleteFunc(e.down.upstream, same), slices.DeleteFunc(e.up.downstream, same)
}

func (c *conversion) readEdges() {
	c.each(importer.Layout{Table: "ETL_Job_Dependency", Keys: "Dependency_System Dependency_Job", Columns: "Enable", Ignored: "Description"},
		func(j *job, row importer.Row) {
			if row.Flag("Enable", true) {
				c.join(c.named(row, "Dependency_System", "Dependency_Job"), j, gate)
			}
		})
	c.each(importer.Layout{Table: "ETL_Job_Stream", Keys: "Stream_System Stream_Job", Columns: "Enable", Ignored: "Description"},
		func(j *job, row importer.Row) {
			if row.Flag("Enable", true) {
				c.join(j, c.named(row, "Stream_System", "Stream_Job"), stream)
			}
		})
	c.each(importer.Layout{Table: "ETL_RelatedJob", Keys: "RelatedSystem RelatedJob", Columns: "CheckMode", Ignored: "Description"},
		func(j *job, row importer.Row) {
			if up := c.named(row, "RelatedSystem", "RelatedJob"); up != nil {
				c.join(up, j, []kind{gate, yesterday}[row.Number("CheckMode", 0, 1, 0)])
				c.Notes.Add(related, j.Name, "%s", up.Name)
			}
		})
}

func (c *conversion) readGroups() {
	type group struct {
		head   *job
		autoOn bool
	}
	groups := map[string]group{}
	c.each(importer.Layout{Table: "ETL_Job_Group", Keys: "GroupName", Columns: "AutoOnChild", Ignored: "Description"}, func(j *job, row importer.Row) {
		if name := strings.ToUpper(row.Text("GroupName")); groups[name].head != nil {
			c.Notes.Add(importer.Repeated, row.Place(), "group %q", name)
		} else {
			groups[name] = group{j, row.Flag("AutoOnChild", false)}
		}
	})
	turnedOn := map[*job]bool{}
	c.each(importer.Layout{Table: "ETL_Job_GroupChild", Keys: "GroupName", Columns: "Enable TurnOnFlag", Ignored: "Description CheckFlag TxDate"},
		func(j *job, row importer.Row) {
			g := groups[strings.ToUpper(row.Text("GroupName"))]
			if g.head == nil {
				c.Notes.Add(importer.Dangling, row.Place(), "there is no group %q", row.Text("GroupName"))
			}
			if g.head == nil || !row.Flag("Enable", true) {
				return
			}
			c.join(j, g.head, child)
			if !j.autoOff || !g.autoOn || !row.Flag("TurnOnFlag", true) {
				return
			}
			// It turns itself off after each date, and the head turns it on again.
			turnedOn[j] = true
			c.join(g.head, j, yesterday)
			if j.Disabled && j.status == done && j.lastDate > g.head.doneThrough() {
				j.Disabled = false
				c.Notes.Add(betweenDates, j.Name, "%s has yet to do %s", g.head.Name, j.lastDate)
			}
		})
	for _, j := range c.jobs {
		j.Once = j.autoOff && !turnedOn[j]
	}
}

// order returns the jobs upstream first, and cuts each cycle that is in the way.
func (c *conversion) order() []*job {
	var sorted []*job
	waiting := map[*job]int{} // for how many upstreams on the same date
	release := func(j *job) {
		if waiting[j]--; waiting[j] == 0 {
			sorted = append(sorted, j)
		}
	}
	for _, j := range c.jobs {
		waiting[j] = 1
		for _, e := range j.upstream {
			if e.kinds != yesterday {
				waiting[j]++
			}
		}
		release(j)
	}
	left := c.jobs
	for i := range c.jobs {
		for i == len(sorted) {
			left = left[slices.IndexFunc(left, func(j *job) bool { return waiting[j] > 0 }):]
			release(c.cutCycle(left[0], waiting).down)
		}
		for _, e := range sorted[i].downstream {
			if e.kinds != yesterday {
				release(e.down)
			}
		}
	}
	return sorted
}

// cutCycle walks upstream among the jobs that still wait, which must end in a
// loop. It cuts and returns the edge there that matters least.
func (c *conversion) cutCycle(j *job, waiting map[*job]int) *edge {
	var walk []*edge
	reached := map[*job]int{} // at which step, from 1
	for reached[j] == 0 {
		e := j.upstream[slices.IndexFunc(j.upstream, func(e *edge) bool { return e.kinds != yesterday && waiting[e.up] > 0 })]
		walk = append(walk, e)
		reached[j], j = len(walk), e.up
	}
	loop := walk[reached[j]-1:]
	weakest := slices.MinFunc(loop, func(a, b *edge) int { return a.weight() - b.weight() })
	weakest.cut()
	c.Notes.Add(cycle, weakest.down.Name, "no longer follows %s, in a loop of %d", weakest.up.Name, len(loop))
	return weakest
}

// weight is low for an edge that only starts a job which something else starts too.
func (e *edge) weight() (weight int) {
	if e.kinds != stream {
		weight += 2
	}
	if j := e.down; j.timer == nil && !j.getsFiles() && !slices.ContainsFunc(j.upstream, func(other *edge) bool { return other != e && other.starts() }) {
		weight++
	}
	return weight
}
