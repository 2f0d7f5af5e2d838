package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// maxEncoders is more goroutines than one server process can keep up with.
const maxEncoders = 3

func (s *session) Load(ctx context.Context, table schema.Table, source warehouse.Source) (int64, error) {
	target, err := s.Describe(ctx, "SELECT "+warehouse.QuoteAll("", source.Columns().Names())+" FROM "+warehouse.QuoteTable(table))
	if err != nil {
		return 0, err
	}
	for i, c := range source.Columns() {
		if !sameEncoding(c.Type, target[i].Type) {
			return s.loadAndCast(ctx, table, target, source)
		}
	}
	return s.copy(ctx, table, source)
}

// sameEncoding reports whether a column of type to reads what is sent for from.
// The server does not check: it would take a date's bytes for an integer.
func sameEncoding(from, to schema.Type) bool {
	if to.IsText() {
		return from.IsText() || from.Kind == schema.Other
	}
	return from.Kind == to.Kind && (to.Native == "" || to.Kind == schema.Decimal)
}

// loadAndCast loads through a temporary table, for columns such as uuid or real.
func (s *session) loadAndCast(ctx context.Context, table schema.Table, target schema.Columns, source warehouse.Source) (int64, error) {
	scratch := schema.Table{Schema: "pg_temp", Name: "dayend load"}
	var definitions, values []string
	for i, c := range source.Columns() {
		c.Type.Native = ""
		value := warehouse.Quote(c.Name)
		definitions = append(definitions, value+" "+dialect{}.Type(c.Type))
		if to := target[i].Type; !to.IsText() { // a cast would cut text short, where INSERT refuses it
			value = "CAST(" + value + " AS " + dialect{}.Type(to) + ")"
		}
		values = append(values, value)
	}
	name := warehouse.QuoteTable(scratch)
	if _, err := s.Exec(ctx, "CREATE TABLE "+name+" ("+strings.Join(definitions, ", ")+")"); err != nil {
		return 0, err
	}
	// If this fails, so has the transaction or the session, and the table goes with it.
	defer s.Exec(context.WithoutCancel(ctx), "DROP TABLE "+name) //nolint:errcheck // as above
	if _, err := s.copy(ctx, scratch, source); err != nil {
		return 0, err
	}
	return s.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s",
		warehouse.QuoteTable(table), warehouse.QuoteAll("", target.Names()), strings.Join(values, ", "), name))
}

// copy runs a binary COPY, while goroutines read and encode batches ahead of it.
func (s *session) copy(ctx context.Context, table schema.Table, source warehouse.Source) (int64, error) {
	r, w := io.Pipe()
	var sourceErr error
	var encoding sync.WaitGroup
	encoding.Go(func() {
		if sourceErr = writeCopy(ctx, w, source); sourceErr != nil {
			w.CloseWithError(errAbandoned) // not sourceErr, which could pass for the end
		}
		w.Close()
	})
	tag, err := s.conn.CopyFrom(ctx, r, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)",
		warehouse.QuoteTable(table), warehouse.QuoteAll("", source.Columns().Names())))
	r.CloseWithError(errRefused)
	encoding.Wait()
	if sourceErr != nil && !errors.Is(sourceErr, errRefused) {
		return 0, sourceErr
	}
	return tag.RowsAffected(), explain(ctx, err)
}

var (
	errRefused   = errors.New("the server takes no more rows")
	errAbandoned = errors.New("the load was abandoned")
)

// writeCopy writes all of source to w, in any order. Writes to w must be atomic.
func writeCopy(ctx context.Context, w io.Writer, source warehouse.Source) error {
	if _, err := io.WriteString(w, copyHeader); err != nil {
		return err
	}
	columns := source.Columns()
	group, ctx := errgroup.WithContext(ctx)
	for range min(maxEncoders, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			var rows []byte
			for ctx.Err() == nil {
				batch, err := warehouse.NextBatch(source, columns)
				if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a file cut short
					return nil
				} else if err != nil {
					return err
				}
				rows = appendRows(rows[:0], batch)
				batch.Release()
				if _, err := w.Write(rows); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := io.WriteString(w, copyTrailer)
	return err
}
