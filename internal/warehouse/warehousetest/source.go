package warehousetest

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Columns reads definitions such as "balance decimal(15,2)".
func Columns(t testing.TB, definitions ...string) schema.Columns {
	t.Helper()
	columns := make(schema.Columns, len(definitions))
	for i, definition := range definitions {
		name, text, _ := strings.Cut(definition, " ")
		typ, err := schema.ParseType(text)
		if text == "binary" {
			typ = schema.Type{Kind: schema.Binary}
		} else if err != nil {
			t.Fatal(err)
		}
		columns[i] = schema.Column{Name: name, Type: typ}
	}
	return columns
}

// Create creates a table with these columns.
func Create(t testing.TB, s warehouse.Session, table schema.Table, columns schema.Columns) {
	t.Helper()
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = warehouse.Quote(c.Name) + " " + s.Dialect().Type(c.Type)
	}
	Exec(t, s, "CREATE TABLE "+warehouse.QuoteTable(table)+" ("+strings.Join(definitions, ", ")+")")
}

// Batch builds a batch from rows that are spelled as Lines returns them.
func Batch(t testing.TB, columns schema.Columns, lines ...string) arrow.RecordBatch {
	t.Helper()
	b := array.NewRecordBuilder(memory.DefaultAllocator, columns.Arrow())
	defer b.Release()
	for _, line := range lines {
		for i, text := range strings.Split(line, "|") {
			if err := appendValue(b.Field(i), text); err != nil {
				t.Fatalf("%s: column %s: %v", line, columns[i].Name, err)
			}
		}
	}
	return b.NewRecordBatch()
}

// appendValue takes a decimal's digits as they are, so it must have its full scale.
func appendValue(field array.Builder, text string) error {
	if text == "NULL" {
		field.AppendNull()
		return nil
	}
	switch b := field.(type) {
	case *array.BinaryBuilder:
		value, err := hex.DecodeString(strings.TrimPrefix(text, `\x`))
		b.Append(value)
		return err
	case *array.Decimal64Builder:
		n, err := unscaled(text)
		b.Append(decimal.Decimal64(n.LowBits()))
		return err
	case *array.Decimal128Builder:
		n, err := unscaled(text)
		b.Append(n)
		return err
	}
	return field.AppendValueFromString(text)
}

func unscaled(text string) (decimal128.Num, error) {
	n, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if !ok {
		return decimal128.Num{}, fmt.Errorf("%q is not a decimal", text)
	}
	return decimal128.FromBigInt(n), nil
}

// Source returns a source of these batches.
func Source(columns schema.Columns, batches ...arrow.RecordBatch) warehouse.Source {
	return Generate(columns, func(i int) (arrow.RecordBatch, error) {
		if i >= len(batches) {
			return nil, io.EOF
		}
		batches[i].Retain()
		return batches[i], nil
	})
}

// Generate returns a source whose Next calls batch with 0, 1, 2 and so on.
func Generate(columns schema.Columns, batch func(i int) (arrow.RecordBatch, error)) warehouse.Source {
	return &generator{columns: columns, batch: batch}
}

type generator struct {
	columns schema.Columns
	batch   func(int) (arrow.RecordBatch, error)
	calls   atomic.Int64
}

func (g *generator) Columns() schema.Columns          { return g.columns }
func (g *generator) Next() (arrow.RecordBatch, error) { return g.batch(int(g.calls.Add(1) - 1)) }
