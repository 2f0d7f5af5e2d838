package quality

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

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
	list := strings.Join(found.examples, "; ")
	if more := found.total - len(found.examples); more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return fmt.Errorf("%s: %s", g.Refusal, list)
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
	values := row.Strings()
	pairs := make([]string, len(o.columns))
	for i, c := range o.columns {
		if c.Type.IsText() && row[i].Valid {
			values[i] = fmt.Sprintf("%.80q", values[i])
		}
		pairs[i] = c.Name + " = " + values[i]
	}
	o.examples = append(o.examples, strings.Join(pairs, ", "))
	o.total, err = strconv.Atoi(values[len(o.columns)])
	return err
}
