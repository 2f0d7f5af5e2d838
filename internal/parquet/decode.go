package parquet

import (
	"cmp"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"

	"dayend/internal/schema"
)

// A decoder gives the next rows of one column of one row group.
type decoder func(rows int) (arrow.Array, error)

// A reading is a column's type, and the way to it from what the file stores.
type reading struct {
	typ     schema.Type
	decoder func(file.ColumnChunkReader) decoder
}

// chunk is a column of a row group, whose values are stored as P.
type chunk[P any] struct {
	file.ColumnChunkReader
	values []P
	levels []int16
	rows   []int32
}

// read passes the next n rows to use, a page at a time: the values that are not
// NULL, which last only for the call, and the row of each. It returns the validity bitmap.
func (c *chunk[P]) read(n int, use func(values []P, rows []int32) error) (valid []byte, nulls int, err error) {
	pages := c.ColumnChunkReader.(interface {
		ReadBatchInPage(int64, []P, []int16, []int16) (int64, int, error)
	})
	if len(c.values) < n {
		c.values, c.levels, c.rows = make([]P, n), make([]int16, n), make([]int32, n)
	}
	valid = make([]byte, bitutil.BytesForBits(int64(n)))
	present := c.Descriptor().MaxDefinitionLevel()
	for row := 0; row < n; {
		levels, values, err := pages.ReadBatchInPage(int64(n-row), c.values, c.levels, nil)
		if err != nil || levels == 0 {
			return nil, 0, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		rows := c.rows[:0]
		for _, level := range c.levels[:levels] {
			if level == present {
				rows = append(rows, int32(row))
				valid[row/8] |= 1 << (row % 8)
			}
			row++
		}
		if len(rows) != values {
			return nil, 0, io.ErrUnexpectedEOF
		}
		nulls += int(levels) - values
		if err := use(c.values[:values], rows); err != nil {
			return nil, 0, err
		}
	}
	return valid, nulls, nil
}

// fixed reads a type whose values are all of one size. With no convert, they are stored as they are.
func fixed[P any, V arrow.FixedWidthType](t schema.Type, convert func(P) (V, error)) reading {
	return reading{t, func(from file.ColumnChunkReader) decoder {
		c := chunk[P]{ColumnChunkReader: from}
		return func(n int) (arrow.Array, error) {
			out := make([]V, n)
			valid, nulls, err := c.read(n, func(values []P, rows []int32) (err error) {
				if convert == nil {
					for i, v := range any(values).([]V) {
						out[rows[i]] = v
					}
					return nil
				}
				for i, v := range values {
					if out[rows[i]], err = convert(v); err != nil {
						return badValue(rows[i], err)
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			return arrayOf(t, n, nulls, valid, arrow.GetBytes(out)), nil
		}
	}}
}

// varying reads text or bytes, which spell appends.
func varying[P any](t schema.Type, spell func([]byte, P) ([]byte, error)) reading {
	return reading{t, func(from file.ColumnChunkReader) decoder {
		c := chunk[P]{ColumnChunkReader: from}
		var last int // the size of the batch before
		return func(n int) (arrow.Array, error) {
			data, ends := slices.Grow([]byte{}, last+last/8), make([]int32, n+1)
			valid, nulls, err := c.read(n, func(values []P, rows []int32) (err error) {
				for i, v := range values {
					if data, err = spell(data, v); err != nil {
						return badValue(rows[i], err)
					}
					ends[rows[i]+1] = int32(afford(len(data)))
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			for i := range n { // a NULL ends where the value before it does
				ends[i+1] = max(ends[i+1], ends[i])
			}
			last = len(data)
			return arrayOf(t, n, nulls, valid, arrow.GetBytes(ends), data), nil
		}
	}}
}

func booleans() reading {
	t := schema.Type{Kind: schema.Boolean}
	return reading{t, func(from file.ColumnChunkReader) decoder {
		c := chunk[bool]{ColumnChunkReader: from}
		return func(n int) (arrow.Array, error) {
			bits := make([]byte, bitutil.BytesForBits(int64(n)))
			valid, nulls, err := c.read(n, func(values []bool, rows []int32) error {
				for i, v := range values {
					bitutil.SetBitTo(bits, int(rows[i]), v)
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
			return arrayOf(t, n, nulls, valid, bits), nil
		}
	}}
}

func badValue(row int32, reason error) error {
	return &ValueError{Row: int64(row) + 1, Reason: reason.Error()}
}

func arrayOf(t schema.Type, rows, nulls int, parts ...[]byte) arrow.Array {
	buffers := make([]*memory.Buffer, len(parts))
	for i, part := range parts {
		buffers[i] = memory.NewBufferBytes(part)
	}
	return array.MakeFromData(array.NewData(t.Arrow(), rows, buffers, nil, nulls, 0))
}
