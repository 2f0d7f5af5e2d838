package project

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/quality"
	"dayend/internal/schema"
)

var (
	checkKinds = keys{
		{name: "unique", shape: names, doc: "No two rows agree on all these columns."},
		{name: "not_null", shape: names, doc: "None of these columns is NULL."},
		{name: "in", shape: mapOf(oneOrMore(aScalar)), doc: "COLUMN: its values."},
		{name: "range", shape: mapOf(boundKeys.shape()), doc: "COLUMN: {min, max}, which are included."},
		{name: "pattern", shape: mapOf(aScalar), doc: "COLUMN: a regular expression for the whole value."},
		{name: "references", shape: mapOf(aText), doc: "COLUMN: TABLE(COLUMN), or a query, that has its codes."},
		{name: "rule", shape: someSQL, doc: "A condition that no row makes false."},
		{name: "row_count", shape: boundKeys.shape(), doc: "The fewest and the most rows."},
		{name: "row_change", shape: either(aText, boundKeys.shape()), doc: "The change in rows from the last date: 10%, or {min: -1%, max: 20%}."},
		{name: "total", shape: mapOf(aSlots), doc: "COLUMN: which of the figures after the rows, in the control file, its sum equals."},
	}
	checkKeys = slices.Concat(checkKinds, keys{
		{name: "action", shape: shape{"enum": actions}, doc: "What a failure does. Default: stop."},
		{name: "limit", shape: either(aCount, aText), doc: "reject and warn: more failing rows than this, such as 100 or 1%, stop the load."},
		allowNull, ruleName,
	})
	boundKeys = keys{{name: "min", shape: aScalar, doc: "The least."}, {name: "max", shape: aScalar, doc: "The most."}}

	actions = []quality.Action{quality.Stop, quality.Reject, quality.Warn}
)

// checks reads one item of a table's checks.
func (r *jobReader) checks(d *draft, item field, t *Table) (checks []quality.Check) {
	before := len(r.problems)
	stated := r.object(item, checkKeys)
	for _, f := range stated {
		if checkKinds.has(f.key) {
			checks = append(checks, r.checksOf(d, f, stated, t)...)
		}
	}
	if len(checks) == 0 && len(r.problems) == before {
		r.fail(item, "this item has no check; action, limit and name stand under theirs, with no - before them")
	}
	name, action := r.text(stated.get("name")), cmp.Or(append(choices(&r.reader, stated.get("action"), actions), quality.Stop)...)
	var limit *quality.Limit
	parsed(&r.reader, stated.get("limit"), &limit, parseLimit)
	for i := range checks {
		c := &checks[i]
		about := c.Columns
		if c.SQL != "" {
			about = []string{fmt.Sprintf("%.60s", strings.Join(strings.Fields(c.SQL), " "))}
		}
		switch c.Name, c.Action, c.Limit = label(name, string(c.Kind), len(checks) == 1, about...), action, limit; {
		case !c.OfRows() && (action == quality.Reject || limit != nil):
			r.fail(item, "%s is of the date as a whole, so it can stop or warn, with no limit", c.Kind)
		case limit != nil && action == quality.Stop:
			r.fail(stated.get("limit"), "limit goes with action: reject or warn")
		case stated.get("allow_null").stated() && c.Kind != quality.References:
			r.fail(stated.get("allow_null"), "allow_null goes with references; to refuse NULL here, add a not_null")
		}
	}
	return checks
}

func (r *jobReader) checksOf(d *draft, f field, stated fields, t *Table) (checks []quality.Check) {
	kind := quality.Kind(f.key)
	add := func(c quality.Check) {
		c.Kind = kind
		checks = append(checks, c)
	}
	eachColumn := func(example string, read func(*quality.Check, field)) {
		r.byColumn(f, example, func(columns []string, entry field) {
			var c quality.Check
			read(&c, entry)
			for _, column := range columns {
				c.Columns = []string{column}
				add(c)
			}
		})
	}
	switch kind {
	case quality.Unique:
		add(quality.Check{Columns: r.columnList(f)})
	case quality.NotNull:
		for _, column := range r.columnList(f) {
			add(quality.Check{Columns: []string{column}})
		}
	case quality.In:
		eachColumn("status: [A, B]", func(c *quality.Check, entry field) { c.Values = r.values(entry) })
	case quality.Range:
		eachColumn("age: {min: 0, max: 150}", func(c *quality.Check, entry field) { c.Min, c.Max = r.bounds(entry, d, "") })
	case quality.Pattern:
		eachColumn(`phone: '1\d{10}'`, func(c *quality.Check, entry field) { parsed(&r.reader, entry, &c.Regexp, quality.Portable) })
	case quality.References:
		r.byColumn(f, "branch: ref.branch(code)", func(columns []string, entry field) {
			add(quality.Check{Columns: columns, Lookup: r.lookup(d, t, entry, columns, false, stated)})
		})
	case quality.Rule:
		add(quality.Check{SQL: r.expression(f)})
	case quality.RowCount, quality.RowChange:
		add(r.rowBounds(d, f))
	case quality.Total:
		if d.Kind != Load {
			r.fail(f, "total compares with a control file, and %s loads no file", d.Name)
		}
		if !f.is(yaml.MappingNode) {
			r.fail(f, "total: say what is summed and which figure it equals, as in total: {amount: 1}")
			break
		}
		for _, entry := range r.mapping(f) {
			c := quality.Check{SQL: entry.key}
			r.number(entry, &c.Figure, 1, 100)
			add(c)
		}
	}
	return checks
}

func (r *jobReader) values(f field) (values []schema.Value) {
	for _, item := range r.list(f) {
		if text, ok := r.scalar(item, "a value"); ok && !item.empty() { // NULL passes anyway
			values = append(values, schema.TextValue(text))
		}
	}
	if len(values) == 0 {
		r.fail(f, "%s: list its values, as in [A, B]", f.key)
	}
	return values
}

// bounds reads {min, max}. Each is a constant with the unit after it, or a parameter.
func (r *jobReader) bounds(f field, d *draft, unit string) (least, most schema.Value) {
	if !f.is(yaml.MappingNode) || len(f.value.Content) == 0 {
		r.mismatch(f, "min, max or both, as in {min: 0"+unit+"}")
		return least, most
	}
	for _, entry := range r.object(f, boundKeys) {
		value, _ := r.constant(entry)
		name, isParam := strings.CutPrefix(strings.ToLower(value.Text), ":")
		if _, known := d.Params[name]; isParam && !known && !slices.Contains(dateParams, name) {
			r.fail(entry, "%s: the job has no param %s", entry.key, name)
		} else if isParam {
			value.Text = ":" + name
		}
		var hasUnit bool
		if value.Text, hasUnit = strings.CutSuffix(value.Text, unit); !hasUnit {
			r.mismatch(entry, "a percentage, such as 10%")
		}
		if entry.key == "min" {
			least = value
		} else {
			most = value
		}
	}
	low, isLow := quality.Number(least.Text)
	if high, isHigh := quality.Number(most.Text); isLow && isHigh && low.Cmp(high) > 0 {
		r.fail(f, "%s: min is more than max, so nothing could pass", f.key)
	}
	return least, most
}

func (r *jobReader) rowBounds(d *draft, f field) (c quality.Check) {
	unit, before := "", len(r.problems)
	if f.key == string(quality.RowChange) {
		unit = "%"
	}
	if size, ok := strings.CutSuffix(f.value.Value, "%"); ok && unit != "" {
		c.Min.Text, c.Max.Text = "-"+size, size
	} else {
		c.Min, c.Max = r.bounds(f, d, unit)
	}
	for _, bound := range []schema.Value{c.Min, c.Max} {
		if name, isParam := strings.CutPrefix(bound.Text, ":"); isParam {
			bound = cmp.Or(d.Params[name], bound)
		}
		if _, ok := quality.Number(bound.Text); !ok && bound.Text != "" && len(r.problems) == before {
			r.fail(f, "%s: %q is not a plain number", f.key, strings.TrimPrefix(bound.Text, "-")+unit)
		}
	}
	return c
}

func parseLimit(text string) (*quality.Limit, error) {
	digits, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.ParseFloat(digits, 64)
	if _, plain := quality.Number(digits); err != nil || !plain || amount < 0 {
		return nil, fmt.Errorf("%q is not a number of rows, or a percentage such as 0.5%%", text)
	}
	return &quality.Limit{Amount: amount, Percent: percent}, nil
}
