package importer

import (
	"cmp"
	"context"
	"fmt"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Database lists the tables in a schema, or in the session's default one. The
// session must stay open while they are read.
func Database(ctx context.Context, s warehouse.Session, schemaName string) *Tables {
	schemaName = cmp.Or(schemaName, s.Dialect().DefaultSchema())
	ts := newTables("schema " + schemaName)
	listed, err := warehouse.Rows(ctx, s, "select table_schema, table_name from information_schema.tables where table_catalog = current_database()"+
		" and lower(table_schema) = lower("+warehouse.QuoteText(schemaName)+")")
	ts.fail(err)
	for _, row := range listed {
		name := schema.Table{Schema: row[0].String, Name: row[1].String}
		query := "select * from " + warehouse.QuoteTable(name)
		ts.add(name.Name, &table{
			name: name.Name,
			columns: func() ([]string, error) {
				columns, err := s.Describe(ctx, query)
				return columns.Names(), err
			},
			rows: func([]string) ([][]string, error) { return selectText(ctx, s, query) },
		})
	}
	return ts
}

func selectText(ctx context.Context, s warehouse.Session, query string) ([][]string, error) {
	rows, err := warehouse.Rows(ctx, s, query)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, value := range row {
			texts[i] = append(texts[i], value.String)
		}
	}
	return texts, nil
}
