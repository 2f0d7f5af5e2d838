// Package quality holds what a date's rows go through before they are committed:
// dedupe, fixes and checks. Each is written once, as SQL that any engine can run.
package quality

import (
	"cmp"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// Rules is all that a table job says of quality, in the order in which it is applied.
type Rules struct {
	Dedupe *Dedupe
	Fixes  []Fix
	Checks []Check
}

// Action is what becomes of a row that a rule finds.
type Action string

// The actions. A check has one of the first three.
const (
	Stop    Action = "stop"   // nothing is loaded
	Reject  Action = "reject" // the row is set aside
	Warn    Action = "warn"   // the row is loaded
	Change  Action = "fix"
	Discard Action = "drop"
)

// Drops reports whether rows may be left out.
func (r Rules) Drops() bool {
	return r.Dedupe != nil || slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Action == Reject })
}

// Unique reports whether the rules let no two rows through that agree on the key.
func (r Rules) Unique(key []string) bool {
	within := func(columns []string) bool {
		return len(columns) > 0 && !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(key, name) })
	}
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Kind == Unique && c.Action != Warn && within(c.Columns) })
}

// Without returns the rules but for the fixes and checks that name an absent column. A key that has others stays.
func (r Rules) Without(absent func(column string) bool) Rules {
	r.Fixes = slices.DeleteFunc(slices.Clone(r.Fixes), func(f Fix) bool { return slices.ContainsFunc(f.Columns, absent) })
	r.Checks = slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool {
		others := slices.DeleteFunc(slices.Clone(c.Columns), absent)
		return len(others) < len(c.Columns) && (c.Kind != Unique || len(others) == 0)
	})
	return r
}

// Queries returns the users' SQL in the rules, for the tables that it names.
func (r Rules) Queries() (all []string) {
	r.Bind(func(sql string) string {
		all = append(all, sql)
		return sql
	}, nil)
	return all
}

// Bind returns the rules with each piece of the users' SQL passed through bind,
// and with the value of the parameter in place of each bound that names one.
func (r Rules) Bind(bind func(string) string, params map[string]schema.Value) Rules {
	r.Fixes, r.Checks = slices.Clone(r.Fixes), slices.Clone(r.Checks)
	var pieces []*string
	for i := range r.Fixes {
		pieces = append(pieces, &r.Fixes[i].Lookup.Query, &r.Fixes[i].Else)
	}
	for i := range r.Checks {
		c := &r.Checks[i]
		pieces = append(pieces, &c.Lookup.Query, &c.SQL)
		for _, bound := range []*schema.Value{&c.Min, &c.Max} {
			if name, ok := strings.CutPrefix(bound.Text, ":"); ok {
				*bound = cmp.Or(params[name], *bound)
			}
		}
	}
	for _, sql := range pieces {
		if *sql != "" {
			*sql = bind(*sql)
		}
	}
	return r
}

// Columns returns the columns that the rules name.
func (r Rules) Columns() (names []string) {
	if r.Dedupe != nil {
		names = slices.Clone(r.Dedupe.Key)
	}
	for _, f := range r.Fixes {
		names = slices.Concat(names, f.Columns, f.Lookup.Among)
	}
	for _, c := range r.Checks {
		names = slices.Concat(names, c.Columns, c.Lookup.Among)
	}
	return names
}
