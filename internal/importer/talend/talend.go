// Package talend turns the control tables that drive exported Talend jobs into
// dayend's jobs. Each master becomes a system, with a barrier that ends it.
package talend

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"dayend/internal/importer"
)

// Options says where to find what the tables do not hold.
type Options struct {
	Home    string
	Scripts string // the folder of exported jobs, from the home
	Params  string // a file of parameters, or ""
}

// A master runs the masters below it one after another, and then its own branches side by side.
type master struct {
	id                int
	code, description string
	system            string
	parent            *master
	children          []*master
	subJobs           []subJob
}

type subJob struct {
	id                        int
	code, description, branch string
	enabled                   bool
}

type conversion struct {
	*importer.Site
	Options
	tables *importer.Tables

	masters  []*master
	byCode   map[string]*master // in upper case
	names    importer.Names     // of systems, jobs and variables
	params   map[string][]param // by the code, in upper case, that states them; "" is above every master
	exported map[string]string  // paths, by file name in lower case

	variables map[[2]string]string // that hold secrets, by owner and name
}

var (
	cycle    = importer.Kind{ID: "cycle", Urgent: true, Meaning: "These masters were below themselves, and now stand alone."}
	noScript = importer.Kind{ID: "no-script", Urgent: true, Meaning: "These exported jobs were not found. Put them there, or name their folder with --scripts."}
	secret   = importer.Kind{ID: "secret", Urgent: true, Meaning: "These parameters were not copied. Set the variables in dayend's environment."}

	disabled   = importer.Kind{ID: "disabled", Meaning: "RESULT is not 0 for these. They are disabled, and their branches go on without them."}
	everywhere = importer.Kind{ID: "everywhere", Meaning: "These differ for every job."}
)

// Convert reads the control tables. Only UNI_ETL_INFO has a fixed name: those of
// masters and of parameters are known by their columns.
func Convert(tables *importer.Tables, o Options) (*importer.Site, error) {
	c := &conversion{Site: &importer.Site{Origin: "talend", Notes: tables.Notes()}, Options: o, tables: tables,
		byCode: map[string]*master{}, names: importer.Names{}, params: map[string][]param{}, variables: map[[2]string]string{}}
	c.readMasters()
	c.readSubJobs()
	c.readParamTable()
	if err := cmp.Or(tables.Finish(), c.readParamFile(), c.findScripts()); err != nil {
		return nil, err
	}
	c.noteUnusedParams()
	for _, m := range c.masters {
		if m.parent == nil {
			c.define(m, importer.Yesterday(m.end()))
		}
	}
	c.Notes.Add(everywhere, "failures", "a failure holds up its own branch and all after the master, but the other branches finish")
	c.Notes.Add(everywhere, "starts", "the tables have no times: use dayend run --date, or give a master's first jobs an at")
	return c.Site, nil
}

// end returns the name of the barrier that is done when all of the master is.
func (m *master) end() string { return m.system + ".done" }

func (c *conversion) master(code string) *master {
	key := strings.ToUpper(code)
	if c.byCode[key] == nil {
		m := &master{code: code, system: c.names.Take(strings.TrimSuffix(importer.JobName(cmp.Or(code, "talend"), ""), "."))}
		c.names.Take(m.end())
		c.byCode[key], c.masters = m, append(c.masters, m)
	}
	return c.byCode[key]
}

func id(row importer.Row) int { return row.Number("ETL_ID", math.MinInt, math.MaxInt, 0) }

func (c *conversion) readMasters() {
	rows := c.tables.Read(importer.Layout{Table: cmp.Or(c.tables.Find("ETL_CODE", "ETL_CODE_P", "NODE_TYPE"), "of masters, with NODE_TYPE"),
		Keys: "ETL_ID ETL_CODE ETL_CODE_P", Columns: "ETL_COMMENT"})
	parents := map[*master]importer.Row{}
	for _, row := range rows {
		if c.byCode[strings.ToUpper(row.Text("ETL_CODE"))] != nil {
			c.Notes.Add(importer.Repeated, row.Place(), "master %q", row.Text("ETL_CODE"))
			continue
		}
		m := c.master(row.Text("ETL_CODE"))
		m.id, m.description, parents[m] = id(row), row.Text("ETL_COMMENT"), row
	}
	slices.SortStableFunc(c.masters, func(a, b *master) int { return cmp.Compare(a.id, b.id) })
	for _, m := range c.masters {
		code := parents[m].Text("ETL_CODE_P")
		switch parent := c.byCode[strings.ToUpper(code)]; {
		case code == "" || parent == nil && (code == "0" || code == "-1"): // the ways to write a root
		case parent == nil:
			c.Notes.Add(importer.Dangling, parents[m].Place(), "there is no master %q, so %s stands alone", code, m.code)
		case slices.Contains(parent.lineage(), m):
			c.Notes.Add(cycle, m.system, "")
		default:
			m.parent, parent.children = parent, append(parent.children, m)
		}
	}
}

// lineage returns the master and those above it, nearest first.
func (m *master) lineage() (all []*master) {
	for ; m != nil; m = m.parent {
		all = append(all, m)
	}
	return all
}

func (c *conversion) readSubJobs() {
	for _, row := range c.tables.Read(importer.Layout{Table: "UNI_ETL_INFO", Required: true, Keys: "ETL_ID ETL_CODE M_TYPE RESULT",
		Columns: "ETL_NAME ETL_CODE_P TAB_CODE_SRC TAB_CODE_DEST"}) {
		if row.Text("ETL_CODE") == "" {
			c.Notes.Add(importer.Dangling, row.Place(), "it has no ETL_CODE")
			continue
		}
		spoiled := false
		row.Spoils = &spoiled
		s := subJob{id: id(row), code: row.Text("ETL_CODE"), description: row.Text("ETL_NAME"), branch: strings.ToUpper(row.Text("ETL_CODE_P"))}
		s.enabled = row.Number("RESULT", math.MinInt, math.MaxInt, 1) == 0 && !spoiled
		if from, to := row.Text("TAB_CODE_SRC"), row.Text("TAB_CODE_DEST"); to != "" {
			s.description = strings.TrimSpace(s.description + " (" + strings.TrimSpace(from+" -> "+to) + ")")
		}
		m := c.master(row.Text("M_TYPE"))
		m.subJobs = append(m.subJobs, s)
	}
}

// define adds the jobs of a master and of those below it. Its first ones wait
// for start, an item of after: a job's name, or the whole tree's previous date.
func (c *conversion) define(m *master, start any) {
	for _, child := range m.children {
		c.define(child, start)
		start = child.end()
	}
	slices.SortStableFunc(m.subJobs, func(a, b subJob) int { return cmp.Compare(a.id, b.id) })
	var branches []string
	var ends importer.List // the last job so far of each branch
	for _, s := range m.subJobs {
		job := &importer.Job{Name: c.names.Take(importer.JobName(m.system, s.code)), Description: s.description, Every: daily, Disabled: !s.enabled}
		job.Run, c.Jobs = c.command(m, s), append(c.Jobs, job)
		if !s.enabled {
			c.Notes.Add(disabled, job.Name, "")
			continue
		}
		if !slices.Contains(branches, s.branch) {
			branches, ends = append(branches, s.branch), append(ends, start)
		}
		i := slices.Index(branches, s.branch)
		follow(job, ends[i])
		ends[i] = job.Name
	}
	barrier := &importer.Job{Name: m.end(), Description: m.description, Every: daily, After: ends}
	if ends == nil && (m.parent != nil || m.children != nil) {
		follow(barrier, start)
	}
	c.Jobs = append(c.Jobs, barrier)
}

var daily = importer.List{"day"}

func follow(job *importer.Job, item any) {
	_, sameDate := item.(string)
	job.After, job.AsOf = importer.List{item}, !sameDate
}
