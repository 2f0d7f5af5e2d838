package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Load is one date's change to a table. Its rows go in by one of two ways: if
// Copies, then MakeRoom, an insert of the rows with Stamps, and Mirror;
// otherwise Merge. Either way the source has the columns of Data.
type Load struct {
	Dialect warehouse.Dialect
	Table   schema.Table
	Columns schema.Columns // all of the table's
	Rule    Rule
	Date    calendar.Date
	Version int64 // the table's version in the ledger, which marks its undo records

	// First means that no date came before, and that the job then owned no rows.
	First bool

	// Until is the next loaded date, when a past date is redone in place.
	Until calendar.Date

	// Recursive means that the source reads the table, so that even a full load
	// depends on the dates before it.
	Recursive bool
}

// Data returns the columns that the source gives.
func (l Load) Data() schema.Columns { return l.Columns.Without(l.Rule.Dates().Names()...) }

// Copies reports whether the source's rows go into the table as they are.
func (l Load) Copies() bool {
	switch l.Rule.Mode {
	case Full, Append:
		return true
	case Compare:
		return false
	default:
		return l.First && l.Until == 0 && l.Rule.DeletedWhen == ""
	}
}

// Stamps returns the dates that copied rows get.
func (l Load) Stamps() []Stamp {
	dates := l.Rule.Dates()
	values := []calendar.Date{l.Date}
	if l.Rule.Mode == History {
		values = []calendar.Date{l.start(), l.Rule.Dating.OpenEnd}
	}
	stamps := make([]Stamp, len(dates))
	for i, c := range dates {
		stamps[i] = Stamp{l.Spell(c.Name)[0], schema.DateValue(values[i])}
	}
	return stamps
}

// MakeRoom removes the rows that copied ones replace.
func (l Load) MakeRoom() Plan {
	var plan Plan
	if l.Rule.Mode == Full && l.Recursive && !l.First {
		plan = l.remember(l.Data().Names(), true, l.table()+" AS t WHERE "+l.owned())
	}
	if l.Rule.Mode == Full || l.Rule.Mode == Append {
		plan = append(plan, step(Retires, "DELETE FROM %s AS t WHERE %s", l.table(), l.copied())...)
	}
	return plan
}

// Copied returns the relation of the rows that were copied into the table.
func (l Load) Copied() string {
	return fmt.Sprintf("(SELECT * FROM %s AS t WHERE %s)", l.table(), l.copied())
}

func (l Load) copied() string {
	if l.Rule.Mode == Append {
		return l.owned() + " AND " + l.ofThisDate("t.")
	}
	return l.owned()
}

// Merge compares the source, a relation, with the table and applies the difference.
func (l Load) Merge(source string) Plan {
	switch {
	case l.Rule.Mode != History:
		return l.upsert(source)
	case l.Until != 0:
		return l.patchHistory(source)
	default:
		return l.extendHistory(source)
	}
}

// Owned returns a query that gives a row if the job owns any.
func (l Load) Owned() string {
	return fmt.Sprintf("SELECT 1 FROM %s AS t WHERE %s LIMIT 1", l.table(), l.owned())
}

// Foreign returns guards against rows of the source that belong to another
// date, or to another part by one of the given columns.
func (l Load) Foreign(source string, given schema.Columns) []quality.Guard {
	var guards []quality.Guard
	if column := l.Rule.DateColumn; column != "" {
		guards = append(guards, quality.Forbid(source, "("+l.ofThisDate("")+") IS NOT TRUE", l.Spell(column),
			"the source has rows of dates other than "+l.Date.String()))
	}
	for _, p := range l.Rule.Part {
		if given.Has(p.Column) {
			guards = append(guards, quality.Forbid(source, l.column("", p.Column)+" IS DISTINCT FROM "+l.Constant(p), l.Spell(p.Column),
				fmt.Sprintf("the source has rows outside the job's part, %s %s", p.Column, p.Value.Text)))
		}
	}
	return guards
}

// Constant returns a stamp's value in its column's type.
func (l Load) Constant(s Stamp) string {
	t := l.typeOf(s.Column)
	t.Length = 0 // a cast to a length would cut the value short
	if t.IsText() {
		return warehouse.QuoteText(s.Value.Text)
	}
	return fmt.Sprintf("CAST(%s AS %s)", warehouse.Literal(s.Value), l.Dialect.Type(t))
}

// Spell returns names as the table spells them.
func (l Load) Spell(names ...string) []string {
	spelled := slices.Clone(names)
	for i, name := range names {
		if at := l.Columns.Index(name); at >= 0 {
			spelled[i] = l.Columns[at].Name
		}
	}
	return spelled
}

func (l Load) typeOf(name string) schema.Type {
	if at := l.Columns.Index(name); at >= 0 {
		return l.Columns[at].Type
	}
	return schema.Text
}

func (l Load) table() string { return warehouse.QuoteTable(l.Table) }

func (l Load) column(alias, name string) string { return alias + warehouse.Quote(l.Spell(name)[0]) }

// owned is true of the job's own rows in the table called t.
func (l Load) owned() string {
	terms := make([]string, len(l.Rule.Part))
	for i, p := range l.Rule.Part {
		terms[i] = l.column("t.", p.Column) + " = " + l.Constant(p)
	}
	return join(terms, " AND ", "TRUE")
}

// ofThisDate is true of an append table's rows that this date brought.
func (l Load) ofThisDate(alias string) string {
	if l.First && l.Rule.DateColumn != "" {
		return l.compareDate(alias, "<=")
	}
	return l.compareDate(alias, "=")
}

// compareDate compares the date of an append table's rows with this one.
func (l Load) compareDate(alias, operator string) string {
	return l.compare(alias, l.dateColumn(), operator, l.Date)
}

func (l Load) dateColumn() string { return cmp.Or(l.Rule.DateColumn, l.Rule.Dating.StampColumn) }

// compare compares a column with a date. Sites keep one as a date, a timestamp, or YYYYMMDD in text or a number.
func (l Load) compare(alias, name, operator string, with calendar.Date) string {
	column := l.column(alias, name)
	switch t := l.typeOf(name); {
	case t.Kind == schema.Date:
		return fmt.Sprintf("%s %s %s", column, operator, date(with))
	case t.IsNumber():
		return fmt.Sprintf("%s %s %s", column, operator, with.Compact())
	case t.IsText():
		// Other spellings, such as 2026/12/31, would sort before any date of their year.
		return fmt.Sprintf("(replace(%s, '-', '') %s '%s' AND length(replace(%[1]s, '-', '')) = 8)", column, operator, with.Compact())
	default:
		return fmt.Sprintf("CAST(%s AS DATE) %s %s", column, operator, date(with))
	}
}

func date(d calendar.Date) string { return warehouse.Literal(schema.DateValue(d)) }

func join(terms []string, operator, none string) string {
	if len(terms) == 0 {
		return none
	}
	return strings.Join(terms, operator)
}
