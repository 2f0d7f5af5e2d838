package flatfile

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dayend/internal/schema"
)

// A spelling appends value i of a column as UTF-8. If that text would not read
// back as the value, it appends the usual spelling and says why.
type spelling func(out []byte, i int) (_ []byte, reason string)

// outColumn is one column of a batch that is being written.
type outColumn struct {
	*schema.Column
	values arrow.Array
	spell  spelling

	valid  []byte // nil if none is NULL
	offset int    // of the first value, in valid

	// For text: all the values, and where each starts and ends.
	text    []byte
	offsets []int32
}

func outColumns(columns schema.Columns, batch arrow.RecordBatch) []outColumn {
	all := make([]outColumn, len(columns))
	for i := range all {
		all[i] = newOutColumn(&columns[i], batch.Column(i))
	}
	return all
}

func newOutColumn(column *schema.Column, values arrow.Array) outColumn {
	c := outColumn{Column: column, values: values, offset: values.Data().Offset()}
	if values.NullN() > 0 {
		c.valid = values.NullBitmapBytes()
	}
	if a, ok := values.(*array.String); ok && a.Len() > 0 {
		if c.offsets = a.ValueOffsets(); a.Data().Buffers()[2] != nil {
			c.text = a.Data().Buffers()[2].Bytes()
		}
	}
	c.spell = spellingOf(*column, values)
	return c
}

func (c *outColumn) null(i int) bool {
	return c.valid != nil && bitutil.BitIsNotSet(c.valid, c.offset+i)
}

// mayHold reports whether any of the column's text has one of the characters.
func (c *outColumn) mayHold(chars string) bool {
	if c.offsets == nil {
		return false
	}
	all := c.text[c.offsets[0]:c.offsets[len(c.offsets)-1]]
	for _, r := range chars {
		if bytes.ContainsRune(all, r) {
			return true
		}
	}
	return false
}

// refuse returns the error for value i, given the number of rows before the batch.
func (c *outColumn) refuse(before int64, i int, reason string) error {
	value := "NULL"
	if !c.null(i) {
		text, _ := c.spell(nil, i)
		value = quoted(string(text))
	}
	return fmt.Errorf("row %d: column %s: %s %s", before+int64(i)+1, c.Name, value, reason)
}

// DuckDB can store a NUL, and no load takes one.
const hasNUL = "has a NUL character, which no text file can hold"

func spellingOf(c schema.Column, values arrow.Array) spelling {
	switch a := values.(type) {
	case *array.String:
		return func(out []byte, i int) ([]byte, string) { return append(out, a.Value(i)...), "" }
	case *array.Binary:
		return func(out []byte, i int) ([]byte, string) {
			return hex.AppendEncode(append(out, `\x`...), a.Value(i)), ""
		}
	case *array.Boolean:
		return func(out []byte, i int) ([]byte, string) { return strconv.AppendBool(out, a.Value(i)), "" }
	case *array.Int16:
		return scaledSpelling(a.Values(), 0)
	case *array.Int32:
		return scaledSpelling(a.Values(), 0)
	case *array.Int64:
		return scaledSpelling(a.Values(), 0)
	case *array.Decimal64:
		return scaledSpelling(a.Values(), c.Type.Scale)
	case *array.Decimal128:
		return func(out []byte, i int) ([]byte, string) {
			if out = appendWide(out, a.Value(i), c.Type.Scale); unscaled(c.Type) {
				out = bytes.TrimSuffix(bytes.TrimRight(out, "0"), []byte("."))
			}
			return out, ""
		}
	case *array.Float64:
		size := 64
		if c.Type.Native == "real" {
			size = 32
		}
		return func(out []byte, i int) ([]byte, string) { return appendDouble(out, a.Value(i), size), "" }
	}
	return temporalSpelling(c, values)
}

// unscaled reports whether t is PostgreSQL's numeric with no stated digits, such
// as a sum, whose scale here is only room to spare.
func unscaled(t schema.Type) bool { return t.Native != "" && t.Kind == schema.Decimal && t.Scale > 0 }

func scaledSpelling[T ~int16 | ~int32 | ~int64](values []T, scale int) spelling {
	return func(out []byte, i int) ([]byte, string) { return appendScaled(out, int64(values[i]), scale), "" }
}

// appendScaled appends n / 10^scale, for a scale of up to 18.
func appendScaled(out []byte, n int64, scale int) []byte {
	size := uint64(n)
	if n < 0 {
		out, size = append(out, '-'), -size
	}
	var text [24]byte
	at := len(text)
	if scale > 0 {
		for range scale {
			at--
			text[at], size = '0'+byte(size%10), size/10
		}
		at--
		text[at] = '.'
	}
	for ; size >= 100; size /= 100 {
		at -= 2
		text[at], text[at+1] = digitPair(int(size % 100))
	}
	at -= 2
	if text[at], text[at+1] = digitPair(int(size)); size < 10 {
		at++
	}
	return append(out, text[at:]...)
}

func digitPair(n int) (tens, ones byte) { return '0' + uint8(n)/10, '0' + uint8(n)%10 }

func appendWide(out []byte, n decimal128.Num, scale int) []byte {
	if low := int64(n.LowBits()); n.HighBits() == low>>63 && scale <= 18 {
		return appendScaled(out, low, scale)
	}
	if n.Sign() < 0 {
		out = append(out, '-')
	}
	digits := fmt.Sprintf("%0*d", scale+1, n.Abs().BigInt())
	if out = append(out, digits[:len(digits)-scale]...); scale > 0 {
		out = append(append(out, '.'), digits[len(digits)-scale:]...)
	}
	return out
}

// appendDouble appends the fewest digits that read back as x.
func appendDouble(out []byte, x float64, bits int) []byte {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(out, "Infinity"...)
	case math.IsInf(x, -1):
		return append(out, "-Infinity"...)
	case size != 0 && size < 1e-7, size >= 1e21:
		return strconv.AppendFloat(out, x, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, x, 'f', -1, bits)
}
