package project

import (
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/schema"
)

var backupKeys = keys{
	{name: "tables", shape: names, doc: "Names or patterns, such as dw.*. Default: every table on the connection."},
	{name: "to", shape: aText, doc: "The folder that gets a set for each date, as YYYYMMDD. Default: BACKUP/JOB."},
	{name: "sets", shape: aSlots, doc: "Remove all but this many of the job's latest sets. Default: remove none."},
}

// BackupSpec is the definition of one backup.
type BackupSpec struct {
	Tables []string // names and patterns; none is all
	To     string   // the folder of its sets
	Sets   int      // that are kept; 0 is all
}

// BackupDir is the folder in a home that holds sets, unless another is named.
const BackupDir = "BACKUP"

// Dir returns the folder of a date's set.
func (b *BackupSpec) Dir(date calendar.Date) string { return filepath.Join(b.To, date.Compact()) }

func (r *jobReader) backup(d *draft, f field) *BackupSpec {
	stated := r.object(f, backupKeys)
	b := &BackupSpec{Tables: r.words(stated.get("tables")), To: filepath.Join(BackupDir, d.Name)}
	for _, pattern := range b.Tables {
		if _, err := path.Match(pattern, ""); err != nil {
			r.fail(stated.get("tables"), "tables: %q is not a name or a pattern such as dw.*", pattern)
		}
	}
	parsed(&r.reader, stated.get("to"), &b.To, func(text string) (string, error) {
		if strings.ContainsAny(text, "{}") {
			return "", fmt.Errorf("%q: name a plain folder; each date's set goes in it as YYYYMMDD", text)
		}
		return text, nil
	})
	b.To = fromHome(r.home, b.To)
	r.number(stated.get("sets"), &b.Sets, 1, math.MaxInt)
	return b
}

// Queries implements Output. A backup has none: see connectBackups.
func (*BackupSpec) Queries() []string { return nil }

func (b *BackupSpec) digest(d digest) { d.add("backup", b.Tables...) }

// TablePattern is a table's name, or a shell pattern. One with no dot is for the default schema, but * is for all.
type TablePattern string

// Matches reports whether a table fits the pattern, in any case.
func (p TablePattern) Matches(t schema.Table, defaultSchema string) bool {
	pattern := strings.ToLower(string(p))
	if !strings.Contains(pattern, ".") && pattern != "*" {
		pattern = defaultSchema + "." + pattern
	}
	fits, _ := path.Match(pattern, strings.ReplaceAll(lower(t).String(), "/", "_"))
	return fits
}

// connectBackups makes each backup wait for the jobs that write its tables, but
// for any that follow it. It copies what is there when it runs, so a rerun
// upstream neither redoes it nor makes it stale.
func (l *linker) connectBackups() {
	for _, d := range l.drafts {
		spec, ok := d.Output.(*BackupSpec)
		if !ok {
			continue
		}
		defaultSchema := l.place(d.Connection, schema.Table{Name: "any"}).table.Schema
		awaited := map[*Job]bool{}
		for _, byTable := range []map[place][]*Job{l.owners, l.writers} {
			for at, jobs := range byTable {
				matches := func(pattern string) bool { return TablePattern(pattern).Matches(at.table, defaultSchema) }
				for _, job := range jobs {
					if at.connection == d.Connection && !job.Disabled && (len(spec.Tables) == 0 || slices.ContainsFunc(spec.Tables, matches)) {
						awaited[job] = true
					}
				}
			}
		}
		for _, e := range d.Upstream {
			e.Reads = false
			delete(awaited, e.Up)
		}
		for _, up := range slices.SortedFunc(maps.Keys(awaited), func(a, b *Job) int { return a.Index - b.Index }) {
			e := &Edge{Up: up, Down: d.Job, AsOf: d.asOf}
			d.Upstream, up.Downstream, l.loose[e] = append(d.Upstream, e), append(up.Downstream, e), true
		}
	}
}
