// Package quality holds the checks that a date's rows pass before they are committed.
package quality

import (
	"fmt"
	"strings"

	"dayend/internal/warehouse"
)

// Kind names a check as a job's definition does.
type Kind string

// The kinds of check.
const (
	Unique  Kind = "unique"   // no two rows agree on all the columns; NULL equals NULL
	NotNull Kind = "not_null" // none of the columns is NULL
)

// Check is one rule for a date's rows.
type Check struct {
	Kind    Kind
	Columns []string
}

// Examples is how many offenders a refusal names.
const Examples = 5

// Guards returns the queries that find what fails c in a relation. Rows that
// are not told apart by c's own columns are named by the columns in identity.
func (c Check) Guards(relation string, identity []string) []Guard {
	if c.Kind == Unique {
		columns := warehouse.QuoteAll("", c.Columns)
		return []Guard{{
			Refusal: fmt.Sprintf("duplicate key (%s)", strings.Join(c.Columns, ", ")),
			Query: fmt.Sprintf("SELECT %s, count(*) OVER () FROM %s AS r GROUP BY %[1]s HAVING count(*) > 1 ORDER BY %[1]s LIMIT %[3]d",
				columns, relation, Examples),
		}}
	}
	guards := make([]Guard, len(c.Columns))
	for i, column := range c.Columns {
		guards[i] = Forbid(relation, warehouse.Quote(column)+" IS NULL", identity, "not_null: "+column+" is NULL")
	}
	return guards
}
