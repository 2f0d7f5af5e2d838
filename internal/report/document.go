package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dayend/internal/docx"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// A document gives a template the results of queries.
type document struct {
	ctx     context.Context
	session warehouse.Session
	Order
	results map[string]*result
	rows    int64
}

// A result is a query's columns and its current row.
type result struct {
	columns schema.Columns
	row     warehouse.Row
}

func writeDocument(ctx context.Context, session warehouse.Session, o Order, w io.Writer) (int64, error) {
	d := &document{ctx: ctx, session: session, Order: o, results: map[string]*result{}}
	for name, value := range o.Values {
		d.results[name] = &result{schema.Columns{{Name: name, Type: schema.Type{Kind: value.Kind}}}, warehouse.Row{{String: value.Text, Valid: true}}}
	}
	for _, query := range o.Spec.Values {
		if err := d.single(query); err != nil {
			return 0, err
		}
	}
	err := o.Spec.Template.Fill(w, d)
	return d.rows, err
}

func (d *document) single(query project.NamedQuery) error {
	var only warehouse.Row
	err := d.read(query, nil, func(r *result) error {
		if only != nil {
			return errors.New("it gives several rows, and one under values must give one; for a table's rows, put it under tables")
		}
		only = slices.Clone(r.row)
		return nil
	})
	if err == nil && only == nil {
		err = fmt.Errorf("query %s: it gives no row, and one under values must give one", query.Name)
	}
	d.results[strings.ToLower(query.Name)].row = only
	return err
}

// Rows implements docx.Data.
func (d *document) Rows(name string, holders []*docx.Placeholder, write func() error) error {
	at := slices.IndexFunc(d.Spec.Tables, func(q project.NamedQuery) bool { return strings.ToLower(q.Name) == name })
	return d.read(d.Spec.Tables[at], holders, func(*result) error { return write() })
}

// read runs a query. It checks the holders first, so that a mistake shows on a day with no rows too.
func (d *document) read(query project.NamedQuery, holders []*docx.Placeholder, each func(*result) error) error {
	r, before := &result{}, d.rows
	d.results[strings.ToLower(query.Name)] = r
	_, err := d.session.Query(d.ctx, d.Bind(query.SQL), sink{
		columns: func(columns schema.Columns) error {
			r.columns = columns
			for _, holder := range holders {
				if _, err := r.find(holder); err != nil {
					return err
				}
			}
			return nil
		},
		row: func(row warehouse.Row) error {
			r.row = row
			d.rows++
			return each(r)
		},
	})
	return d.done(query, d.rows-before, err)
}

// Value implements docx.Data.
func (d *document) Value(holder *docx.Placeholder) (string, error) {
	r := d.results[holder.Name]
	at, err := r.find(holder)
	if err != nil || !r.row[at].Valid {
		return "", err
	}
	return holder.Format.Apply(r.row[at].String), nil
}

// find returns the column that a placeholder stands for.
func (r *result) find(holder *docx.Placeholder) (int, error) {
	at := r.columns.Index(holder.Column)
	var err error
	switch {
	case holder.Column == "" && len(r.columns) == 1:
		at, err = 0, holder.Format.Check(r.columns[0].Type)
	case holder.Column == "":
		err = fmt.Errorf("say which column, as in {{%s.COLUMN}}; it has %s", holder.Name, strings.Join(r.columns.Names(), ", "))
	case at < 0:
		err = fmt.Errorf("%s has no column %q%s", holder.Name, holder.Column, schema.DidYouMean(holder.Column, r.columns.Names()))
	case r.columns[at+1:].Has(holder.Column):
		err = fmt.Errorf("%s has two columns named %q", holder.Name, holder.Column)
	default:
		err = holder.Format.Check(r.columns[at].Type)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", holder.Text, err)
	}
	return at, nil
}

type sink struct {
	columns func(schema.Columns) error
	row     func(warehouse.Row) error
}

func (s sink) Columns(columns schema.Columns) error { return s.columns(columns) }

func (s sink) Row(row warehouse.Row) error { return s.row(row) }
