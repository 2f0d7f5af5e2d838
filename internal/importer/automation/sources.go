package automation

import (
	"strings"

	"dayend/internal/importer"
)

// A source is a name that control files for a job may have.
type source struct {
	Name   string
	Head   string // "" if it is the job's name
	fileBy string // "" if nobody is alerted
	offset int
}

func (c *conversion) readSources() {
	taken := importer.Names{}
	c.each(importer.Layout{Table: "ETL_Job_Source", Keys: "Source", Columns: "Conv_File_Head Alert BeforeHour BeforeMin OffsetDay", Ignored: "LastCount"},
		func(j *job, row importer.Row) {
			s := source{Name: row.Text("Source"), Head: row.Text("Conv_File_Head")}
			if s.Head == j.upperName() {
				s.Head = ""
			}
			if row.Flag("Alert", false) {
				s.fileBy, s.offset = moment(row, "BeforeHour", "BeforeMin")
			}
			const unfit, fit = "/ \t\x00", "part of a file's name, with no / or space"
			switch name := strings.ToLower(s.Name); {
			case name == "" || strings.ContainsAny(name, unfit):
				row.Refuse("Source", fit)
			case strings.ContainsAny(s.Head, unfit):
				row.Refuse("Conv_File_Head", fit)
			case taken[name]:
				c.Notes.Add(importer.Repeated, row.Place(), "source %s, which %s does not get", s.Name, j.Name)
			default:
				j.sources, taken[name] = append(j.sources, s), true
			}
		})
}

// upperName returns the job's name without its system, as folders and control files have it.
func (j *job) upperName() string {
	_, name, _ := strings.Cut(j.Name, ".")
	return strings.ToUpper(name)
}

// getsFiles reports whether there is a sign that a sender uses the job's sources.
// Sites give a source to nearly every job, also to those that only streams start.
func (j *job) getsFiles() bool {
	for _, s := range j.sources {
		if j.hadFiles || s.fileBy != "" {
			return true
		}
	}
	return false
}

// awaitSources makes the job wait for a sender.
func (c *conversion) awaitSources(j *job) {
	for _, s := range j.sources {
		if s.Head == "" {
			j.Source = append(j.Source, s.Name)
		} else {
			j.Source = append(j.Source, s)
		}
		if j.FileBy == "" {
			j.FileBy, j.lag = s.fileBy, s.offset
		}
	}
	if len(j.sources) > 1 {
		c.Notes.Add(severalSources, j.Name, "")
	}
}

// dropSources notes what is lost where a job does not wait for a sender.
func (c *conversion) dropSources(j *job) {
	for _, s := range j.sources {
		if s.Head != "" {
			c.Notes.Add(sourceDropped, j.Name, "source %s; its scripts are given %s in place of the head %s", s.Name, j.upperName(), s.Head)
		} else if !strings.EqualFold(s.Name, j.upperName()) {
			c.Notes.Add(sourceDropped, j.Name, "source %s", s.Name)
		}
	}
}
