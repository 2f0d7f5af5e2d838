package catalog

import (
	"context"
	"slices"

	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
)

// Declare notes what a job declares of its table's columns and the engine has
// not kept: that text is a CHAR, its length, and the digits of a second. What is
// stored already only grows, as the table may hold such values. With made, the
// table is new, and anything stored was another's.
func (c Catalog) Declare(ctx context.Context, name schema.Table, declared schema.Columns, made bool) error {
	if made {
		if err := c.Forget(ctx, name); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(declared, func(d schema.Column) bool {
		return d.Type.IsText() || d.Type.Kind == schema.Time || d.Type.Kind == schema.Timestamp
	}) {
		return nil
	}
	r, err := c.record(ctx, name)
	if err != nil {
		return err
	}
	actual, err := c.Engine.Columns(ctx, name)
	if err != nil {
		return err
	}
	if r == nil || r.kind() != Permanent {
		r = &record{Kind: kindWords[Permanent], Foreign: true}
	}
	changed := false
	for _, a := range actual {
		if at := declared.Index(a.Name); at >= 0 && r.declare(a, declared[at].Type) {
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return c.put(ctx, name, r)
}

// declare reports whether it changed the record.
func (r *record) declare(actual schema.Column, t schema.Type) bool {
	if loose := actual.Type == schema.Text && t.IsText() || actual.Type.Scale == schema.MaxFraction && actual.Type.Kind == t.Kind && !t.IsNumber(); !loose {
		return false
	}
	fresh := columnRecordOf(Column{Name: actual.Name, Stored: actual.Name, Type: scalar.FromSchema(t, scalar.Settings{})})
	fresh.EngineType, fresh.CaseSpecific = actual.Type.String(), nil
	at := r.column(actual.Name)
	if at < 0 && t != actual.Type {
		r.Columns = append(r.Columns, fresh)
		return true
	} else if at < 0 {
		return false
	}
	old := &r.Columns[at]
	if old.column(scalar.Settings{}).Schema().Holds(t) {
		return false
	}
	old.Type, old.Length, old.Scale, old.Format = fresh.Type, fresh.Length, fresh.Scale, ""
	return true
}
