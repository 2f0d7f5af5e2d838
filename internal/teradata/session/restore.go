package session

import (
	"context"
	"fmt"

	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// Restored makes again, for tables that a restore has just put back, what follows from their definitions:
// NOT NULL, sequences, and the copies of the views over them. The engine must not be in a transaction.
func Restored(ctx context.Context, engine warehouse.Session, settings scalar.Settings, tables []schema.Table) error {
	s := newSession(engine, Options{Settings: settings})
	defer s.Close()
	for _, table := range tables {
		if err := warehouse.Transact(ctx, engine, func() error { return s.catalog().Mend(ctx, table) }); err != nil {
			return fmt.Errorf("%s: %w", table, err)
		}
	}
	views, err := s.catalog().Readers(ctx, tables...)
	if len(views) == 0 {
		return err
	}
	if err := Prepare(ctx, engine); err != nil {
		return err
	}
	for _, view := range views {
		if err := s.makeDatabase(ctx, view.Schema); err != nil {
			return err
		}
		if err := warehouse.Transact(ctx, engine, func() error { return s.copyView(ctx, view) }); err != nil {
			return fmt.Errorf("%s: %w", view, err)
		}
	}
	return nil
}
