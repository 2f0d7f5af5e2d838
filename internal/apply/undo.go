package apply

import (
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Append and history tables carry their own dates, so they are undone from
// what they hold. The other modes keep undo records: each row that a date
// replaced or deleted (dayend_old), and the key of each row that it added.

// Records reports whether the load keeps undo records.
func (l Load) Records() bool {
	return l.Rule.Mode == Upsert || l.Rule.Mode == Compare || l.Rule.Mode == Full && l.Recursive
}

// Undoable reports whether Undo can take the load back. A plain full load is
// not undone but replaced, by loading the date that is wanted.
func (l Load) Undoable() bool { return l.Rule.Mode != Full || l.Recursive }

// UndoTable returns the table of undo records and the columns that it needs.
func (l Load) UndoTable() (schema.Table, schema.Columns) {
	return sideTable("undo", l.Table),
		append(schema.Columns{
			{Name: "dayend_version", Type: schema.Type{Kind: schema.BigInt}},
			{Name: "dayend_date", Type: schema.Type{Kind: schema.Date}},
			{Name: "dayend_old", Type: schema.Type{Kind: schema.Boolean}},
		}, l.Data()...)
}

func (l Load) undoTable() string {
	table, _ := l.UndoTable()
	return warehouse.QuoteTable(table)
}

// remember makes undo records from columns of the relation called t.
func (l Load) remember(columns []string, old bool, from string) Plan {
	return step(Bookkeeping, "INSERT INTO %s (dayend_version, dayend_date, dayend_old, %s) SELECT %d, %s, %t, %s FROM %s",
		l.undoTable(), warehouse.QuoteAll("", columns), l.Version, date(l.Date), old, warehouse.QuoteAll("t.", columns), from)
}

// Forget drops the job's undo records of dates before the given one.
func (l Load) Forget(before calendar.Date) Plan {
	return step(Bookkeeping, "DELETE FROM %s AS t WHERE %s AND dayend_date < %s", l.undoTable(), l.owned(), date(before))
}

// Undo returns the plan that takes back loads, which are a job's latest, in
// the order that they were applied. It leaves the current table to Mirror.
func Undo(loads []Load) Plan {
	var plan Plan
	if first := loads[0]; first.First {
		if slices.ContainsFunc(loads, Load.Purged) {
			plan = step(Bookkeeping, "DELETE FROM %s AS t WHERE %s", first.purgedTable(), first.owned())
		}
		return append(plan, step(Bookkeeping, "DELETE FROM %s AS t WHERE %s", first.table(), first.owned())...)
	}
	for i, l := range slices.Backward(loads) {
		plan = append(plan, l.unpurge()...)
		switch {
		case l.Records():
			plan = append(plan, l.restore()...)
		case i > 0 && loads[i-1].Rule.datedLike(l.Rule): // the earlier one takes this back too
		case l.Rule.Mode == History:
			plan = append(plan, l.rewindHistory()...)
		default:
			plan = append(plan, step(Bookkeeping, "DELETE FROM %s AS t WHERE %s AND %s", l.table(), l.owned(), l.compareDate("t.", ">="))...)
		}
	}
	return plan
}

func (l Load) restore() Plan {
	remove := step(Bookkeeping, "DELETE FROM %s AS t WHERE %s", l.table(), l.owned())
	if l.Rule.Mode != Full {
		remove = step(Bookkeeping, "DELETE FROM %s AS t USING %s AS d WHERE d.dayend_version = %d AND %s AND %s",
			l.table(), l.undoTable(), l.Version, l.owned(), l.sameKey())
	}
	return slices.Concat(remove,
		step(Bookkeeping, "INSERT INTO %s (%s) SELECT %[2]s FROM %s WHERE dayend_version = %d AND dayend_old",
			l.table(), warehouse.QuoteAll("", l.Data().Names()), l.undoTable(), l.Version),
		step(Bookkeeping, "DELETE FROM %s WHERE dayend_version = %d", l.undoTable(), l.Version))
}
