package session

import (
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// Request is one statement, or several that succeed or fail together.
type Request struct {
	Text string
	Line int // the script's line that Text starts on

	// Using holds records for the request's USING, each value spelled as a
	// warehouse.Row spells its field's type. The statements run once for each
	// record, all as one request, and their counts add up. That is much faster
	// than a request for each.
	Using []warehouse.Row
}

// Result is what one statement did.
type Result struct {
	// Kind is the statement's first words, in full: SELECT, INSERT, UPDATE, DELETE,
	// MERGE, CREATE TABLE, REPLACE VIEW, DROP TABLE, ALTER TABLE, RENAME TABLE,
	// COMMENT, COLLECT STATISTICS, BEGIN TRANSACTION, END TRANSACTION, COMMIT,
	// ROLLBACK, DATABASE, SET SESSION, SET QUERY_BAND, HELP, SHOW, ECHO, NULL and so on.
	Kind  string
	Count int64 // the activity count: rows returned or changed
	Line  int
}

// Sink receives result sets. An error from it fails the request and is returned.
type Sink interface {
	// Columns starts the rows of the request's statement of that number, from 1.
	Columns(statement int, columns []catalog.Column) error

	// Row may keep the strings, but not the slice. A CHAR comes without its padding.
	Row(warehouse.Row) error
}

// Failure is a request that failed. The session goes on.
type Failure struct {
	Err       *scalar.Error // its Line is the script's
	Statement int           // the request's statement that failed, from 1

	// RolledBack means that earlier requests of the transaction were undone too.
	RolledBack bool
}

func (f *Failure) Error() string { return f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }
