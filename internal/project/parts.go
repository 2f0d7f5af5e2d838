package project

import (
	"maps"
	"slices"
	"strings"

	"dayend/internal/apply"
	"dayend/internal/schema"
)

// A part is one of the jobs that a definition makes.
type part struct {
	suffix  string // what it adds to the definition's name
	stamps  []apply.Stamp
	params  map[string]schema.Value // the definition's, and the stamps
	varying []string                // the columns in which it differs from other parts
}

// maxParts is the most jobs that one definition may make.
const maxParts = 10_000

// parts returns one part for each combination of the values in parts, or the
// only one. It always returns at least one.
func (r *jobReader) parts(d *draft, spec *tableSpec) []part {
	all := []part{{params: d.Params}}
	for _, key := range []string{"part", "parts"} {
		for _, f := range r.mapping(d.stated.get(key)) {
			items := []field{f}
			if key == "parts" {
				items = r.list(f)
			}
			values := r.partValues(f, items, spec.Columns, key == "parts")
			if len(all)*len(values) > maxParts {
				r.fail(f, "parts: a definition makes at most %d jobs", maxParts)
				break
			}
			if len(values) == 0 || !r.freeName(f, all[0].params) {
				spec.sound = false
				continue
			}
			var more []part
			for _, p := range all {
				if len(values) > 1 {
					p.varying = append(slices.Clip(p.varying), strings.ToLower(f.key))
				}
				for _, value := range values {
					more = append(more, p.with(strings.ToLower(f.key), value, key == "parts"))
				}
			}
			all = more
		}
	}
	return all
}

func (p part) with(column string, value schema.Value, named bool) part {
	if named {
		p.suffix += "." + strings.ToLower(value.Text)
	}
	p.stamps = append(slices.Clip(p.stamps), apply.Stamp{Column: column, Value: value})
	slices.SortFunc(p.stamps, func(a, b apply.Stamp) int { return strings.Compare(a.Column, b.Column) })
	params := map[string]schema.Value{column: value}
	maps.Copy(params, p.params)
	p.params = params
	return p
}

// partValues returns a column's values, all of one type: text, if the column
// is declared so or they differ, as in [09, 10].
func (r *jobReader) partValues(f field, items []field, columns schema.Columns, named bool) []schema.Value {
	if len(items) == 0 {
		r.fail(f, "%s: list its values, as in [11, 12, 13]", f.key)
	}
	var values []schema.Value
	i, seen := columns.Index(f.key), map[string]bool{}
	text := i >= 0 && columns[i].Type.IsText()
	for _, item := range items {
		switch value, ok := r.constant(item); {
		case !ok:
		case named && !plainName.MatchString(value.Text):
			r.fail(item, "%s: %q cannot end a job's name; use letters, digits, _ and -", f.key, value.Text)
		case seen[strings.ToLower(value.Text)]:
			r.fail(item, "%s: %s is listed twice", f.key, value.Text)
		default:
			values, seen[strings.ToLower(value.Text)] = append(values, value), true
			text = text || value.Kind != values[0].Kind
		}
	}
	for i := range values {
		if text {
			values[i].Kind = schema.Varchar
		}
	}
	return values
}
