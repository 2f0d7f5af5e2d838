package extract_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"dayend/internal/extract"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func foreign(engine, address string) extract.Foreign {
	return extract.Foreign{Engine: engine, Address: address, Redact: func(text string) string { return text }}
}

func sessions(w warehouse.Warehouse) extract.Sessions { return w.Session }

func query(text string) extract.Request { return extract.Request{Query: text} }

// A sink is a DuckDB database that extracts are loaded into, to look at them.
type sink struct{ warehouse.Session }

func newSink(t *testing.T) sink {
	s := warehousetest.Session(t, warehousetest.DuckDB.Open(t))
	warehousetest.Exec(t, s, "SET TimeZone = 'UTC'")
	return sink{s}
}

// load makes the table got of the request's rows, and returns its columns as name and type.
func (s sink) load(ctx context.Context, source extract.Source, r extract.Request) (string, error) {
	reading, err := source.Open(ctx, r)
	if err != nil {
		return "", err
	}
	defer reading.Close()
	return s.store(ctx, reading)
}

func (s sink) store(ctx context.Context, reading extract.Reading) (string, error) {
	var described, defined []string
	for _, c := range reading.Columns() {
		described = append(described, c.Name+" "+c.Type.String())
		defined = append(defined, warehouse.Quote(c.Name)+" "+s.Dialect().Type(c.Type))
	}
	if _, err := s.Exec(ctx, "CREATE OR REPLACE TABLE got ("+strings.Join(defined, ", ")+")"); err != nil {
		return "", err
	}
	return strings.Join(described, ", "), reading.Stream(ctx, func(rows warehouse.Source) error {
		_, err := s.Load(ctx, schema.Table{Name: "got"}, rows)
		return err
	})
}

// want checks a request's columns, unless they are "", and its rows in any order.
func (s sink) want(t *testing.T, source extract.Source, r extract.Request, columns string, rows ...string) {
	t.Helper()
	described, err := s.load(t.Context(), source, r)
	if err != nil {
		t.Fatalf("%s: %v", r.Query, err)
	}
	if columns != "" && described != columns {
		t.Errorf("%s\n got %s\nwant %s", r.Query, described, columns)
	}
	got := slices.Sorted(slices.Values(warehousetest.Lines(t, s, "FROM got")))
	if slices.Sort(rows); !slices.Equal(got, rows) {
		t.Errorf("%s\n got %q\nwant %q", r.Query, got, rows)
	}
}

// refuses checks that a request fails with a message that has all the parts.
func (s sink) refuses(t *testing.T, source extract.Source, r extract.Request, parts ...string) {
	t.Helper()
	_, err := s.load(t.Context(), source, r)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got %v, want an error with %q", r.Query, err, part)
		}
	}
}

// cutShort calls cut after the first batch, and checks that the rest is an error and not the end.
func cutShort(t *testing.T, source extract.Source, r extract.Request, cut func()) {
	t.Helper()
	reading, err := source.Open(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	defer reading.Close()
	batches := 0
	err = reading.Stream(t.Context(), func(rows warehouse.Source) error {
		for ; ; batches++ {
			batch, err := rows.Next()
			if err != nil {
				if err == io.EOF { //nolint:errorlint // only the bare one means the end
					t.Error("the rows ended as if they were whole")
				}
				return err
			}
			if batch.Release(); batches == 0 {
				cut()
			}
		}
	})
	if batches == 0 || err == nil || errors.Is(err, context.Canceled) {
		t.Errorf("after %d batches: %v", batches, err)
	}
}

// awkward is a parameter that would break out of careless quotes.
const awkward = `o'clock \' OR 1=1 -- :date ? 柜台\`

var params = map[string]schema.Value{
	"date": {Kind: schema.Date, Text: "2026-01-02"}, "name": schema.TextValue(awkward),
	"n": {Kind: schema.BigInt, Text: "-3"}, "yes": {Kind: schema.Boolean, Text: "true"},
}

func declared(t *testing.T, name, typeName string) schema.Columns {
	parsed, err := schema.ParseType(typeName)
	if err != nil {
		t.Fatal(err)
	}
	return schema.Columns{{Name: name, Type: parsed}}
}
