package duckdb

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	capi "github.com/duckdb/duckdb-go-bindings"
)

// fill copies n values of a column, starting at from, into a vector.
func fill(v capi.Vector, column arrow.Array, from, n int) {
	data := column.Data()
	first := data.Offset() + from
	if column.NullN() > 0 {
		capi.VectorEnsureValidityWritable(v)
		bitutil.CopyBitmap(column.NullBitmapBytes(), first, n, validity(v, n), 0)
	}
	switch a := column.(type) {
	case *array.Boolean:
		out := values[bool](v, n)
		for i := range out {
			out[i] = a.Value(from + i)
		}
		return
	case *array.String, *array.Binary:
		var text []byte
		if buffer := data.Buffers()[2]; buffer != nil {
			text = buffer.Bytes()
		}
		fillStrings(v, arrow.GetData[int32](data.Buffers()[1].Bytes())[first:first+n+1], text)
		return
	case *array.Decimal64:
		// The engine keeps a decimal in the narrowest integer that holds it.
		switch precision := a.DataType().(*arrow.Decimal64Type).Precision; {
		case precision <= 4:
			narrow(values[int16](v, n), a.Values()[from:])
			return
		case precision <= 9:
			narrow(values[int32](v, n), a.Values()[from:])
			return
		}
	}
	size := column.DataType().(arrow.FixedWidthDataType).Bytes()
	copy(values[byte](v, n*size), data.Buffers()[1].Bytes()[first*size:])
}

func narrow[T int16 | int32](out []T, in []decimal.Decimal64) {
	for i := range out {
		out[i] = T(in[i])
	}
}

// fillStrings makes one call into the engine for the whole vector. It assigns
// all the text as the first value, so that the vector owns a copy, and then
// points each long value into that copy.
func fillStrings(v capi.Vector, offsets []int32, text []byte) {
	cells := values[stringCell](v, len(offsets)-1)
	start, end := offsets[0], offsets[len(cells)]
	var owned unsafe.Pointer
	if hasLong(offsets) {
		capi.UnsafeVectorAssignStringElementLen(v, 0, text[start:end])
		owned = cells[0].address()
	}
	for i := range cells {
		value, cell := text[offsets[i]:offsets[i+1]], &cells[i]
		*cell = stringCell{length: uint32(len(value))}
		if len(value) <= maxInline {
			copy(cell.body[:], value)
			continue
		}
		copy(cell.body[:4], value[:4])
		binary.NativeEndian.PutUint64(cell.body[4:], uint64(uintptr(owned))+uint64(offsets[i]-start))
	}
}

func hasLong(offsets []int32) bool {
	for i := 1; i < len(offsets); i++ {
		if offsets[i]-offsets[i-1] > maxInline {
			return true
		}
	}
	return false
}
