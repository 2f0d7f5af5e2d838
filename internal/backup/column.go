package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Column is a column's name and type.
type Column struct {
	Name   string `json:"name"`
	Type   string `json:"type"`             // dayend's own, which holds all its values
	Native string `json:"native,omitempty"` // the engine's, if that is another

	asText bool // its values travel as text, as a batch could not hold them all
}

// everywhere are the native types that mean the same on every engine.
var everywhere = []string{"real", "uuid", "json", "interval", "timestamp with time zone"}

func columnOf(c schema.Column) Column {
	native := c.Type.Native
	if c.Type.Native = ""; c.Type.Kind == schema.Other {
		c.Type = schema.Text
	}
	return Column{Name: c.Name, Type: c.Type.String(), Native: native}
}

// typed returns the column for the engine that it came from, or for another.
func (c Column) typed(sameEngine bool) (schema.Column, error) {
	t, err := schema.ParseType(c.Type)
	if binary := (schema.Type{Kind: schema.Binary}); c.Type == binary.String() {
		t, err = binary, nil
	}
	if sameEngine || slices.Contains(everywhere, c.Native) {
		t.Native = c.Native
	}
	return schema.Column{Name: c.Name, Type: t}, err
}

// describe returns a table's columns so that no value is lost, on this engine or
// another. That takes a look at the values: a date may be infinite, and an
// engine's own decimals have as many digits as they like.
func describe(ctx context.Context, s warehouse.Session, table schema.Table, declared schema.Columns) ([]Column, error) {
	stored, err := s.Columns(ctx, table)
	if err != nil {
		return nil, err
	}
	columns := make([]Column, len(stored))
	var measures []string
	var measured []int
	for i, c := range stored {
		if at := declared.Index(c.Name); at >= 0 && declared[at].Type.IsText() && s.Dialect().Type(declared[at].Type) == s.Dialect().Type(c.Type) {
			c.Type = declared[at].Type // with the length that the engine does not keep
		}
		columns[i] = columnOf(c)
		if sql := measure(c, s.Dialect()); sql != "" {
			measures, measured = append(measures, sql), append(measured, i)
		}
	}
	if len(measures) == 0 {
		return columns, nil
	}
	rows, err := warehouse.Rows(ctx, s, "SELECT "+strings.Join(measures, ", ")+" FROM "+warehouse.QuoteTable(table))
	if err != nil {
		return nil, err
	}
	for n, i := range measured {
		found, t, c := rows[0][n].String, stored[i].Type, &columns[i]
		if c.asText = found == "true"; warehouse.IsFree(t) {
			c.asText, c.Type = true, schema.Text.String()
			if fitting, ok := warehouse.Fit(t, found); ok {
				c.Type = fitting.String()
			}
		}
	}
	return columns, nil
}

// measure returns an aggregate that is true if a column has a value that a batch
// cannot hold; or for a free decimal, its digits.
func measure(c schema.Column, d warehouse.Dialect) string {
	name := warehouse.Quote(c.Name)
	switch t := c.Type; {
	case warehouse.IsFree(t):
		return warehouse.Digits(c.Name)
	case t.Kind == schema.Decimal && d.Name() == "postgres":
		return "bool_or(" + name + " = 'NaN')"
	case t.Kind == schema.Date, t.Kind == schema.Timestamp:
		return "bool_or(NOT isfinite(" + name + "))"
	case t.Kind == schema.Time:
		return "bool_or(" + name + " = TIME '24:00:00')"
	}
	return ""
}

// selection returns the list that selects the columns as they travel.
func selection(columns []Column) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		if values[i] = warehouse.Quote(c.Name); c.asText {
			values[i] = fmt.Sprintf("CAST(%s AS text) AS %[1]s", values[i])
		}
	}
	return strings.Join(values, ", ")
}
