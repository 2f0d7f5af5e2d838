package quality

import (
	"fmt"
	"slices"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Lookup is a code table.
type Lookup struct {
	// Query gives a column for each that is looked up, and for a map one more: the new code.
	Query string

	// Among, beside Query or in place of it, names columns of the very rows that are checked.
	Among []string

	Maps       bool
	RefuseNull bool // otherwise a code with a NULL in it is not looked up
}

// Source returns the lookup's query.
func (r Rows) Source(l Lookup) string {
	if l.Among == nil {
		return l.Query
	}
	columns := make([]string, len(l.Among))
	for i, name := range l.Among {
		columns[i], _ = r.column(name)
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS r", strings.Join(columns, ", "), r.Relation)
	if l.Query != "" {
		query += " UNION ALL " + l.Query
	}
	return query
}

// Vet refuses a lookup whose query gives columns that cannot be compared with the named ones.
func (r Rows) Vet(l Lookup, names []string, gives schema.Columns) error {
	if l.Maps {
		names = append(slices.Clip(names), names[len(names)-1])
	}
	if len(gives) != len(names) {
		return fmt.Errorf("the lookup must give %d columns, not %d", len(names), len(gives))
	}
	for i, name := range names {
		if _, t := r.column(name); t.IsText() != gives[i].Type.IsText() && r.Columns.Has(name) { // is 007 the code 7?
			return fmt.Errorf("%s is %s, but the lookup's %s is %s; declare them alike, or cast in a query", name, t, gives[i].Name, gives[i].Type)
		}
	}
	return nil
}

// codes returns the lookup's distinct rows, called alias, with the columns alias_0, alias_1 and so on.
func (r Rows) codes(l Lookup, keys int, alias string) (relation string, columns []string) {
	if l.Maps {
		keys++
	}
	for i := range keys {
		columns = append(columns, fmt.Sprintf("%s_%d", alias, i))
	}
	return fmt.Sprintf("(SELECT DISTINCT * FROM (%s\n) AS c (%s)) AS %s", r.Source(l), strings.Join(columns, ", "), alias), columns
}

// lookUp returns a join to the lookup, and the condition that a row's code is missing there.
// It is a join because PostgreSQL, given NOT IN, would read a large table once for each row.
func (r Rows) lookUp(l Lookup, names []string, alias string) (join, missing string) {
	relation, codes := r.codes(l, len(names), alias)
	matches, terms := make([]string, len(names)), []string{codes[0] + " IS NULL"}
	for i, name := range names {
		column, _ := r.column(name)
		if matches[i] = column + " = " + codes[i]; !l.RefuseNull {
			terms = append(terms, column+" IS NOT NULL")
		}
	}
	return fmt.Sprintf("\nLEFT JOIN %s ON %s", relation, strings.Join(matches, " AND ")), "(" + strings.Join(terms, " AND ") + ")"
}

// Fix replaces the codes in the last of its Columns: by what a lookup maps them
// to, unless that is NULL, and by Else where the lookup lacks them.
type Fix struct {
	Name    string
	Columns []string
	Lookup  Lookup
	Else    string // SQL; "" leaves the code as it is
}

// Column returns the column that the fix changes.
func (f Fix) Column() string { return f.Columns[len(f.Columns)-1] }

// Ambiguity returns a guard against a map that has two new codes for one, which would double rows.
func (r Rows) Ambiguity(f Fix) Guard {
	relation, codes := r.codes(f.Lookup, len(f.Columns), "m")
	var keys, known []string
	for i, name := range f.Columns {
		keys, known = append(keys, codes[i]+" AS "+warehouse.Quote(name)), append(known, codes[i]+" IS NOT NULL")
	}
	return Duplicates(fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", strings.Join(keys, ", "), relation, strings.Join(known, " AND ")), f.Columns).
		Saying("fix " + f.Name + ": the lookup has several new codes for one")
}

// Fixed returns the relation with the fix made, and the code as it was in a further column, Old.
func (r Rows) Fixed(f Fix) string {
	const alias = "dayend_fix"
	join, missing := r.lookUp(f.Lookup, f.Columns, alias)
	old, t := r.column(f.Column())
	as := func(sql string) string {
		if t.IsText() { // with no length, so that a code that is too long is refused and not cut
			return r.text(sql)
		}
		return sql
	}
	value := "CASE"
	if f.Lookup.Maps {
		value += fmt.Sprintf(" WHEN %s_0 IS NOT NULL THEN COALESCE(%s, %s)", alias, as(fmt.Sprintf("%s_%d", alias, len(f.Columns))), as(old))
	}
	if f.Else != "" {
		value += fmt.Sprintf(" WHEN %s THEN %s", missing, as("("+f.Else+"\n)"))
	}
	values := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		if values[i] = "r." + warehouse.Quote(c.Name); values[i] == old {
			values[i] = fmt.Sprintf("%s ELSE %s END AS %s", value, as(old), warehouse.Quote(c.Name))
		}
	}
	if r.Place != "" {
		values = append(values, "r."+r.Place)
	}
	return fmt.Sprintf("(SELECT %s, %s AS %s\nFROM %s AS r%s)", strings.Join(values, ", "), as(old), Old, r.Relation, join)
}

// Old is the last column of Fixed.
const Old = "dayend_old"
