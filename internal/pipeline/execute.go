package pipeline

import (
	"context"
	"fmt"
	"strconv"

	"dayend/internal/apply"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// do executes a plan, or prints it.
func (r *run) do(ctx context.Context, plan apply.Plan) error {
	for _, step := range plan {
		if g := step.Guard; g != nil && r.explain != nil {
			fmt.Fprintf(r.explain, "-- Must find nothing: %s\n%s;\n\n", g.Refusal, g.Query)
			continue
		} else if g != nil {
			if err := g.Enforce(ctx, r.session); err != nil {
				return err
			}
			continue
		}
		n, err := r.exec(ctx, step.SQL)
		if err != nil {
			return err
		}
		switch step.Effect {
		case apply.Writes:
			r.entry.Written += n
		case apply.Retires:
			r.entry.Retired += n
		}
	}
	return nil
}

func (r *run) exec(ctx context.Context, statement string) (int64, error) {
	if r.explain != nil {
		_, err := fmt.Fprintf(r.explain, "%s;\n\n", statement)
		return 0, err
	}
	return r.session.Exec(ctx, statement)
}

// row returns the one row of a query, or prints the query.
func (r *run) row(ctx context.Context, query string) (warehouse.Row, error) {
	if r.explain != nil {
		_, err := r.exec(ctx, query)
		return nil, err
	}
	rows, err := warehouse.Rows(ctx, r.session, query)
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

// describe returns a query's columns, or none if the tables that it reads have only been printed.
func (r *run) describe(ctx context.Context, query string) (schema.Columns, error) {
	if r.explain != nil {
		return nil, nil
	}
	return r.session.Describe(ctx, query)
}

func (r *run) count(ctx context.Context, relation string) (int64, error) {
	if r.explain != nil {
		return 0, nil
	}
	row, err := r.row(ctx, "SELECT count(*) FROM "+relation+" AS s")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(row[0].String, 10, 64)
}

// materialize makes a temporary table of a query's rows.
func (r *run) materialize(ctx context.Context, table, query string) error {
	if _, err := r.exec(ctx, "CREATE TEMPORARY TABLE "+table+" AS "+query); err != nil {
		return err
	}
	return r.analyze(ctx, schema.Table{Name: table})
}

func (r *run) analyze(ctx context.Context, tables ...schema.Table) error {
	for _, table := range tables {
		if statement := r.session.Dialect().Analyze(table); statement != "" && table.Name != "" {
			if _, err := r.exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	return nil
}
