package project

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"

	"dayend/internal/apply"
	"dayend/internal/schema"
	"dayend/internal/sqltext"
)

// fingerprint digests what decides a job's result for a date. It leaves out what
// decides only when the job runs or whether its input is accepted, and the
// spacing, comments and unused params of SQL.
func fingerprint(j *Job) string {
	d := digest{Hash: sha256.New(), params: j.Params}
	d.add("kind", j.Kind.String(), j.Connection)
	if j.Kind.Shell() {
		d.add("run", j.Command)
		for _, step := range j.Steps {
			d.add("step", step.Name, step.Command)
		}
		for _, name := range slices.Sorted(maps.Keys(j.Params)) {
			d.add("param", name, j.Params[name].Text)
		}
	} else {
		d.literals = map[string]string{"prev_date": ":prev_date of " + j.Every.String()}
		for name, value := range j.Params {
			d.literals[name] = fmt.Sprintf(":%d%q", value.Kind, value.Text)
		}
		d.sql("sql", j.SQL)
		j.Teradata.digest(d)
	}
	for _, t := range j.tables() {
		d.table(t)
	}
	if j.Output != nil {
		j.Output.digest(d)
	}
	if j.Initial != nil {
		d.add("start", j.Start.String())
	}
	return hex.EncodeToString(d.Sum(nil)[:16])
}

type digest struct {
	hash.Hash
	params   map[string]schema.Value
	literals map[string]string
}

func (d digest) add(key string, values ...string) { fmt.Fprintf(d, "%s%q\n", key, values) }

func (d digest) sql(key, text string) {
	for _, s := range sqltext.Split(text) {
		d.add(key, sqltext.Bind(sqltext.Compact(s.Text), d.literals))
	}
}

func (d digest) table(t *Table) {
	l, rule := t.Layout, t.Rule
	d.add("table", t.Name.String(), string(rule.Mode), rule.Current.String(), rule.DateColumn, fmt.Sprint(rule.Delta))
	d.sql("select", t.Select)
	if t.File != "" {
		d.file(t)
	}
	if t.Extract != nil {
		t.Extract.digest(d)
	}
	for _, c := range t.Columns {
		if !l.Header { // only a header is matched against titles
			c.Title = ""
		}
		d.add("column", c.Name, c.Type.String(), c.Title, c.Format, fmt.Sprint(c.Width))
	}
	d.rules(t.Rules)
	d.add("key", slices.Sorted(slices.Values(rule.Key))...)
	d.add("ignore", slices.Sorted(slices.Values(rule.Ignore))...)
	d.sql("deleted_when", rule.DeletedWhen)
	for _, stamp := range rule.Part {
		d.add("part", stamp.Column, fmt.Sprint(stamp.Value.Kind), stamp.Value.Text)
	}
	if t.Keep != (Age{}) {
		d.add("keep", fmt.Sprint(t.Keep))
	}
	d.add("dating", rule.Dates().Names()...)
	if rule.Mode == apply.History {
		d.add("span", rule.Dating.FirstStart.String(), rule.Dating.OpenEnd.String())
	}
}
