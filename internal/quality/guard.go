package quality

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Examples is how many offenders a refusal names.
const Examples = 5

// Guard is a query that must find nothing.
type Guard struct {
	// Query gives a few offenders. Its last column is the number of all of them.
	Query   string
	Refusal string

	// Suspect, if set, is a cheaper query that gives a row whenever Query would.
	Suspect string
}

// Forbid returns a guard against the rows of a relation that meet a condition.
// It names them by the columns in shown.
func Forbid(relation, condition string, shown []string, refusal string) Guard {
	return Guard{Refusal: refusal, Query: fmt.Sprintf("SELECT %s, count(*) OVER () FROM %s AS r WHERE %s LIMIT %d",
		warehouse.QuoteAll("", shown), relation, condition, Examples)}
}

// Duplicates returns a guard against rows of a relation that agree on a key. NULL equals NULL.
func Duplicates(relation string, key []string) Guard {
	return Guard{
		Refusal: fmt.Sprintf("duplicate key (%s)", strings.Join(key, ", ")),
		Query: fmt.Sprintf("SELECT %s, count(*) OVER () FROM %s AS r GROUP BY %[1]s HAVING count(*) > 1 ORDER BY %[1]s LIMIT %[3]d",
			warehouse.QuoteAll("", key), relation, Examples),
	}
}

// Saying returns the guard with another refusal.
func (g Guard) Saying(refusal string) Guard {
	g.Refusal = refusal
	return g
}

// Enforce returns an error that names the offenders, if there are any.
func (g Guard) Enforce(ctx context.Context, s warehouse.Session) error {
	if g.Suspect != "" {
		if rows, err := warehouse.Rows(ctx, s, g.Suspect); err != nil || len(rows) == 0 {
			return err
		}
	}
	var found offenders
	if _, err := s.Query(ctx, g.Query, &found); err != nil || found.total == 0 {
		return err
	}
	return fmt.Errorf("%s: %s", g.Refusal, List(found.examples, int64(found.total)))
}

// List joins the examples of so many offenders.
func List(examples []string, total int64) string {
	list := strings.Join(examples, "; ")
	if more := total - int64(len(examples)); more > 0 {
		list += "; and " + humanize.Comma(more) + " more"
	}
	return list
}

type offenders struct {
	columns  schema.Columns
	examples []string
	total    int
}

func (o *offenders) Columns(columns schema.Columns) error {
	o.columns = columns[:len(columns)-1]
	return nil
}

func (o *offenders) Row(row warehouse.Row) (err error) {
	o.examples = append(o.examples, Show(o.columns, row))
	o.total, err = strconv.Atoi(row[len(o.columns)].String)
	return err
}

// Show names a row in a message, by its first values, which are those of the columns.
func Show(columns schema.Columns, row warehouse.Row) string {
	pairs := row[:len(columns)].Strings()
	for i, c := range columns {
		if c.Type.IsText() && row[i].Valid {
			pairs[i] = fmt.Sprintf("%.80q", pairs[i])
		}
		pairs[i] = c.Name + " = " + pairs[i]
	}
	return strings.Join(pairs, ", ")
}
