package pipeline

import (
	"context"
	"slices"

	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/session"
	"dayend/internal/warehouse"
)

// Prepare gives the warehouse what the tables' queries need, if any is in Teradata's
// dialect. Run calls it, but Explain cannot: the session must not be in a transaction.
func Prepare(ctx context.Context, s warehouse.Session, tables ...*project.Table) error {
	if !slices.ContainsFunc(tables, func(t *project.Table) bool { return t.Teradata != nil }) {
		return nil
	}
	return session.Prepare(ctx, s)
}

// translate puts the engine's SQL in place of Teradata's.
func (q *query) translate(ctx context.Context) error {
	site := q.run.Table.Teradata
	if site == nil {
		return nil
	}
	text, columns, err := session.Query(ctx, q.run.session, session.Options{Settings: site.Settings, Database: site.Database, Zone: site.Zone}, q.run.Table.Select)
	for _, c := range columns {
		if c.Kind == scalar.Char {
			q.run.selected = append(q.run.selected, schema.Column{Name: c.Stored, Type: schema.Type{Kind: schema.Char, Length: c.Length}})
		}
	}
	q.text = text
	return err
}

// declare tells Teradata's catalogue the types that the engine may have forgotten.
func (r *run) declare(ctx context.Context, mirrorIsNew bool) error {
	if r.explain != nil {
		return nil
	}
	columns := slices.Concat(r.Table.Columns, r.selected)
	declare := func(table schema.Table, made bool) error {
		if err := (catalog.Catalog{Engine: r.session}).Declare(ctx, table, columns, made); err != nil || !made {
			return err
		}
		return session.CopyViews(ctx, r.session, r.Teradata.Settings, table)
	}
	if err := declare(r.target.Table, r.entry.Made); err != nil || r.target.Rule.Current.Name == "" {
		return err
	}
	return declare(r.target.Rule.Current, mirrorIsNew)
}
