package quality

import "fmt"

// Dedupe keeps the first of the rows that agree on a key, or with no key, on all columns.
type Dedupe struct{ Key []string }

// Repeated returns a query for the rows that a dedupe drops. The rows must have a Place.
func (r Rows) Repeated(d Dedupe) string {
	if d.Key == nil {
		d.Key = r.Columns.Names()
	}
	return fmt.Sprintf("SELECT r.* FROM %s AS r\n%s\nWHERE r.%s > dayend_first", r.Relation, r.repeats(d.Key, "dayend_key", "min(r."+r.Place+")"), r.Place)
}
