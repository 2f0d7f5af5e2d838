package project

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/apply"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/sqltext"
)

var tradeNames = map[apply.Mode][]string{
	apply.Full:    {"f1", "w", "1"},
	apply.Append:  {"i", "a", "x", "2"},
	apply.History: {"f3", "m", "拉链", "scd2", "3"},
	apply.Upsert:  {"f2", "d", "5"},
	apply.Compare: {"6"},
}

// ParseMode reads a mode by its own name or by one that the trade uses, such as
// F3, 拉链 or algorithm 3.
func ParseMode(text string) (apply.Mode, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	name = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(name, "algorithm"), "算法"), " _")
	var known []string
	for _, mode := range apply.Modes {
		if name == string(mode) || slices.Contains(tradeNames[mode], name) {
			return mode, nil
		}
		known = append(known, string(mode))
	}
	if name == "4" {
		return "", fmt.Errorf("%q is written as mode: history with current: TABLE", text)
	}
	return "", fmt.Errorf("%q is not a mode%s; write %s", text, schema.DidYouMean(name, known), oneOf(known))
}

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?|B)?$`)

// ParseSize reads a number of bytes, such as 4096, 64KB or 1.5GB. A KB is 1024 bytes.
func ParseSize(text string) (int, error) {
	if m := sizeSyntax.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text))); m != nil {
		n, _ := strconv.ParseFloat(m[1], 64)
		if n *= float64(int64(1) << (10 * strings.Index(" KMGT", m[2]))); n >= 1 && n < 1<<53 {
			return int(n), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size; write one such as 4096, 64KB or 16MB", text)
}

// ownSchema holds the ledger, rejects and undo records.
const ownSchema = "dayend"

// keyErrors gathers mistakes, each under the key to mend.
type keyErrors []error

func (errs *keyErrors) add(key, format string, args ...any) {
	*errs = append(*errs, &flatfile.KeyError{Key: key, Msg: fmt.Sprintf(format, args...)})
}

// CheckTable returns all that is inconsistent in a table's definition, each as
// a *flatfile.KeyError. It does not look at File, nor at the database.
func CheckTable(t *Table) []error {
	var errs keyErrors
	if t.Name.Schema == ownSchema {
		errs.add("table", "the schema %s holds dayend's own records; put %s in another", ownSchema, t.Name.Name)
	}
	errs.checkRule(t)
	seen := map[string]bool{}
	for _, c := range t.Columns {
		if seen[strings.ToLower(c.Name)] {
			errs.add("columns", "%s is declared twice; names match in any case", c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
	}
	switch {
	case t.Extract != nil, t.Teradata != nil:
	case t.Select == "":
		errs = append(errs, t.Layout.Check(t.Columns)...)
	case !sqltext.IsQuery(t.Select):
		errs.add("select", "this must be one query, such as select * from stg.acct; other statements belong in a sql job")
	}
	if len(t.Columns) > 0 {
		errs.checkColumns(t, t.Columns.Names(), "the declared columns")
	} else if names, _ := sqltext.Output(t.Select); names != nil && t.Teradata == nil {
		errs.checkColumns(t, names, "the select")
	}
	return errs
}

func (errs *keyErrors) checkRule(t *Table) {
	rule := t.Rule
	keyed := []apply.Mode{apply.Upsert, apply.History}
	for _, setting := range []struct {
		key    string
		stated bool
		modes  []apply.Mode
	}{
		{"key", len(rule.Key) > 0, keyed},
		{"deleted_when", rule.DeletedWhen != "", keyed},
		{"date_column", rule.DateColumn != "", []apply.Mode{apply.Append}},
		{"delta", rule.Delta, []apply.Mode{apply.History}},
		{"ignore", len(rule.Ignore) > 0, []apply.Mode{apply.History}},
		{"current", rule.Current != schema.Table{}, []apply.Mode{apply.History}},
	} {
		if setting.stated && !slices.Contains(setting.modes, rule.Mode) {
			errs.add(setting.key, "it goes with mode %s, and the mode here is %s", oneOf(setting.modes), rule.Mode)
		}
	}
	if slices.Contains(keyed, rule.Mode) && len(rule.Key) == 0 {
		errs.add("mode", "%s needs a key: the columns that identify a row", rule.Mode)
	}
	if statements := sqltext.Split(rule.DeletedWhen); rule.DeletedWhen != "" && len(statements) != 1 {
		errs.add("deleted_when", "this must be one condition, such as op = 'D'")
	}
	for i, name := range rule.Key {
		if containsName(rule.Key[:i], name) {
			errs.add("key", "%s is listed twice", name)
		}
		if containsName(rule.Ignore, name) {
			errs.add("ignore", "%s is in the key, so it cannot be ignored", name)
		}
	}
	if rule.Current.Schema == ownSchema {
		errs.add("current", "the schema %s holds dayend's own records; put %s in another", ownSchema, rule.Current.Name)
	} else if rule.Current == t.Name && t.Name.Name != "" {
		errs.add("current", "it must be a table other than %s, which holds every version", t.Name)
	}
	for _, stamp := range rule.Part {
		if containsName(rule.Dates().Names(), stamp.Column) {
			errs.add("part", "dayend fills %s itself in mode %s; choose another column", stamp.Column, rule.Mode)
		}
	}
}

// checkColumns checks the columns that t names against those of its source.
func (errs *keyErrors) checkColumns(t *Table, source []string, where string) {
	for _, name := range t.Rule.Dates().Names() {
		if !containsName(source, name) {
			continue
		}
		if t.Rule.Mode == apply.Append {
			errs.add("mode", "append adds the column %s, which is also in %s; rename it, or say date_column: %[1]s", name, where)
		} else {
			errs.add("mode", "history adds the column %s, which is also in %s; rename it or leave it out", name, where)
		}
	}
	known := slices.Clone(source)
	for _, stamp := range t.Rule.Part {
		known = append(known, stamp.Column)
	}
	need := func(key string, names ...string) {
		for _, name := range names {
			if name != "" && !containsName(known, name) {
				errs.add(key, "column %q is not in %s%s", name, where, cmp.Or(wideAdvice(name), schema.DidYouMean(name, known)))
			}
		}
	}
	need("key", t.Rule.Key...)
	need("ignore", t.Rule.Ignore...)
	need("date_column", t.Rule.DateColumn)
	if t.Dedupe != nil {
		need("dedupe", t.Dedupe.Key...)
	}
	for _, fix := range t.Fixes {
		need("fix", fix.Columns...)
	}
	for _, check := range t.Checks {
		need("checks", slices.Concat(check.Columns, check.Lookup.Among)...)
	}
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
