package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Kind is one way in which the home will differ from what it was imported from.
type Kind struct {
	ID      string `json:"kind"`
	Urgent  bool   `json:"urgent"`  // someone should decide before the first night
	Meaning string `json:"meaning"` // what differs, and what to do about it
}

// Note is one place that differs.
type Note struct {
	Subject string `json:"subject"` // a job, a table or a file
	Detail  string `json:"detail,omitempty"`
}

// Notes is the places that differ, by kind.
type Notes map[Kind][]Note

// Add notes a place.
func (n Notes) Add(kind Kind, subject, format string, args ...any) {
	n[kind] = append(n[kind], Note{subject, fmt.Sprintf(format, args...)})
}

// The kinds that any import may meet.
var (
	Unreadable = Kind{"unreadable", true, "These values could not be read. A job that depends on one is disabled: correct it and import again."}
	Dangling   = Kind{"dangling", true, "These rows name something that is not defined, and were left out."}
	Repeated   = Kind{"repeated", true, "These are defined more than once. The first definition counts."}

	keptFile    = Kind{"kept-file", true, "These files were edited, and stay as they are. --force replaces them."}
	keptSetting = Kind{"kept-setting", false, "dayend.yaml states these otherwise, and its word stands."}
	absent      = Kind{"absent", false, "These tables and columns were looked for and not found. If they exist, export them too."}
	leftOver    = Kind{"left-over", false, "These tables and columns were not imported."}
)

// Report is what an import did, or would do.
type Report struct {
	Origin      string       `json:"origin"`
	DryRun      bool         `json:"dry_run"`
	Jobs        int          `json:"jobs"`
	Dates       int          `json:"dates"` // jobs that have a date to carry over
	Written     []string     `json:"written"`
	Removed     []string     `json:"removed"`
	Differences []Difference `json:"differences"`
}

// Difference is all the places of one kind.
type Difference struct {
	Kind
	Notes []Note `json:"notes"`
}

// sorted returns the urgent kinds first, and each note once.
func (n Notes) sorted() []Difference {
	var urgent []Difference
	others := []Difference{}
	for _, kind := range slices.SortedFunc(maps.Keys(n), func(a, b Kind) int { return cmp.Compare(a.ID, b.ID) }) {
		slices.SortFunc(n[kind], func(a, b Note) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Detail, b.Detail)) })
		if d := (Difference{kind, slices.Compact(n[kind])}); kind.Urgent {
			urgent = append(urgent, d)
		} else {
			others = append(others, d)
		}
	}
	return slices.Insert(others, 0, urgent...)
}

// Path returns where in the home the whole report is saved.
func (r *Report) Path() string { return folder + r.Origin + ".txt" }

// Summary returns the report with the first few places of each kind.
func (r *Report) Summary() string {
	if r.DryRun {
		return r.text(10) + "Nothing was written. --json lists every place.\n"
	}
	return r.text(10) + "The whole report is in " + r.Path() + ".\n"
}

// text lists up to most places of each kind, or all if most is 0.
func (r *Report) text(most int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %d with a date to carry over; %s to write, %d to remove.\n\n",
		english.Plural(r.Jobs, "job", ""), r.Dates, english.Plural(len(r.Written), "file", ""), len(r.Removed))
	for _, d := range r.Differences {
		mark := ""
		if d.Urgent {
			mark = "! "
		}
		fmt.Fprintf(&b, "%s%s (%d): %s\n", mark, d.ID, len(d.Notes), d.Meaning)
		for i, note := range d.Notes {
			if i == most && most > 0 {
				fmt.Fprintf(&b, "    and %d more\n", len(d.Notes)-most)
				break
			}
			fmt.Fprintf(&b, "    %s\n", strings.TrimSuffix(note.Subject+": "+note.Detail, ": "))
		}
		b.WriteString("\n")
	}
	return b.String()
}
