package translate

import (
	"slices"
	"strconv"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/syntax"
)

// relation is a translated query. Its columns' Stored are the engine's names for them, which are distinct.
type relation struct {
	sql     string
	columns []catalog.Column
	open    bool // it has the columns of a guessed table too
	recurs  bool // it is a recursive query, which may name itself only once

	indexes   []catalog.Index      // if it is a table
	constants map[int]scalar.Value // by column
	clauses   *clauses             // of sql, if a query around it may use them instead
}

// wrapped is what a query calls the one that it wraps.
const wrapped = "dayend_q"

func (r relation) from() string { return " FROM (" + r.sql + ") AS " + wrapped }

// values returns the columns as a query that wraps r sees them.
func (r relation) values(t *translator) []scalar.Value {
	values := make([]scalar.Value, len(r.columns))
	for i, c := range r.columns {
		if constant, ok := r.constants[i]; ok {
			values[i] = constant
		} else if c.Stored == "" {
			values[i].SQL = wrapped + ".*"
		} else {
			values[i] = t.value(wrapped, &r.columns[i])
		}
	}
	return values
}

// selectList returns a query that selects values as columns, and goes on with rest.
func selectList(values []scalar.Value, columns []catalog.Column, rest ...string) string {
	size := len("SELECT ") + lengthOf(rest)
	for i := range values {
		size += len(values[i].SQL) + len(`,  AS ""`) + len(columns[i].Stored)
	}
	var b strings.Builder
	b.Grow(size)
	b.WriteString("SELECT ")
	for i, v := range values {
		if i > 0 {
			b.WriteString(", ")
		}
		if b.WriteString(v.SQL); columns[i].Stored != "" {
			b.WriteString(` AS "`)
			b.WriteString(escaped(columns[i].Stored))
			b.WriteByte('"')
		}
	}
	for _, part := range rest {
		b.WriteString(part)
	}
	return b.String()
}

// with returns r's first columns from a query that wraps it, and goes on with rest.
func (r relation) with(t *translator, columns int, rest string) relation {
	r.columns, r.clauses = r.columns[:columns], nil
	r.sql = selectList(r.values(t), r.columns) + r.from() + rest
	return r
}

// converted returns r with its columns assigned to those types.
func (t *translator) converted(at syntax.Node, r relation, to []catalog.Column) relation {
	values, changed := r.values(t), false
	r.columns = slices.Clone(r.columns)
	for i, v := range values {
		values[i] = t.rules.Convert(v, to[i].Type, scalar.Assign)
		r.columns[i].Type, changed = to[i].Type, changed || values[i].SQL != v.SQL
	}
	if t.heed(at); changed {
		r.sql, r.constants = selectList(values, r.columns)+r.from(), nil
	}
	return r
}

// keys returns what values are grouped by, without constants, and whether any ignores case or blanks.
func (t *translator) keys(values []scalar.Value) (keys []string, folded bool) {
	for _, v := range values {
		if !isConstant(v) {
			key := t.rules.Key(v)
			keys, folded = append(keys, key), folded || key != v.SQL
		}
	}
	return keys, folded
}

// isConstant reports whether an engine might take a value for a column's position, or refuse to group or sort by it.
func isConstant(v scalar.Value) bool { return v.Constant || v.Kind == scalar.Null }

// distinct returns r without duplicates. Of spellings that Teradata holds equal, the least stands for all.
func (t *translator) distinct(r relation) relation {
	values := r.values(t)
	keys, folded := t.keys(values)
	if !folded || r.open {
		r.sql = "SELECT DISTINCT *" + r.from()
		return r
	}
	r.sql = selectList(t.least(values, ""), r.columns) + r.from() + " GROUP BY " + strings.Join(keys, ", ")
	return r
}

// least returns values as a query that is grouped by their keys can select them, from the rows that meet a filter.
func (t *translator) least(values []scalar.Value, filter string) []scalar.Value {
	values = slices.Clone(values)
	for i, v := range values {
		if !isConstant(v) && t.rules.Key(v) != v.SQL {
			values[i].SQL = "min(" + v.SQL + ")" + filter
		}
	}
	return values
}

// store gives each of a query's columns a name of its own for the engine.
func store(columns []catalog.Column) {
	taken := map[string]bool{}
	for i := range columns {
		name := strings.ToLower(columns[i].Name)
		if name == "*" {
			continue
		}
		if name == "" || taken[name] || len(name) > schema.MaxName || strings.HasPrefix(name, "dayend_") {
			name = "dayend_" + strconv.Itoa(i+1)
		}
		columns[i].Stored, taken[name] = name, true
	}
}
