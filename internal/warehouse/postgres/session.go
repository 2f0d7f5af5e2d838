package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

type session struct {
	conn   *pgconn.PgConn
	forget func() bool // stops the warehouse's Close from dropping conn
}

func (*session) Dialect() warehouse.Dialect { return dialect{} }

func (s *session) Close() error {
	s.forget()
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	// The server rolls back in any case; this waits until the locks are free.
	if !s.conn.IsClosed() && s.conn.TxStatus() != 'I' {
		_ = s.conn.Exec(ctx, "ROLLBACK").Close()
	}
	_ = s.conn.Close(ctx) // a lost session is as closed as it can be
	return nil
}

// check refuses what should not be sent.
func (s *session) check(ctx context.Context, statement string) error {
	switch {
	case s.conn.IsClosed():
		return warehouse.ErrClosed
	case strings.ContainsRune(statement, 0):
		return warehouse.ErrNUL
	}
	return ctx.Err()
}

// explain adds what else the server said about an error.
func explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, more := range []string{e.Detail, e.Hint, e.Where} {
			if more != "" {
				err = fmt.Errorf("%w; %s", err, strings.TrimSuffix(more, "."))
			}
		}
	}
	return err
}

// value returns the one value of a query; nil is NULL.
func (s *session) value(ctx context.Context, query string) ([]byte, error) {
	if err := s.check(ctx, query); err != nil {
		return nil, err
	}
	result := s.conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, explain(ctx, result.Err)
	}
	return result.Rows[0][0], nil
}

func (s *session) Exec(ctx context.Context, statement string) (int64, error) {
	if err := s.check(ctx, statement); err != nil {
		return 0, err
	}
	return finish(ctx, statement, s.conn.ExecParams(ctx, statement, nil, nil, nil, nil))
}

// finish drops a result's remaining rows and returns the count of rows changed.
func finish(ctx context.Context, statement string, result *pgconn.ResultReader) (int64, error) {
	hasRows := len(result.FieldDescriptions()) > 0
	tag, err := result.Close()
	switch {
	case err != nil:
		return 0, explain(ctx, err)
	case tag.String() == "ROLLBACK" && warehouse.IsCommit(statement):
		return 0, warehouse.ErrRolledBack
	case tag.Select() && hasRows: // CREATE TABLE AS has the same tag
		return 0, nil
	}
	return tag.RowsAffected(), nil
}

func (s *session) Query(ctx context.Context, statement string, sink warehouse.Sink) (int64, error) {
	// Naming a type may take a query, which cannot run once rows are on their way.
	columns, err := s.Describe(ctx, statement)
	if err != nil {
		return 0, err
	}
	if len(columns) == 0 {
		return s.Exec(ctx, statement)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	result := s.conn.ExecParams(running, statement, nil, nil, nil, nil)
	if err := stream(result, columns, sink); err != nil {
		stop()
		_, _ = result.Close() // cancelled, or complete
		return 0, err
	}
	return finish(ctx, statement, result)
}

func stream(result *pgconn.ResultReader, columns schema.Columns, sink warehouse.Sink) error {
	fields := result.FieldDescriptions()
	switch len(fields) {
	case 0:
		return nil // it failed, as Close will say
	case len(columns):
	default:
		return errChanged
	}
	if err := sink.Columns(columns); err != nil {
		return err
	}
	row := make(warehouse.Row, len(columns))
	for result.NextRow() {
		for i, value := range result.Values() {
			row[i] = sql.NullString{String: spell(value, fields[i].DataTypeOID), Valid: value != nil}
		}
		if err := sink.Row(row); err != nil {
			return err
		}
	}
	return nil
}

// spell turns the server's text for a value into warehouse.Row's.
func spell(value []byte, oid uint32) string {
	switch {
	case oid == pgtype.BoolOID && string(value) == "t":
		return "true"
	case oid == pgtype.BoolOID && string(value) == "f":
		return "false"
	case oid == pgtype.BPCharOID:
		return strings.TrimRight(string(value), " ")
	}
	return string(value)
}

func (s *session) Describe(ctx context.Context, query string) (schema.Columns, error) {
	fields, err := s.fields(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.columns(ctx, fields)
}

func (s *session) fields(ctx context.Context, query string) ([]pgconn.FieldDescription, error) {
	if err := s.check(ctx, query); err != nil {
		return nil, err
	}
	description, err := s.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, explain(ctx, err)
	}
	return description.Fields, nil
}

func (s *session) Columns(ctx context.Context, table schema.Table) (schema.Columns, error) {
	name := warehouse.QuoteTable(table)
	found, err := s.value(ctx, "SELECT pg_catalog.to_regclass("+warehouse.QuoteText(name)+")")
	if err != nil || found == nil {
		return nil, err
	}
	return s.Describe(ctx, "TABLE "+name)
}

func (s *session) Views(ctx context.Context) (map[schema.Table]string, error) {
	return warehouse.ViewsFrom(ctx, s, `SELECT schemaname, viewname, definition FROM pg_catalog.pg_views
		WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema'`)
}
