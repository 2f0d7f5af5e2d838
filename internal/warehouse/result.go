package warehouse

import (
	"context"
	"slices"

	"dayend/internal/schema"
)

// Rows runs a query whose result is small and returns all of it.
func Rows(ctx context.Context, s Session, query string) ([]Row, error) {
	var all []Row
	_, err := s.Query(ctx, query, EachRow(func(row Row) error {
		all = append(all, slices.Clone(row))
		return nil
	}))
	return all, err
}

// Strings returns the row's values, with the word NULL for NULL.
func (r Row) Strings() []string {
	values := make([]string, len(r))
	for i, v := range r {
		if values[i] = v.String; !v.Valid {
			values[i] = "NULL"
		}
	}
	return values
}

// ViewsFrom is Session.Views, given the engine's query for the schema, name and
// definition of each.
func ViewsFrom(ctx context.Context, s Session, query string) (map[schema.Table]string, error) {
	rows, err := Rows(ctx, s, query)
	if err != nil {
		return nil, err
	}
	views := make(map[schema.Table]string, len(rows))
	for _, row := range rows {
		views[schema.Table{Schema: row[0].String, Name: row[1].String}] = row[2].String
	}
	return views, nil
}
