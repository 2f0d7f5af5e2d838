package profile

import (
	"fmt"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// Check is a check that every row passes.
type Check struct {
	Kind, Argument string // the argument is YAML
	Warn           bool   // tomorrow's rows may well differ, so it should not stop a load
}

// How much evidence a check needs.
const (
	enoughRows   = 20
	rowsPerValue = 10 // in a list of values
	mostValues   = 12
)

func proposeChecks(findings []finding, rows int64) (checks []Check) {
	var filled []string
	keyed := false
	for i, f := range findings {
		// In a few rows many columns are unique by chance, so it takes the name or the place of a key too.
		key := f.unique && f.Nulls == 0 && rows > 1 &&
			(!keyed && (keyName.MatchString(f.Name) || i == 0 && rows >= enoughRows) || rows >= 1000 && keyName.MatchString(f.Name))
		if key {
			checks, keyed = append(checks, Check{"unique", List([]string{f.Name}), f.Estimated}), true
		}
		if key || f.Nulls == 0 && rows >= enoughRows {
			filled = append(filled, f.Name)
		}
	}
	if filled != nil {
		checks = append(checks, Check{"not_null", List(filled), false})
	}
	for _, f := range findings {
		add := func(kind, argument string) {
			checks = append(checks, Check{kind, fmt.Sprintf("{%s: %s}", Quote(f.Name), argument), true})
		}
		switch values := rows - f.Nulls; {
		case values < enoughRows || f.Garbled != nil:
		case f.closedList(values) != nil:
			add("in", List(f.closedList(values)))
		case f.pattern != "":
			add("pattern", "'"+f.pattern+"'")
		case schema.Type{Kind: f.kind}.IsNumber() && !f.negative && !keyName.MatchString(f.Name):
			add("range", "{min: 0}")
		}
	}
	return checks
}

// closedList returns the values of a column that has a few short ones, none seen only once.
func (f finding) closedList(rows int64) (values []string) {
	n := len(f.all)
	if n < 2 || n > mostValues || rows < int64(n*rowsPerValue) || f.all[n-1].Rows == 1 || f.Longest > longestCode {
		return nil
	}
	for _, c := range f.all {
		values = append(values, c.Value)
	}
	slices.Sort(values)
	return values
}

// List returns items as a YAML list.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
