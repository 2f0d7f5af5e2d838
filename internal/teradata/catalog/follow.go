package catalog

import (
	"cmp"
	"context"

	"dayend/internal/schema"
	"dayend/internal/sqltext"
	"dayend/internal/warehouse"
)

// Follow is told of a statement in the engine's own SQL that has just succeeded.
// A definition goes with its table, and so is never taken for that of a later one.
func (c Catalog) Follow(ctx context.Context, statement string) error {
	tables, replaced, newName := sqltext.Removed(statement)
	if len(tables) == 0 {
		return nil
	}
	if there, err := c.writable(ctx); !there {
		return err
	}
	for _, name := range tables {
		name.Schema = cmp.Or(name.Schema, c.Engine.Dialect().DefaultSchema())
		r, err := c.record(ctx, name)
		if err != nil {
			return err
		} else if r == nil {
			continue
		}
		if !replaced {
			if actual, err := c.Engine.Columns(ctx, name); err != nil {
				return err
			} else if len(actual) > 0 { // it was a temporary table of the same name
				continue
			}
		}
		if err = c.Forget(ctx, name); err == nil && newName != "" {
			err = c.put(ctx, schema.Table{Schema: name.Schema, Name: newName}, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writable reports whether the warehouse has a catalogue that this session may change.
func (c Catalog) writable(ctx context.Context) (bool, error) {
	if !c.onPostgres() {
		columns, err := c.Engine.Columns(ctx, schema.Table{Schema: "dayend", Name: "teradata_tables"})
		return len(columns) > 0, err
	}
	rows, err := warehouse.Rows(ctx, c.Engine, `SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE nspname = 'dayend' AND relname = 'teradata_tables' AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'DELETE')`)
	return len(rows) > 0, err
}
