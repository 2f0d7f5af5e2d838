package backup

import (
	"context"
	"fmt"
	"slices"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// PostgreSQL's triggers would change restored rows or write other tables, and its foreign keys would
// refuse them until the last table is in. This gives a table, the statement that puts one such thing
// of its own or of a partition's aside, and the statement that puts it back.
const postgresHindrances = `SELECT nspname, relname, format('ALTER TABLE %s %s', altered, aside), format('ALTER TABLE %s %s', altered, back) FROM (
		SELECT tgrelid, format('ONLY %s', CAST(tgrelid AS regclass)), format('DISABLE TRIGGER %I', tgname),
			format('ENABLE %sTRIGGER %I', CASE tgenabled WHEN 'A' THEN 'ALWAYS ' END, tgname)
		FROM pg_trigger WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
		UNION ALL SELECT unnest(ARRAY[conrelid, confrelid]), CAST(CAST(conrelid AS regclass) AS text), format('DROP CONSTRAINT %I', conname),
			format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
		FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
	) AS h (concerned, altered, aside, back)
	JOIN pg_class c ON c.oid = coalesce(pg_partition_root(concerned), concerned) JOIN pg_namespace n ON n.oid = relnamespace ORDER BY 3`

// hindrances returns the statements to run before some tables are emptied, and after all are refilled.
func hindrances(ctx context.Context, s warehouse.Session, tables []schema.Table) (aside, back []string, _ error) {
	if s.Dialect().Name() != "postgres" {
		return nil, nil, vetReferences(ctx, s, tables)
	}
	rows, err := warehouse.Rows(ctx, s, postgresHindrances)
	for _, row := range rows {
		if slices.Contains(tables, schema.Table{Schema: row[0].String, Name: row[1].String}) {
			aside, back = append(aside, row[2].String), append(back, row[3].String)
		}
	}
	return slices.Compact(aside), slices.Compact(back), err
}

// vetReferences refuses a table that DuckDB cannot refill: it neither drops a foreign
// key, nor lets one transaction delete a row and those that refer to it.
func vetReferences(ctx context.Context, s warehouse.Session, tables []schema.Table) error {
	rows, err := warehouse.Rows(ctx, s, `SELECT lower(schema_name), lower(referenced_table), table_name FROM duckdb_constraints()
		WHERE database_name = current_database() AND constraint_type = 'FOREIGN KEY' ORDER BY ALL`)
	for _, row := range rows {
		parent := row[0].String + "." + row[1].String
		if slices.ContainsFunc(tables, func(t schema.Table) bool { return nameOf(t) == parent }) {
			return fmt.Errorf("DuckDB cannot refill %s, as %s.%s has a foreign key to it. Name the other tables, or drop %[2]s.%[3]s and restore it too", parent, row[0].String, row[2].String)
		}
	}
	return err
}

// generated returns, by table, the columns that the engine computes and takes no values for.
func generated(ctx context.Context, s warehouse.Session) (map[string][]string, error) {
	rows, err := warehouse.Rows(ctx, s, `SELECT table_schema, table_name, column_name FROM information_schema.columns
		WHERE table_catalog = current_database() AND is_generated = 'ALWAYS'`)
	names := map[string][]string{}
	for _, row := range rows {
		table := nameOf(schema.Table{Schema: row[0].String, Name: row[1].String})
		names[table] = append(names[table], row[2].String)
	}
	return names, err
}

// lacksType reports whether a type was another PostgreSQL database's own, such as an enum.
func lacksType(ctx context.Context, s warehouse.Session, t schema.Type) (bool, error) {
	if t.Native == "" || s.Dialect().Name() != "postgres" {
		return false, nil
	}
	rows, err := warehouse.Rows(ctx, s, "SELECT 1 WHERE to_regtype("+text(t.Native)+") IS NULL")
	return len(rows) > 0, err
}
