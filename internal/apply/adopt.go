package apply

import (
	"fmt"

	"dayend/internal/quality"
)

// Adopt returns guards for a table that was filled by other means or by another
// rule. It must have each key once. A history's versions must all be older than
// this date, and open ones must be known as such.
func (l Load) Adopt() []quality.Guard {
	var guards []quality.Guard
	held := l.Copied()
	switch l.Rule.Mode {
	case Upsert:
	case History:
		start, end := l.span()
		guards = append(guards, quality.Forbid(held,
			fmt.Sprintf("%s >= %s OR %s IS NULL OR %[3]s >= %[2]s AND %[3]s <> %s", start, date(l.Date), end, date(l.Rule.Dating.OpenEnd)),
			append(l.key(), l.Spell(l.Rule.Dates().Names()...)...),
			fmt.Sprintf("%s already has versions that start or end on or after %s (open ones end on %s)", l.Table, l.Date, l.Rule.Dating.OpenEnd)))
		held = fmt.Sprintf("(SELECT * FROM %s AS t WHERE %s)", held, l.isOpen())
	default:
		return nil
	}
	unique := quality.Duplicates(held, l.key())
	unique.Refusal = fmt.Sprintf("%s already has a %s", l.Table, unique.Refusal)
	return append(guards, unique)
}
