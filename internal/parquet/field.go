package parquet

import (
	"encoding/binary"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/float16"
	pq "github.com/apache/arrow-go/v18/parquet"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"dayend/internal/schema"
)

// field is one of a file's columns.
type field struct {
	schema.Column
	reading
	leaf    int   // its place among the stored columns
	refusal error // why it cannot be read
}

func fieldsOf(s *pqschema.Schema) (fields []field) {
	for leaf := range s.NumColumns() {
		top := s.ColumnRoot(leaf)
		switch {
		case top.Type() == pqschema.Primitive && top.RepetitionType() != pq.Repetitions.Repeated:
			fields = append(fields, fieldOf(leaf, s.Column(leaf), schema.Type{}, nil))
		case leaf == 0 || top != s.ColumnRoot(leaf-1):
			fields = append(fields, field{
				Column:  schema.Column{Name: top.Name(), Type: schema.Type{Native: "nested"}},
				refusal: fmt.Errorf("column %s is a list, a map or a struct, and a table's columns hold single values", top.Name()),
			})
		}
	}
	return fields
}

// fieldOf gives a stored column the narrowest type that holds all its values: an
// unsigned integer takes the next size, and a decimal of over 38 digits is text.
// Types that only engines know, an instant among them, travel as text.
func fieldOf(leaf int, c *pqschema.Column, wanted schema.Type, zone *time.Location) field {
	var r reading
	switch logical := c.LogicalType().(type) {
	case pqschema.DecimalLogicalType:
		r = decimals(c.PhysicalType(), logical)
	case pqschema.IntLogicalType:
		r = integers(logical)
	case pqschema.DateLogicalType:
		r = fixed[int32, int32](schema.Type{Kind: schema.Date}, nil)
	case pqschema.TimeLogicalType:
		r = times(logical.TimeUnit(), wanted)
	case pqschema.TimestampLogicalType:
		r = timestamps(logical, wanted, zone)
	case pqschema.StringLogicalType, pqschema.EnumLogicalType, pqschema.JSONLogicalType:
		r = varying(schema.Text, appendText[pq.ByteArray])
	case pqschema.UUIDLogicalType:
		r = varying(schema.Type{Native: "uuid"}, func(text []byte, v pq.FixedLenByteArray) ([]byte, error) {
			b := []byte(v)
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
		})
	case pqschema.IntervalLogicalType:
		r = varying(schema.Type{Native: "interval"}, func(text []byte, v pq.FixedLenByteArray) ([]byte, error) {
			part := binary.LittleEndian.Uint32
			return fmt.Appendf(text, "%d months %d days %d milliseconds", part(v), part(v[4:]), part(v[8:])), nil
		})
	case pqschema.Float16LogicalType:
		r = fixed(single, func(v pq.FixedLenByteArray) (float64, error) { return float64(float16.FromLEBytes(v).Float32()), nil })
	default:
		r = unmarked(c.PhysicalType(), wanted)
	}
	return field{Column: schema.Column{Name: c.Name(), Type: r.typ}, reading: r, leaf: leaf}
}

var single = schema.Type{Kind: schema.Double, Native: "real"}

func unmarked(stored pq.Type, wanted schema.Type) reading {
	switch stored {
	case pq.Types.Boolean:
		return booleans()
	case pq.Types.Int32:
		return fixed[int32, int32](schema.Type{Kind: schema.Integer}, nil)
	case pq.Types.Int64:
		return fixed[int64, int64](schema.Type{Kind: schema.BigInt}, nil)
	case pq.Types.Int96:
		return moments(schema.MaxFraction, func(v pq.Int96) time.Time { return v.ToTime() }, wanted)
	case pq.Types.Float:
		return fixed(single, func(v float32) (float64, error) { return float64(v), nil })
	case pq.Types.Double:
		return fixed[float64, float64](schema.Type{Kind: schema.Double}, nil)
	case pq.Types.FixedLenByteArray:
		return bytesOrText[pq.FixedLenByteArray](wanted)
	default:
		return bytesOrText[pq.ByteArray](wanted)
	}
}

func bytesOrText[P ~[]byte](wanted schema.Type) reading {
	if wanted.IsText() {
		return varying(schema.Text, appendText[P])
	}
	return varying(schema.Type{Kind: schema.Binary}, func(data []byte, v P) ([]byte, error) { return append(data, v...), nil })
}

func appendText[P ~[]byte](text []byte, v P) ([]byte, error) {
	if !utf8.Valid(v) {
		return nil, fmt.Errorf("% .40X is not UTF-8", []byte(v))
	}
	return append(text, v...), nil
}

func integers(t pqschema.IntLogicalType) reading {
	switch bits := t.BitWidth(); {
	case bits == 8, bits == 16 && t.IsSigned():
		return fixed(schema.Type{Kind: schema.SmallInt}, func(v int32) (int16, error) {
			if v != int32(int16(v)) {
				return 0, fmt.Errorf("%d does not fit the column's %d bits", v, bits)
			}
			return int16(v), nil
		})
	case bits == 16, bits == 32 && t.IsSigned():
		return unmarked(pq.Types.Int32, schema.Type{})
	case bits == 32:
		return fixed(schema.Type{Kind: schema.BigInt}, func(v int32) (int64, error) { return int64(uint32(v)), nil })
	case t.IsSigned():
		return unmarked(pq.Types.Int64, schema.Type{})
	}
	return fixed(schema.Type{Kind: schema.Decimal, Precision: 20}, func(v int64) (decimal128.Num, error) {
		return decimal128.FromU64(uint64(v)), nil
	})
}
