package postgres

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// The binary format of COPY: a header, then for each row the number of fields
// and each field's length and bytes, then a trailer.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	nullField   = "\xff\xff\xff\xff"
)

// The server counts from 2000-01-01, and Arrow from 1970-01-01.
const (
	epochDays   = 10957
	epochMicros = epochDays * dayMicros
	dayMicros   = 24 * 60 * 60 * 1_000_000
)

// A numeric's base, and its sign below zero.
const base, negative = 10_000, 0x4000

var be = binary.BigEndian

// An encoder appends the field for a column's value i, which is not NULL.
type encoder func(out []byte, i int) []byte

func appendRows(out []byte, batch arrow.RecordBatch) []byte {
	type field struct {
		encode encoder
		valid  []byte // nil if none is NULL
		offset int
	}
	fields := make([]field, batch.NumCols())
	for c, column := range batch.Columns() {
		fields[c] = field{encode: encoderOf(column), offset: column.Data().Offset()}
		if column.NullN() > 0 {
			fields[c].valid = column.NullBitmapBytes()
		}
	}
	for i := range int(batch.NumRows()) {
		out = be.AppendUint16(out, uint16(len(fields)))
		for c := range fields {
			if f := &fields[c]; f.valid == nil || bitutil.BitIsSet(f.valid, f.offset+i) {
				out = f.encode(out, i)
			} else {
				out = append(out, nullField...)
			}
		}
	}
	return out
}

func encoderOf(column arrow.Array) encoder {
	switch a := column.(type) {
	case *array.Boolean:
		return func(out []byte, i int) []byte {
			if a.Value(i) {
				return append(out, 0, 0, 0, 1, 1)
			}
			return append(out, 0, 0, 0, 1, 0)
		}
	case *array.Int16:
		return func(out []byte, i int) []byte { return be.AppendUint16(be.AppendUint32(out, 2), uint16(a.Value(i))) }
	case *array.Int32:
		return func(out []byte, i int) []byte { return append32(out, uint32(a.Value(i))) }
	case *array.Int64:
		return func(out []byte, i int) []byte { return append64(out, uint64(a.Value(i))) }
	case *array.Float64:
		return func(out []byte, i int) []byte { return append64(out, math.Float64bits(a.Value(i))) }
	case *array.Date32:
		return func(out []byte, i int) []byte { return append32(out, uint32(a.Value(i)-epochDays)) }
	case *array.Time64:
		return func(out []byte, i int) []byte { return append64(out, uint64(a.Value(i))) }
	case *array.Timestamp:
		return func(out []byte, i int) []byte { return append64(out, uint64(a.Value(i)-epochMicros)) }
	case *array.Decimal64:
		scale := int(a.DataType().(*arrow.Decimal64Type).Scale)
		return func(out []byte, i int) []byte {
			return appendNumeric(out, decimal128.FromI64(int64(a.Value(i))), scale)
		}
	case *array.Decimal128:
		scale := int(a.DataType().(*arrow.Decimal128Type).Scale)
		return func(out []byte, i int) []byte { return appendNumeric(out, a.Value(i), scale) }
	case *array.Binary:
		return func(out []byte, i int) []byte { return appendBytes(out, a.Value(i)) }
	default:
		text := column.(*array.String)
		return func(out []byte, i int) []byte { return appendBytes(out, text.Value(i)) }
	}
}

func append32(out []byte, v uint32) []byte { return be.AppendUint64(out, 4<<32|uint64(v)) }
func append64(out []byte, v uint64) []byte { return be.AppendUint64(be.AppendUint32(out, 8), v) }

func appendBytes[T string | []byte](out []byte, v T) []byte {
	return append(be.AppendUint32(out, uint32(len(v))), v...)
}

// appendNumeric appends n / 10^scale. The server's digits are in base 10,000,
// and the decimal point falls between two of them.
func appendNumeric(out []byte, n decimal128.Num, scale int) []byte {
	var sign uint16
	if n.Sign() < 0 {
		sign, n = negative, n.Negate()
	}
	hi, lo := uint64(n.HighBits()), n.LowBits()

	var digits [11]uint16 // least first
	count := 0
	// The least digit takes what is left of the scale, filled up with zeros.
	for divisor := [...]uint64{base, 10, 100, 1000}[scale%4]; hi|lo != 0; divisor = base {
		var rest uint64
		if hi == 0 && divisor == base { // by a constant, which is much faster
			lo, rest = lo/base, lo%base
		} else {
			lo, rest = bits.Div64(hi%divisor, lo, divisor)
			hi, rest = hi/divisor, rest*(base/divisor)
		}
		digits[count] = uint16(rest)
		count++
	}

	out = be.AppendUint32(out, uint32(8+2*count))
	out = be.AppendUint16(out, uint16(count))
	out = be.AppendUint16(out, uint16(count-1-(scale+3)/4)) // the first digit's power
	out = be.AppendUint16(out, sign)
	out = be.AppendUint16(out, uint16(scale))
	for i := count - 1; i >= 0; i-- {
		out = be.AppendUint16(out, digits[i])
	}
	return out
}
