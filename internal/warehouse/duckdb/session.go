package duckdb

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

type session struct {
	db   *database
	life context.Context // ends with Close
	end  context.CancelFunc

	mu     sync.Mutex // held during a call, as closing the database closes its sessions
	conn   capi.Connection
	failed bool // a call has failed since the last BEGIN, COMMIT or ROLLBACK

	scanning  bool // the statement reads a source
	unordered bool // the engine may reorder rows; see setOrder
}

func (*session) Dialect() warehouse.Dialect { return dialect{} }

func (s *session) Close() error {
	s.end()
	s.mu.Lock()
	capi.Disconnect(&s.conn)
	s.mu.Unlock()

	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	delete(s.db.sessions, s)
	return nil
}

// call runs work, which uses the connection, and interrupts it if ctx ends.
func (s *session) call(ctx context.Context, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return warehouse.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	defer s.interruptOn(ctx)()
	defer s.interruptOn(s.life)()
	err := work()
	if err == nil {
		return nil
	}
	s.failed = true
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case s.life.Err() != nil:
		return warehouse.ErrClosed
	}
	return err
}

// interruptOn interrupts the engine from when ctx ends until stop is called. It
// must go on doing so, as each stage of a statement clears the flag.
func (s *session) interruptOn(ctx context.Context) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			capi.Interrupt(s.conn)
			select {
			case <-finished:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		if !unwatch() {
			close(finished)
			<-stopped
		}
	}
}

func (s *session) Exec(ctx context.Context, statement string) (int64, error) {
	return s.Query(ctx, statement, nil)
}

func (s *session) Query(ctx context.Context, statement string, sink warehouse.Sink) (n int64, err error) {
	err = s.call(ctx, func() error {
		n, err = s.run(statement, sink)
		return err
	})
	return n, err
}

// run runs a statement. A nil sink drops the rows.
func (s *session) run(statement string, sink warehouse.Sink) (int64, error) {
	return s.runSteps(statement, func(step capi.PreparedStatement) (int64, error) { return s.execute(step, sink) })
}

// runSteps runs a statement, which the engine may expand into several, as it does
// PIVOT. The last of them gives the result, and is left to last to execute.
func (s *session) runSteps(statement string, last func(capi.PreparedStatement) (int64, error)) (n int64, err error) {
	steps, count, err := s.parse(statement)
	if err != nil {
		return 0, err
	}
	defer capi.DestroyExtracted(&steps)
	defer s.db.guardLog()
	for i := range count {
		execute := last
		if i < count-1 {
			execute = func(step capi.PreparedStatement) (int64, error) { return s.execute(step, nil) }
		}
		if s.unordered != s.scanning {
			s.setOrder()
		}
		err := s.prepare(steps, i, func(step capi.PreparedStatement) (err error) {
			doomed := s.commitsInVain(step, statement)
			if n, err = execute(step); err == nil && doomed {
				return warehouse.ErrRolledBack
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return n, nil
}

// setOrder lets the engine reorder rows while it reads a source, which it would
// otherwise do on one thread. No other statement may run so: a streamed result
// would lose its ORDER BY. The setting cannot change in a transaction that has
// failed, but no query can run there either, and the next statement tries again.
func (s *session) setOrder() {
	var result capi.Result
	defer capi.DestroyResult(&result)
	set := "SET SESSION preserve_insertion_order = " + strconv.FormatBool(!s.scanning)
	if capi.Query(s.conn, set, &result) == capi.StateSuccess {
		s.unordered = s.scanning
	}
}

func (s *session) parse(statement string) (steps capi.ExtractedStatements, count capi.IdxT, err error) {
	if strings.ContainsRune(statement, 0) {
		return steps, 0, warehouse.ErrNUL
	}
	if count = capi.ExtractStatements(s.conn, statement, &steps); count == 0 {
		if message := capi.ExtractStatementsError(steps); message != "" {
			capi.DestroyExtracted(&steps)
			return steps, 0, errors.New(message)
		}
	}
	return steps, count, nil
}

func (s *session) prepare(steps capi.ExtractedStatements, i capi.IdxT, use func(capi.PreparedStatement) error) error {
	var step capi.PreparedStatement
	defer capi.DestroyPrepare(&step)
	if capi.PrepareExtractedStatement(s.conn, steps, i, &step) == capi.StateError {
		return errors.New(capi.PrepareError(step))
	}
	return use(step)
}

// commitsInVain reports whether step commits a transaction that has failed. The
// engine would roll it back and report success.
func (s *session) commitsInVain(step capi.PreparedStatement, statement string) bool {
	if !s.failed || capi.PreparedStatementType(step) != capi.StatementTypeTransaction {
		return false
	}
	s.failed = false
	if !warehouse.IsCommit(statement) {
		return false
	}
	_, err := s.run("SELECT 1", nil)
	return err != nil
}

func (s *session) Describe(ctx context.Context, query string) (columns schema.Columns, err error) {
	err = s.call(ctx, func() error {
		columns, err = s.describe(query)
		return err
	})
	return columns, err
}

func (s *session) describe(query string) (columns schema.Columns, err error) {
	steps, count, err := s.parse(query)
	if err != nil {
		return nil, err
	}
	defer capi.DestroyExtracted(&steps)
	if count == 1 {
		err = s.prepare(steps, 0, func(step capi.PreparedStatement) (err error) {
			columns, err = s.db.columns(capi.PreparedStatementColumnCount(step), func(i capi.IdxT) (string, capi.LogicalType) {
				return capi.PreparedStatementColumnName(step, i), capi.PreparedStatementColumnLogicalType(step, i)
			})
			return err
		})
		if err != nil || len(columns) > 0 && columns[0].Type != (schema.Type{}) {
			return columns, err
		}
	}
	// It is one such as PIVOT, whose columns depend on the data.
	var h heading
	_, err = s.run("FROM ("+strings.TrimRight(query, "; \t\r\n")+"\n) LIMIT 0", &h)
	return h.columns, err
}

// heading is a sink that keeps only the columns.
type heading struct{ columns schema.Columns }

func (h *heading) Columns(columns schema.Columns) error {
	h.columns = columns
	return nil
}

func (*heading) Row(warehouse.Row) error { return nil }

func (s *session) Columns(ctx context.Context, table schema.Table) (columns schema.Columns, err error) {
	err = s.call(ctx, func() error {
		found, err := s.exists(table)
		if found && err == nil {
			columns, err = s.describe("FROM " + warehouse.QuoteTable(table))
		}
		return err
	})
	return columns, err
}

// exists looks a table or view up directly, as a query on the catalog takes
// longer the more tables there are. To the engine, finding a view is an error,
// which must not end the transaction.
func (s *session) exists(table schema.Table) (bool, error) {
	const policy = "SET current_transaction_invalidation_policy = "
	if _, err := s.run(policy+"'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'", nil); err != nil {
		return false, err
	}
	var d capi.TableDescription
	defer capi.TableDescriptionDestroy(&d)
	found := capi.TableDescriptionCreateExt(s.conn, "", table.Schema, table.Name, &d) == capi.StateSuccess ||
		!strings.HasPrefix(capi.TableDescriptionError(d), "No table with")
	_, err := s.run(policy+"'STANDARD_POLICY'", nil)
	return found, err
}

func (s *session) Views(ctx context.Context) (map[schema.Table]string, error) {
	return warehouse.ViewsFrom(ctx, s, `SELECT lower(schema_name), lower(view_name), sql FROM duckdb_views()
		WHERE NOT internal AND database_name = current_database()`)
}
