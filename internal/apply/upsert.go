package apply

import (
	"slices"

	"dayend/internal/warehouse"
)

// upsert replaces, adds and deletes rows by key. It serves Compare too: where
// the key is the whole row, nothing is ever replaced.
//
// It deletes and inserts because DuckDB cannot spill a large UPDATE to disk.
func (l Load) upsert(source string) Plan {
	names := l.Data().Names()
	plan := l.diff(source, "TRUE")
	replaced := diffTable + " AS d WHERE d.dayend_old AND " + l.owned() + " AND " + l.sameKey()
	if !l.First {
		identity := l.key()
		for _, p := range l.Rule.Part {
			if name := l.Spell(p.Column)[0]; !slices.Contains(identity, name) {
				identity = append(identity, name)
			}
		}
		plan = append(plan, l.remember(identity, false, diffTable+" AS t WHERE NOT t.dayend_old")...)
	}
	if !l.First && l.Rule.Mode == Upsert {
		plan = slices.Concat(plan,
			l.remember(names, true, l.table()+" AS t, "+replaced),
			step(Retires, "DELETE FROM %s AS t USING %s", l.table(), replaced))
	}
	return append(plan, step(Writes, "INSERT INTO %s (%s) SELECT %[2]s FROM %s WHERE dayend_new",
		l.table(), warehouse.QuoteAll("", names), diffTable)...)
}
