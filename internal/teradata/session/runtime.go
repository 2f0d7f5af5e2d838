package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"dayend/internal/ledger"
	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// installed holds the checksum of the functions that the warehouse has.
const installed = "dayend.teradata_runtime"

// Prepare gives a warehouse the schema dayend and the functions that translated
// SQL calls, unless it has them. The session must not be in a transaction.
func Prepare(ctx context.Context, engine warehouse.Session) error {
	statements := scalar.Runtime(engine.Dialect())
	checksum := fmt.Sprintf("'%016x'", xxh3.HashString(strings.Join(statements, ";")))
	current := func() (bool, error) {
		columns, err := engine.Columns(ctx, schema.Table{Schema: ledger.Schema, Name: "teradata_runtime"})
		if len(columns) == 0 {
			return false, err
		}
		rows, err := warehouse.Rows(ctx, engine, "SELECT 1 FROM "+installed+" WHERE checksum = "+checksum)
		return len(rows) > 0, err
	}
	done, err := current()
	if err != nil {
		return err
	}
	if !done {
		locks := newLocks(engine)
		defer locks.free(context.WithoutCancel(ctx), nil)
		if err := locks.take(ctx, schema.Table{Schema: ledger.Schema}); err != nil {
			return err
		}
	}
	if err := ledger.Prepare(ctx, engine); err != nil || done {
		return err
	}
	return warehouse.Transact(ctx, engine, func() error {
		if done, err := current(); done || err != nil {
			return err
		}
		for _, statement := range append(statements, "DELETE FROM "+installed+" WHERE checksum <> ''", "INSERT INTO "+installed+" VALUES ("+checksum+")") {
			if _, err := engine.Exec(ctx, statement); err != nil {
				return fmt.Errorf("installing the functions of Teradata's SQL: %w", err)
			}
		}
		return nil
	})
}
