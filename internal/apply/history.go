package apply

import (
	"fmt"
	"slices"

	"dayend/internal/calendar"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// start is where this date's versions begin.
func (l Load) start() calendar.Date {
	if first := l.Rule.Dating.FirstStart; l.First && first != 0 {
		return min(first, l.Date)
	}
	return l.Date
}

// span returns the quoted names of a version's start and end.
func (l Load) span() (start, end string) {
	return l.column("", l.Rule.Dating.StartColumn), l.column("", l.Rule.Dating.EndColumn)
}

func (l Load) isOpen() string {
	return l.column("t.", l.Rule.Dating.EndColumn) + " = " + date(l.Rule.Dating.OpenEnd)
}

// extendHistory applies a date that is later than all others.
func (l Load) extendHistory(source string) Plan {
	start, end := l.span()
	return slices.Concat(
		l.diff(source, l.isOpen()),
		step(Retires, "UPDATE %s AS t SET %s = %s FROM %s AS d WHERE d.dayend_old AND %s AND %s AND %s",
			l.table(), end, date(l.Date), diffTable, l.owned(), l.isOpen(), l.sameKey()),
		step(Writes, "INSERT INTO %s (%s, %s, %s) SELECT %[2]s, %[5]s, %s FROM %s WHERE dayend_new",
			l.table(), warehouse.QuoteAll("", l.Data().Names()), start, end, date(l.start()), date(l.Rule.Dating.OpenEnd), diffTable),
		l.mirrorChanges())
}

// patchHistory makes the versions that are valid from this date up to Until
// equal the snapshot. Versions begin and end only on loaded dates, so none does
// inside that span. For each key that differs, the span is cut out of the
// versions that touch it, the new one is put in, and equal neighbours are joined.
func (l Load) patchHistory(source string) Plan {
	start, end := l.span()
	from, until := date(l.start()), date(l.Until)
	data := warehouse.QuoteAll("", l.Data().Names())
	touching := fmt.Sprintf("%s AS d WHERE %s AND t.%s <= %s AND t.%s >= %s AND %s", diffTable, l.owned(), start, until, end, from, l.sameKey())
	return slices.Concat(
		l.diff(source, fmt.Sprintf("t.%s <= %s AND t.%s > %[2]s", start, from, end)),
		step(Bookkeeping, `CREATE TEMPORARY TABLE dayend_pieces AS
WITH touching AS (SELECT t.* FROM %[1]s AS t, %[2]s)
SELECT %[3]s, %[4]s, LEAST(%[5]s, %[6]s) AS %[5]s FROM touching WHERE %[4]s < %[6]s
UNION ALL SELECT %[3]s, GREATEST(%[4]s, %[7]s), %[5]s FROM touching WHERE %[5]s > %[7]s
UNION ALL SELECT %[3]s, %[6]s, %[7]s FROM %[8]s WHERE dayend_new`, l.table(), touching, data, start, end, from, until, diffTable),
		step(Retires, "DELETE FROM %s AS t USING %s", l.table(), touching),
		step(Writes, `INSERT INTO %[1]s (%[2]s, %[3]s, %[4]s)
SELECT %[2]s, min(%[3]s), max(%[4]s) FROM (
  SELECT *, sum(dayend_gap) OVER (PARTITION BY %[2]s ORDER BY %[3]s) AS dayend_stretch FROM (
    SELECT *, CASE WHEN lag(%[4]s) OVER (PARTITION BY %[2]s ORDER BY %[3]s) = %[3]s THEN 0 ELSE 1 END AS dayend_gap FROM dayend_pieces
  ) AS p
) AS p GROUP BY %[2]s, dayend_stretch`, l.table(), data, start, end),
		l.mirrorChanges())
}

// rewindHistory takes back this date and all later ones.
func (l Load) rewindHistory() Plan {
	start, end := l.span()
	return slices.Concat(
		step(Bookkeeping, "DELETE FROM %s AS t WHERE %s AND t.%s >= %s", l.table(), l.owned(), start, date(l.Date)),
		step(Bookkeeping, "UPDATE %s AS t SET %s = %s WHERE %s AND t.%[2]s >= %[5]s AND NOT %s",
			l.table(), end, date(l.Rule.Dating.OpenEnd), l.owned(), date(l.Date), l.isOpen()))
}

// Mirror makes the job's rows in the current table, if any, equal its open versions.
func (l Load) Mirror() Plan { return l.mirror(l.owned()) }

func (l Load) mirrorChanges() Plan {
	return l.mirror(fmt.Sprintf("%s AND EXISTS (SELECT 1 FROM %s AS d WHERE %s)", l.owned(), diffTable, l.sameKey()))
}

func (l Load) mirror(condition string) Plan {
	if l.Rule.Current == (schema.Table{}) {
		return nil
	}
	current := warehouse.QuoteTable(l.Rule.Current)
	return slices.Concat(
		step(Bookkeeping, "DELETE FROM %s AS t WHERE %s", current, condition),
		step(Bookkeeping, "INSERT INTO %s (%s) SELECT %[2]s FROM %s AS t WHERE %s AND %s",
			current, warehouse.QuoteAll("", l.Columns.Names()), l.table(), l.isOpen(), condition))
}
