package apply

import (
	"fmt"
	"slices"
	"strings"

	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// The differences between source and table are found once and kept in this
// temporary table, a row for each key. dayend_old says that the table has the
// key, and dayend_new that it will have it, with that row's values.
const diffTable = "dayend_diff"

// key returns the columns that identify a row. Compare has no key but the whole row.
func (l Load) key() []string {
	if l.Rule.Mode == Compare {
		return l.Data().Names()
	}
	return l.Spell(l.Rule.Key...)
}

// sameKey joins the table called t to the one called d.
func (l Load) sameKey() string {
	var terms []string
	for _, name := range l.key() {
		terms = append(terms, l.Dialect.Match(l.column("t.", name), l.column("d.", name), l.typeOf(name)))
	}
	return strings.Join(terms, " AND ")
}

// diff compares the source with those of the job's rows that meet a condition,
// and refuses a source that has a key twice.
func (l Load) diff(source, condition string) Plan {
	data, key := l.Data(), l.key()
	var values, differences []string
	for _, c := range data {
		theirs, ours := l.column("d.", c.Name), l.column("t.", c.Name)
		if slices.Contains(key, c.Name) {
			values = append(values, fmt.Sprintf("COALESCE(%s, %s) AS %s", theirs, ours, warehouse.Quote(c.Name)))
		} else {
			values = append(values, theirs)
		}
	}
	for _, c := range data.Without(key...).Without(l.Rule.Ignore...) {
		differences = append(differences, l.column("d.", c.Name)+" IS DISTINCT FROM "+l.column("t.", c.Name))
	}
	stays, kind, distinct := "TRUE", "LEFT", ""
	if l.Rule.DeletedWhen != "" {
		stays = "(" + l.Rule.DeletedWhen + "\n) IS NOT TRUE"
	}
	if l.Rule.Snapshot() {
		kind = "FULL"
	}
	if l.Rule.Mode == Compare {
		distinct = "DISTINCT "
	}
	held := fmt.Sprintf("%s AS t WHERE %s AND %s", l.table(), l.owned(), condition)
	plan := step(Bookkeeping, `CREATE TEMPORARY TABLE %s AS
SELECT %s%s, t.dayend_old IS TRUE AS dayend_old, d.dayend_new IS TRUE AS dayend_new
FROM (SELECT *, %s AS dayend_new FROM %s AS s) AS d
%s JOIN (SELECT %s, TRUE AS dayend_old FROM %s) AS t ON %s
WHERE (t.dayend_old IS TRUE) <> (d.dayend_new IS TRUE) OR t.dayend_old AND (%s)`,
		diffTable, distinct, strings.Join(values, ", "), stays, source,
		kind, warehouse.QuoteAll("", data.Names()), held, l.sameKey(), join(differences, " OR ", "FALSE"))
	if analyze := l.Dialect.Analyze(schema.Table{Name: diffTable}); analyze != "" {
		plan = append(plan, Step{SQL: analyze})
	}
	if l.Rule.Mode == Compare {
		return plan
	}

	unique := quality.Duplicates(source, key)
	if l.Rule.Snapshot() && l.Rule.DeletedWhen == "" {
		// Grouping a whole snapshot costs nearly as much as comparing it. A key that
		// came twice is either in the differences twice, or made more of the
		// source's rows find a partner than the table's.
		unique.Suspect = fmt.Sprintf(`SELECT 1 WHERE (SELECT count(*) FROM %s AS s) - (SELECT count(*) FROM %s WHERE NOT dayend_old)
  <> (SELECT count(*) FROM %s) - (SELECT count(*) FROM %[2]s WHERE NOT dayend_new)
  OR EXISTS (SELECT 1 FROM %[2]s GROUP BY %[4]s HAVING count(*) > 1)`, source, diffTable, held, warehouse.QuoteAll("", key))
	}
	return append(plan, Guarded(unique)...)
}
