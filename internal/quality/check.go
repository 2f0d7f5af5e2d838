// Package quality holds the checks that a date's rows pass before they are committed.
package quality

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
