// Package profile describes the values of a file or a table, and proposes the
// columns and checks that they bear out. It reads them once, in bounded memory.
package profile

import (
	"database/sql"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"dayend/internal/schema"
)

// Profile is what was found.
type Profile struct {
	Rows        int64    `json:"rows"`
	Sampled     bool     `json:"-"` // there may be more rows
	Rejected    int64    `json:"rejected"`
	FirstReject string   `json:"first_reject,omitempty"`
	Columns     []Column `json:"columns"`
	Checks      []Check  `json:"-"`
}

// Column is what was found in one column, and what is proposed for it.
type Column struct {
	Name   string `json:"name"`
	Title  string `json:"title,omitempty"`
	Type   string `json:"type"`
	Format string `json:"format,omitempty"`
	Width  int    `json:"width,omitempty"`
	Note   string `json:"note,omitempty"` // why it is text, where that needs saying

	Nulls     int64   `json:"nulls"` // as the proposed type counts them
	Distinct  int64   `json:"distinct"`
	Estimated bool    `json:"distinct_is_estimate"`
	Least     string  `json:"least"` // in the type's order, as it is spelt
	Greatest  string  `json:"greatest"`
	Shortest  int     `json:"shortest"` // characters
	Longest   int     `json:"longest"`
	Commonest []Count `json:"commonest"`

	Garbled []Garbling `json:"garbled,omitempty"`

	declared bool // it came with its type
	stamped  bool // by the table's mode
}

// Bounds on memory, which the columns share.
const (
	hashBudget  = 8 << 20 // values that are remembered to prove that none repeats
	tallyBudget = 1 << 18 // values that are counted
)

// A study gathers a Profile.
type study struct {
	columns []*observer
	stamped []string
	rows    int64
}

// newStudy finds types for the columns that are plain text. The others keep theirs.
func newStudy(columns schema.Columns) *study {
	s := &study{}
	for _, c := range named(columns) {
		s.columns = append(s.columns, newObserver(c, min(1024, tallyBudget/len(columns))))
	}
	return s
}

// add takes some rows, a column at a time. It keeps none of their strings.
func (s *study) add(rows int, value func(column, row int) sql.NullString) {
	keys := 0
	for _, o := range s.columns {
		if !o.distinct.repeats {
			keys++
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range s.columns {
		group.Go(func() error {
			for row := range rows {
				o.add(value(i, row))
			}
			o.types.judge()
			o.distinct.settle(hashBudget / max(keys, 1))
			return nil
		})
	}
	_ = group.Wait() // none fails
	s.rows += int64(rows)
}

func (s *study) profile() *Profile {
	p := &Profile{Rows: s.rows}
	var findings []finding
	for _, o := range s.columns {
		f := o.conclude()
		if f.stamped = slices.Contains(s.stamped, f.Name); !f.stamped {
			findings = append(findings, f)
		}
		p.Columns = append(p.Columns, f.Column)
	}
	p.Checks = proposeChecks(findings, s.rows)
	return p
}

// Garbled returns a line for each kind of garbling in each column.
func (p *Profile) Garbled() (lines []string) {
	for _, c := range p.Columns {
		for _, g := range c.Garbled {
			lines = append(lines, fmt.Sprintf("column %s: %s", c.Name, g))
		}
	}
	return lines
}

// Brief returns the first few types that were found and the checks that would
// stop a load, or "" if the columns came with types.
func (p *Profile) Brief() string {
	const most = 12
	var parts []string
	for _, c := range p.Columns[:min(len(p.Columns), most)] {
		parts = append(parts, strings.TrimSpace(c.Name+" "+c.Type+" "+c.Format))
	}
	if p.Rows == 0 || slices.ContainsFunc(p.Columns, func(c Column) bool { return c.declared }) {
		return ""
	} else if len(p.Columns) > most {
		parts = append(parts, "…")
	}
	parts = []string{strings.Join(parts, ", ")}
	for _, c := range p.Checks {
		if !c.Warn && len(c.Argument) < 100 {
			parts = append(parts, c.Kind+": "+c.Argument)
		}
	}
	return strings.Join(parts, "; ")
}
