package session

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/syntax"
	"dayend/internal/teradata/translate"
	"dayend/internal/warehouse"
)

// manyRecords is how many are worth inserting together.
const manyRecords = 8

// insertTogether runs a request of one INSERT ... VALUES for all its records as one
// INSERT ... SELECT, if it can. One at a time, each would search the table for its key.
func (s *Session) insertTogether(ctx context.Context, r *request, fields []catalog.Column) (n int64, done bool, err error) {
	insert, ok := unwrapUsing(r.stmts[0]).(*syntax.Insert)
	if !ok || len(r.stmts) > 1 || len(fields) == 0 || len(r.records) < manyRecords || !plainValues(insert) {
		return 0, false, nil
	}
	listing, params := s.listRecords(fields, r.records)
	if listing == nil {
		return 0, false, nil
	}
	given := listing.Table(schema.Table{Name: "dayend records"}, s.engine.Dialect())
	rows := &syntax.Select{Span: insert.Span, From: []syntax.Source{&syntax.Table{Span: insert.Span, Name: syntax.Name{Name: syntax.Ident{Name: given.Name.Name}}}}}
	for _, value := range insert.Values {
		rows.Items = append(rows.Items, &syntax.Item{Span: insert.Span, X: value})
	}
	all := *insert
	all.Values, all.Query = nil, &syntax.Query{Span: insert.Span, Body: rows}

	var target *catalog.Table
	n, err = s.perform(ctx, r, &all, func(env *translate.Env) (translate.Plan, error) {
		lookup := env.Lookup
		env.Params, env.Lookup = params, func(name schema.Table) (*catalog.Table, error) {
			if name == given.Name {
				return given, nil
			}
			return lookup(name)
		}
		plan, err := translate.Statement(env, r.src, &all)
		if err == nil {
			target, err = lookup(plan.Writes[0])
		}
		return plan, err
	})
	if err == nil && n < int64(len(r.records)) { // a SET table has dropped a row that VALUES must not repeat
		err = duplicate(target)
	}
	return n, true, err
}

// plainValues reports whether an INSERT has values that mean the same in a select list.
func plainValues(insert *syntax.Insert) bool {
	plain := len(insert.Values) > 0
	syntax.Inspect(insert, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Column, *syntax.Query:
			plain = false
		case *syntax.Call:
			plain = plain && n.Name != "DEFAULT" && n.Over == nil && !scalar.IsAggregate(n.Name)
		}
		return plain
	})
	return plain
}

// listRecords returns the records as rows, and each field as its column. It returns nil if some value needs a statement of its own.
func (s *Session) listRecords(fields []catalog.Column, records []warehouse.Row) (*catalog.Listing, map[string]scalar.Value) {
	listing, params := &catalog.Listing{Columns: slices.Clone(fields)}, map[string]scalar.Value{}
	for i, field := range fields {
		name := fmt.Sprint("dayend_field_", i)
		listing.Columns[i].Stored, params[strings.ToLower(field.Name)] = name, scalar.Value{SQL: name, Type: field.Type}
	}
	for _, record := range records {
		values, err := s.bind(fields, record)
		if err != nil {
			return nil, nil
		}
		row := make(warehouse.Row, len(fields))
		for i, field := range fields {
			v := values[strings.ToLower(field.Name)]
			if row[i] = (sql.NullString{String: v.Text, Valid: record[i].Valid}); row[i].Valid && !v.Constant || !catalog.Carries(field.Type, v.Text) {
				return nil, nil
			}
		}
		listing.Rows = append(listing.Rows, row)
	}
	return listing, params
}

func duplicate(table *catalog.Table) *scalar.Error {
	switch at := slices.IndexFunc(table.Indexes, func(index catalog.Index) bool { return index.Unique }); {
	case at < 0:
		return refusal(errDuplicateRow, "Duplicate row error in %s.", table.Name)
	case table.Indexes[at].Primary:
		return refusal(errDuplicatePrimary, "Duplicate unique prime key error in %s.", table.Name)
	}
	return refusal(errDuplicateIndex, "Secondary index uniqueness violation in %s.", table.Name)
}
