// Package automation turns the repository of Teradata ETL Automation into jobs,
// settings and the dates that the jobs stand at.
package automation

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/importer"
)

// A job is a row of ETL_Job with what other tables say of it.
type job struct {
	importer.Job
	server   string
	jobType  string
	autoOff  bool
	spoiled  bool // one of its values could not be read
	noScript bool

	byCalendar, timed bool // CheckCalendar and TimeTrigger

	status   status
	lastDate calendar.Date // the date that status is of
	session  int

	sources  []source
	hadFiles bool // its last run was given data files
	timer    *timer
	lag      int  // how many days after a business date its timer or its files are due
	allowed  days // by its frequency and its data calendar

	upstream, downstream []*edge

	due        days // when it really runs; none if only by hand
	done, next calendar.Date
	stall      string // why it may never run its next date, if so
	flow       flow
}

// The job types that change more than the timer.
const (
	virtual  = "V"
	onDemand = "9"
)

// A conversion is one repository on its way to a Site.
type conversion struct {
	*importer.Site
	tables *importer.Tables
	home   string

	jobs   []*job // by name; upstream first once they are ordered
	byKey  map[string]*job
	front  calendar.Date // the latest date that the site has reached
	period period
}

// Convert reads a repository. It looks in home for the jobs' scripts.
func Convert(tables *importer.Tables, home string, today calendar.Date) (*importer.Site, error) {
	c := &conversion{Site: &importer.Site{Origin: "automation", Notes: tables.Notes()}, tables: tables, home: home, byKey: map[string]*job{}}
	c.readJobs(today)
	c.readSystems()
	c.readCalendars()
	c.readTimers()
	c.readWindows()
	c.readSources()
	c.readSteps()
	c.readEdges()
	c.readGroups()
	c.readNotifications()
	if err := tables.Finish(); err != nil {
		return nil, err
	}
	c.findScripts()
	c.decide(c.order())
	for _, j := range c.jobs {
		c.define(j)
	}
	for _, habit := range habits {
		c.Notes.Add(everywhere, habit[0], "%s", habit[1])
	}
	return c.Site, nil
}

const jobKeys = "ETL_System ETL_Job "

func key(system, name string) string { return strings.ToUpper(system + "." + name) }

func (c *conversion) readJobs(today calendar.Date) {
	rows := c.tables.Read(importer.Layout{Table: "ETL_Job", Required: true, Keys: jobKeys, Dates: "Last_TXDate",
		Columns: "ETL_Server Description Frequency JobType Enable Last_JobStatus Last_FileCnt AutoOff CheckCalendar JobSessionID " +
			"TimeTrigger Job_Priority CheckLastStatus",
		Ignored: "Last_StartTime Last_EndTime Last_CubeStatus RunningScript ExpectedRecord"})
	var dates []calendar.Date
	taken := importer.Names{} // a job with a good name keeps it
	for _, row := range rows {
		dates = append(dates, row.Date("Last_TXDate"))
		taken[strings.ToLower(key(row.Text("ETL_System"), row.Text("ETL_Job")))] = true
	}
	c.front = front(dates, today)
	c.period = newPeriod(cmp.Or(c.front, today))
	for _, row := range rows {
		system, name := row.Text("ETL_System"), row.Text("ETL_Job")
		switch k := key(system, name); {
		case system == "" || name == "":
			c.Notes.Add(importer.Dangling, row.Place(), "it has no system or no job")
		case c.byKey[k] != nil:
			c.Notes.Add(importer.Repeated, row.Place(), "job %q", k)
		default:
			j := c.readJob(row, importer.JobName(system, name))
			if j.Name != strings.ToLower(k) {
				j.Name = taken.Take(j.Name)
				c.Notes.Add(renamed, j.Name, "was %q", k)
			}
			if j.lastDate > max(c.front, today)+farAhead {
				c.Notes.Add(parked, j.Name, "%s", j.lastDate)
				j.lastDate, j.allowed = 0, days{}
			}
			c.jobs, c.byKey[k] = append(c.jobs, j), j
		}
	}
	slices.SortFunc(c.jobs, func(a, b *job) int { return strings.Compare(a.Name, b.Name) })
}

func (c *conversion) readJob(row importer.Row, name string) *job {
	j := &job{server: row.Text("ETL_Server"), jobType: strings.ToUpper(row.Text("JobType"))}
	j.Name, j.Description = name, row.Text("Description")
	j.Priority = row.Number("Job_Priority", math.MinInt32, math.MaxInt32, 0)
	j.session = row.Number("JobSessionID", 0, math.MaxInt32, 0)
	j.hadFiles = row.Number("Last_FileCnt", 0, math.MaxInt32, 0) > 0
	if !row.Flag("CheckLastStatus", true) {
		c.Notes.Add(pastFailure, j.Name, "")
	}
	row.Spoils = &j.spoiled
	j.Disabled, j.autoOff = !row.Flag("Enable", true), row.Flag("AutoOff", false)
	j.byCalendar, j.timed = row.Flag("CheckCalendar", false), row.Flag("TimeTrigger", true)
	j.status, j.lastDate = readStatus(row), row.Date("Last_TXDate")
	j.allowed = c.frequency(row)
	return j
}

// each calls read for the rows of a table about jobs, but not for those whose
// job is not defined. A value that cannot be read spoils the job.
func (c *conversion) each(layout importer.Layout, read func(*job, importer.Row)) {
	layout.Keys = jobKeys + layout.Keys
	for _, row := range c.tables.Read(layout) {
		if j := c.named(row, "ETL_System", "ETL_Job"); j != nil {
			row.Spoils = &j.spoiled
			read(j, row)
		}
	}
}

// named returns the job that two columns name, or notes that there is none.
func (c *conversion) named(row importer.Row, system, name string) *job {
	k := key(row.Text(system), row.Text(name))
	if c.byKey[k] == nil {
		c.Notes.Add(importer.Dangling, row.Place(), "there is no job %q", k)
	}
	return c.byKey[k]
}

func (c *conversion) has(path ...string) bool {
	_, err := os.Stat(filepath.Join(c.home, filepath.Join(path...)))
	return err == nil
}

func (c *conversion) set(key, name string, value any) {
	c.Settings = append(c.Settings, importer.Setting{Key: key, Name: name, Value: value})
}

// define completes a job's definition from what has been decided.
func (c *conversion) define(j *job) {
	switch {
	case j.jobType != virtual && j.Scripts == nil:
		j.Scripts = true
	case j.jobType == virtual && j.Source != nil:
		j.Run = "true" // a barrier takes no control file
	}
	slices.SortFunc(j.upstream, func(a, b *edge) int { return strings.Compare(a.up.Name, b.up.Name) })
	for _, e := range j.upstream {
		if e.kinds == yesterday {
			j.After, j.AsOf = append(j.After, importer.Yesterday(e.up.Name)), true
		} else {
			j.After = append(j.After, e.up.Name)
		}
	}
	if j.stall != "" && j.After != nil {
		j.AsOf, j.Comment = true, "as_of keeps it from holding up its upstreams: "+j.stall+"."
	}
	if !c.followsManual(j) {
		j.Every = c.every(j)
	}
	c.noteWaits(j)
	c.carryOver(j)
	c.Jobs = append(c.Jobs, &j.Job)
}
