package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgtype"

	"dayend/internal/schema"
)

var native = binary.NativeEndian

// A decoder turns a column's fields, in the server's binary form, into Arrow's values.
type decoder struct {
	oid  uint32
	size int // of a value; 0 if it varies

	// decode appends a value. One of fixed size that does not fit makes it return nil.
	decode func(out, field []byte) []byte
}

func decoderOf(t schema.Type, oid uint32) decoder {
	d := decoder{oid: oid, decode: func(out, field []byte) []byte { return append(out, field...) }}
	if fixed, ok := t.Arrow().(arrow.FixedWidthDataType); ok {
		d.size = fixed.Bytes()
	}
	switch oid {
	case pgtype.Int2OID:
		d.decode = func(out, field []byte) []byte { return native.AppendUint16(out, be.Uint16(field)) }
	case pgtype.Int4OID:
		d.decode = func(out, field []byte) []byte { return native.AppendUint32(out, be.Uint32(field)) }
	case pgtype.Int8OID, pgtype.Float8OID:
		d.decode = func(out, field []byte) []byte { return native.AppendUint64(out, be.Uint64(field)) }
	case pgtype.Float4OID:
		d.decode = func(out, field []byte) []byte {
			return native.AppendUint64(out, math.Float64bits(float64(math.Float32frombits(be.Uint32(field)))))
		}
	case pgtype.BPCharOID:
		d.decode = func(out, field []byte) []byte { return append(out, bytes.TrimRight(field, " ")...) }
	case pgtype.DateOID:
		d.decode = decodeDate
	case pgtype.TimeOID:
		d.decode = decodeTime
	case pgtype.TimestampOID:
		d.decode = decodeTimestamp
	case pgtype.NumericOID:
		if t.Kind == schema.Decimal {
			d.decode = numericDecoder(t, d.size)
		}
	}
	return d
}

// spell returns the text of a field, for a message.
func (d *decoder) spell(field []byte) string {
	types := pgtype.NewMap()
	t, _ := types.TypeForOID(d.oid)
	value, _ := t.Codec.DecodeDatabaseSQLValue(types, d.oid, pgtype.BinaryFormatCode, field)
	return fmt.Sprint(value)
}

func decodeDate(out, field []byte) []byte {
	days := int32(be.Uint32(field))
	if days == math.MinInt32 || days >= math.MaxInt32-epochDays {
		return nil
	}
	return native.AppendUint32(out, uint32(days+epochDays))
}

func decodeTime(out, field []byte) []byte {
	micros := be.Uint64(field)
	if micros >= dayMicros {
		return nil
	}
	return native.AppendUint64(out, micros)
}

func decodeTimestamp(out, field []byte) []byte {
	micros := int64(be.Uint64(field))
	if micros == math.MinInt64 || micros >= math.MaxInt64-epochMicros {
		return nil
	}
	return native.AppendUint64(out, uint64(micros+epochMicros))
}

func numericDecoder(t schema.Type, size int) func(out, field []byte) []byte {
	limit := decimal128.GetScaleMultiplier(t.Precision)
	return func(out, field []byte) []byte {
		n, ok := magnitude(field, t.Scale)
		switch sign := be.Uint16(field[4:]); {
		case !ok || !n.Less(limit):
			return nil
		case sign == negative:
			n = n.Negate()
		case sign != 0: // NaN or infinite
			return nil
		}
		if out = native.AppendUint64(out, n.LowBits()); size > 8 {
			out = native.AppendUint64(out, uint64(n.HighBits()))
		}
		return out
	}
}

// magnitude returns a numeric's size times 10^scale, if that is a whole number
// that 127 bits can hold. See appendNumeric for the form.
func magnitude(field []byte, scale int) (n decimal128.Num, ok bool) {
	digits := field[8:]
	var hi, lo uint64
	// left counts the decimal places that the number still lacks.
	for left := 4*(int(int16(be.Uint16(field[2:])))+1) + scale; left > 0; left -= 4 {
		var digit uint64
		if len(digits) > 0 {
			digit, digits = uint64(be.Uint16(digits)), digits[2:]
		}
		factor := uint64(base)
		if left < 4 {
			factor = [...]uint64{1, 10, 100, 1000}[left]
			if digit%(base/factor) != 0 {
				return n, false
			}
			digit /= base / factor
		}
		if hi > math.MaxInt64/factor {
			return n, false
		}
		upper, lower := bits.Mul64(lo, factor)
		var carry uint64
		lo, carry = bits.Add64(lower, digit, 0)
		hi = hi*factor + upper + carry
	}
	// The server sends no zeros at the end, so any digit left over would be lost.
	return decimal128.New(int64(hi), lo), len(digits) == 0 && hi <= math.MaxInt64
}
