package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/sqltext"
	"dayend/internal/warehouse"
)

var (
	allowNull = key{name: "allow_null", shape: aFlag, doc: "A NULL is not looked up. Default: true."}
	ruleName  = key{name: "name", shape: aScalar, doc: "What reports call it."}

	fixKeys = keys{
		{name: "references", shape: mapOf(aText), doc: "COLUMN: TABLE(COLUMN), or a query. Codes that are not there become else."},
		{name: "map", shape: mapOf(aText), doc: "COLUMN: TABLE(FROM, TO), or a query. Codes that are there are replaced."},
		{name: "else", shape: either(aScalar, anEmpty), doc: "SQL for the code that replaces one that is not in the table."},
		allowNull, ruleName,
	}
)

// quality reads a table's dedupe, fixes and checks.
func (r *jobReader) quality(d *draft, stated fields, t *Table) {
	t.Dedupe = r.dedupe(d, stated.get("dedupe"), t)
	taken := map[string]int{"dedupe": 1}
	distinct := func(name string) string {
		if taken[name]++; taken[name] > 1 {
			return fmt.Sprintf("%s #%d", name, taken[name])
		}
		return name
	}
	for _, item := range r.list(stated.get("fix")) {
		for _, fix := range r.fixes(d, item, t) {
			fix.Name = distinct(fix.Name)
			t.Fixes = append(t.Fixes, fix)
		}
	}
	for _, item := range r.list(stated.get("checks")) {
		for _, check := range r.checks(d, item, t) {
			check.Name = distinct(check.Name)
			t.Checks = append(t.Checks, check)
		}
	}
}

func (r *jobReader) dedupe(d *draft, f field, t *Table) *quality.Dedupe {
	if f.empty() || f.value.Tag == "!!bool" {
		if f.empty() || !strings.EqualFold(f.value.Value, "true") {
			return nil
		}
		return &quality.Dedupe{}
	}
	key := r.columnList(f)
	if d.Kind != Load && !sqltext.Ordered(t.Select) {
		r.fail(f, "dedupe keeps the first row of each key, and only a file, or a select with an ORDER BY, has a first")
	}
	return &quality.Dedupe{Key: key}
}

// columnList returns the names of one or more columns.
func (r *jobReader) columnList(f field) []string {
	before := len(r.problems)
	columns := r.words(f)
	if len(columns) == 0 && len(r.problems) == before {
		r.fail(f, "%s needs columns, as in %[1]s: [id]", f.key)
	}
	return columns
}

// byColumn calls each for the entries of a mapping whose keys are a column, or several with commas between.
func (r *jobReader) byColumn(f field, example string, each func(columns []string, entry field)) {
	if !f.is(yaml.MappingNode) || len(f.value.Content) == 0 {
		r.fail(f, "%s: say for which column, as in %[1]s: {%s}", f.key, example)
		return
	}
	for _, entry := range r.mapping(f) {
		if entry.empty() && f.value.Style&yaml.FlowStyle != 0 {
			r.fail(entry, "%s: %s has no value; between braces, quote anything that has a comma", f.key, entry.key)
		} else if columns := r.columnList(field{f.key, entry.line, &yaml.Node{Kind: yaml.ScalarNode, Value: entry.key}}); len(columns) > 0 {
			each(columns, entry)
		}
	}
}

// label returns what a rule is called: its stated name, or else its kind with what it looks at.
func label(name, kind string, alone bool, about ...string) string {
	if name != "" && alone || len(about) == 0 {
		return cmp.Or(name, kind)
	}
	return cmp.Or(name, kind) + "(" + strings.Join(about, ", ") + ")"
}

var digitsAlone = regexp.MustCompile(`^\d+$`)

func (r *jobReader) fixes(d *draft, item field, t *Table) (fixes []quality.Fix) {
	stated := r.object(item, fixKeys)
	kind, fallback := cmp.Or(stated.get("references"), stated.get("map")), stated.get("else")
	switch {
	case !kind.stated() || stated.get("references").stated() && stated.get("map").stated():
		r.fail(item, "a fix has one of references, with else, and map")
		return nil
	case kind.key == "references" && !fallback.stated():
		r.fail(item, `a fix by references needs else: the SQL for the new code, such as else: prov || '99'`)
	}
	var otherwise string
	if fallback.stated() {
		if otherwise = "NULL"; !fallback.empty() {
			otherwise = r.expression(fallback)
		}
		if digitsAlone.MatchString(otherwise) { // 0099 is a code, whichever quotes YAML has taken off
			otherwise = warehouse.QuoteText(otherwise)
		}
	}
	r.byColumn(kind, "branch: ref.branch(code)", func(columns []string, entry field) {
		fix := quality.Fix{Columns: columns, Else: otherwise, Name: label(r.text(stated.get("name")), map[string]string{"references": "fix", "map": "map"}[kind.key], len(kind.value.Content) == 2, columns...)}
		fix.Lookup = r.lookup(d, t, entry, columns, kind.key == "map", stated)
		fixes = append(fixes, fix)
	})
	return fixes
}

// expression returns a piece of SQL that is no whole statement.
func (r *jobReader) expression(f field) string {
	text := r.sql(f)
	statements := sqltext.Split(text)
	if len(statements) > 1 {
		r.fail(f, "%s: this must be one expression, with no semicolon", f.key)
	} else if len(statements) == 1 {
		return statements[0].Text
	}
	return text
}

var lookupSyntax = regexp.MustCompile(`^([^\s()]+) ?(?:\(([^()]+)\))?$`)

// lookup reads TABLE(COLUMNS), TABLE for columns of the same names, or a query.
func (r *jobReader) lookup(d *draft, t *Table, f field, columns []string, maps bool, stated fields) quality.Lookup {
	allow := true
	r.flag(stated.get("allow_null"), &allow)
	l := quality.Lookup{Maps: maps, RefuseNull: !allow}
	text := r.expression(f)
	if l.Query = text; text == "" || sqltext.IsQuery(text) {
		return l
	}
	want, example := len(columns), "ref.branch(code)"
	if maps {
		want, example = want+1, "ref.branch(code, new_code)"
	}
	m, theirs := lookupSyntax.FindStringSubmatch(text), columns
	if m != nil && m[2] != "" {
		theirs = strings.Fields(strings.ReplaceAll(strings.ToLower(m[2]), ",", " "))
	}
	var table schema.Table
	var err error
	if m != nil {
		table, err = schema.ParseTable(m[1])
	}
	if m == nil || err != nil || len(theirs) != want {
		r.fail(f, "%s: expected a table with %d of its columns, as in %q, or a query; found %q", f.key, want, example, text)
	}
	l.Query = fmt.Sprintf("SELECT %s FROM %s", warehouse.QuoteAll("", theirs), warehouse.QuoteTable(table))
	switch own := r.settings.place(d.Connection, table).table == t.Name; { // such as a branch's parent
	case own && t.Rule.Snapshot():
		l.Query, l.Among = "", theirs
	case own && !maps:
		l.Among = theirs
	}
	return l
}

// rules adds those that change the rows. Other checks only decide whether they are accepted.
func (d digest) rules(rules quality.Rules) {
	rules = rules.Bind(func(sql string) string { return sqltext.Bind(sqltext.Compact(sql), d.literals) }, d.params)
	rules.Checks = slices.DeleteFunc(rules.Checks, func(c quality.Check) bool { return c.Action != quality.Reject })
	for i := range rules.Checks {
		rules.Checks[i].Name, rules.Checks[i].Limit = "", nil
	}
	for i := range rules.Fixes {
		rules.Fixes[i].Name = ""
	}
	if rules.Drops() || len(rules.Fixes) > 0 {
		text, _ := json.Marshal(rules) // it has only text and numbers
		d.add("rules", string(text))
	}
}
