// Package apply holds the load modes. Each is written once, as a plan of SQL
// statements that any engine can run, together with the way to undo it.
package apply

import (
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/schema"
)

// Mode is the way a date's rows change a table.
type Mode string

// The modes.
const (
	Full    Mode = "full"    // the table becomes the source
	Append  Mode = "append"  // the source's rows are added under their date
	Upsert  Mode = "upsert"  // rows are replaced or added by key
	Compare Mode = "compare" // rows that are not there yet are added
	History Mode = "history" // each key has versions, valid over spans of dates
)

// Modes lists every mode.
var Modes = []Mode{Full, Append, Upsert, Compare, History}

// Rule is a mode and its settings. The ledger stores it as JSON, so that a date
// is undone by the rule that applied it.
type Rule struct {
	Mode Mode     `json:"mode"`
	Key  []string `json:"key,omitempty"`
	Part []Stamp  `json:"part,omitempty"` // the rows that the job owns, sorted by column

	// Upsert and History.
	DeletedWhen string `json:"deleted_when,omitempty"` // a condition on the source's columns

	// Append.
	DateColumn string `json:"date_column,omitempty"` // the source's own business date; nothing is stamped

	// History.
	Delta   bool         `json:"delta,omitempty"`  // a missing key stays open
	Ignore  []string     `json:"ignore,omitempty"` // a change in these makes no version
	Current schema.Table `json:"current,omitzero"` // also holds the open versions

	Dating Dating `json:"dating"`

	// PurgedBefore is the furthest that this date, or one before it, has purged. A load sets it.
	PurgedBefore calendar.Date `json:"purged_before,omitzero"`
}

// Stamp is a column that dayend fills with one value.
type Stamp struct {
	Column string       `json:"column"`
	Value  schema.Value `json:"value"`
}

// Dating names the date columns that dayend adds, and their special values.
type Dating struct {
	StampColumn string        `json:"stamp_column"` // Append
	StartColumn string        `json:"start_column"` // History, as are the rest
	EndColumn   string        `json:"end_column"`
	OpenEnd     calendar.Date `json:"open_end"`
	FirstStart  calendar.Date `json:"first_start,omitzero"` // where the first load's versions start, if not on its date
}

// DefaultDating is the trade's convention.
var DefaultDating = Dating{StampColumn: "etl_date", StartColumn: "s_date", EndColumn: "e_date", OpenEnd: calendar.On(3000, 12, 31)}

// Snapshot reports whether the source stands for the whole table, so that an
// empty one would wipe it.
func (r Rule) Snapshot() bool { return r.Mode == Full || r.Mode == History && !r.Delta }

// Patchable reports whether a past date can be redone in place, leaving later
// dates as they are.
func (r Rule) Patchable() bool {
	return r.Mode == Append || r.Mode == History && !r.Delta && len(r.Ignore) == 0
}

// Dates returns the date columns that the mode adds to the source's.
func (r Rule) Dates() schema.Columns {
	date := schema.Type{Kind: schema.Date}
	switch {
	case r.Mode == History:
		return schema.Columns{{Name: r.Dating.StartColumn, Type: date}, {Name: r.Dating.EndColumn, Type: date}}
	case r.Mode == Append && r.DateColumn == "":
		return schema.Columns{{Name: r.Dating.StampColumn, Type: date}}
	}
	return nil
}

// CanPatch reports whether r can redo a date in place under a later date that
// was applied by the other rule.
func (r Rule) CanPatch(later Rule) bool {
	return r.Patchable() && later.Patchable() && r.datedLike(later) && slices.Equal(r.Key, later.Key)
}

// Continues reports whether r knows keys and open versions as the earlier rule
// did, and so can build on its rows unexamined.
func (r Rule) Continues(earlier Rule) bool {
	return r.Mode == earlier.Mode && r.Dating.OpenEnd == earlier.Dating.OpenEnd && slices.Equal(r.Key, earlier.Key)
}

func (r Rule) datedLike(other Rule) bool {
	return r.Mode == other.Mode && r.DateColumn == other.DateColumn && r.Dating == other.Dating
}

// Owner names the rows that the rule owns, such as prov=11, or is "" for all.
func (r Rule) Owner() string {
	pairs := make([]string, len(r.Part))
	for i, p := range r.Part {
		pairs[i] = p.Column + "=" + p.Value.Text
	}
	return strings.Join(pairs, ",")
}
