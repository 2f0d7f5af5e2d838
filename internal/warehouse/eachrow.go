package warehouse

import "dayend/internal/schema"

// EachRow is a Sink for a caller that knows the columns.
type EachRow func(Row) error

// Columns does nothing.
func (EachRow) Columns(schema.Columns) error { return nil }

// Row calls the function.
func (each EachRow) Row(row Row) error { return each(row) }
