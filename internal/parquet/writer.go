package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
	"golang.org/x/sync/errgroup"

	"dayend/internal/schema"
)

// A row group ends with the batch that takes it to either of these.
const (
	groupRows  = 120 << 10
	groupBytes = 32 << 20 // before compression
)

// Writer writes a file, compressed with Snappy, which every reader has. It is for
// one goroutine at a time, and holds one row group.
type Writer struct {
	file     *file.Writer
	layout   *arrow.Schema
	encoders []encoder

	group       file.BufferedRowGroupWriter // or nil
	rows, bytes int64                       // in it
	footer      int64                       // for each row group, at most
}

// NewWriter starts a file. Closing the Writer does not close to.
func NewWriter(to io.Writer, columns schema.Columns) (*Writer, error) {
	w := &Writer{layout: columns.Arrow()}
	nodes := make(pqschema.FieldList, len(columns))
	for i, c := range columns {
		if columns.Index(c.Name) != i {
			return nil, fmt.Errorf("two columns are named %s", c.Name)
		}
		logical, stored, encode := storage(c.Type)
		length := -1
		if stored == pq.Types.FixedLenByteArray {
			length = arrow.Decimal128SizeBytes
		}
		var err error
		if nodes[i], err = pqschema.NewPrimitiveNodeLogical(c.Name, pq.Repetitions.Optional, logical, stored, length, -1); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		w.encoders = append(w.encoders, encode)
		w.footer += int64(len(c.Name)) + 4*maxStatistic + 200
	}
	root, err := pqschema.NewGroupNode("schema", pq.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	w.file, err = file.NewParquetWriterWithError(struct{ io.Writer }{to}, root, file.WithWriterProps(pq.NewWriterProperties(
		pq.WithCompression(compress.Codecs.Snappy), pq.WithDataPageSize(256<<10), pq.WithDictionaryPageSizeLimit(32<<10),
		pq.WithMaxStatsSize(maxStatistic))))
	return w, err
}

// maxStatistic is the longest value that is recorded as a column's least or greatest.
const maxStatistic = 32

// Write adds a batch that is laid out as the columns' Arrow(). It does not keep the batch.
func (w *Writer) Write(batch arrow.RecordBatch) (err error) {
	if !slices.EqualFunc(batch.Columns(), w.layout.Fields(), func(a arrow.Array, f arrow.Field) bool { return arrow.TypeEqual(a.DataType(), f.Type) }) {
		return fmt.Errorf("a batch has %s, and the file %s", batch.Schema(), w.layout)
	}
	if batch.NumRows() == 0 {
		return nil
	}
	if w.group == nil {
		if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	var work errgroup.Group // each column has its own buffer
	work.SetLimit(runtime.GOMAXPROCS(0))
	for i, values := range batch.Columns() {
		w.bytes += plainSize(values)
		work.Go(func() error {
			column, err := w.group.Column(i)
			if err != nil {
				return err
			}
			return w.encoders[i](column, values)
		})
	}
	if err := work.Wait(); err != nil {
		return err
	}
	if w.rows += batch.NumRows(); w.rows >= groupRows || w.bytes >= groupBytes {
		return w.Flush()
	}
	return nil
}

// Flush ends the row group, which is compressed and written.
func (w *Writer) Flush() error {
	if w.group == nil {
		return nil
	}
	group := w.group
	w.group, w.rows, w.bytes = nil, 0, 0
	return group.Close()
}

// Size estimates, on the high side, the bytes that the file would have if it were
// closed now. Rows count as uncompressed until their row group ends, which Flush can hasten.
func (w *Writer) Size() int64 {
	return w.file.TotalBytesWritten() + w.bytes + int64(w.file.NumRowGroups()+1)*w.footer
}

// Close ends the file.
func (w *Writer) Close() error { return w.file.Close() }

func plainSize(values arrow.Array) int64 {
	n := int64(values.Len())
	if varying, ok := values.(array.BinaryLike); ok {
		return int64(len(varying.ValueBytes())) + 5*n
	}
	return n * int64(max(4, values.DataType().(arrow.FixedWidthDataType).Bytes())+1)
}

// An encoder adds values to a column of a row group.
type encoder func(file.ColumnChunkWriter, arrow.Array) error

func storage(t schema.Type) (pqschema.LogicalType, pq.Type, encoder) {
	none := pqschema.NoLogicalType{}
	switch t.Kind {
	case schema.Boolean:
		return none, pq.Types.Boolean, encode(func(a arrow.Array, out []bool) []bool {
			for i := range a.Len() {
				out = append(out, a.(*array.Boolean).Value(i))
			}
			return out
		})
	case schema.SmallInt:
		return pqschema.NewIntLogicalType(16, true), pq.Types.Int32, encode(func(a arrow.Array, out []int32) []int32 {
			for _, v := range a.(*array.Int16).Values() {
				out = append(out, int32(v))
			}
			return out
		})
	case schema.Integer:
		return none, pq.Types.Int32, encode(asStored[int32])
	case schema.BigInt:
		return none, pq.Types.Int64, encode(asStored[int64])
	case schema.Double:
		return none, pq.Types.Double, encode(asStored[float64])
	case schema.Date:
		return pqschema.DateLogicalType{}, pq.Types.Int32, encode(asStored[int32])
	case schema.Time:
		return pqschema.NewTimeLogicalType(false, pqschema.TimeUnitMicros), pq.Types.Int64, encode(asStored[int64])
	case schema.Timestamp:
		return pqschema.NewTimestampLogicalType(false, pqschema.TimeUnitMicros), pq.Types.Int64, encode(asStored[int64])
	case schema.Decimal:
		logical := pqschema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		if t.Precision <= shortDigits {
			return logical, pq.Types.Int64, encode(asStored[int64])
		}
		return logical, pq.Types.FixedLenByteArray, encode(highByteFirst)
	case schema.Binary:
		return none, pq.Types.ByteArray, encode(byteArrays)
	default:
		return pqschema.StringLogicalType{}, pq.Types.ByteArray, encode(byteArrays)
	}
}

// encode makes an encoder of a function that appends a P for each row, NULL or not.
func encode[P any](all func(arrow.Array, []P) []P) encoder {
	var values []P
	var levels []int16
	return func(column file.ColumnChunkWriter, a arrow.Array) error {
		values, levels = all(a, values[:0]), slices.Grow(levels[:0], a.Len())[:a.Len()]
		for i := range levels {
			levels[i] = 1
		}
		if a.NullN() > 0 {
			kept := values[:0]
			for i, v := range values {
				if a.IsValid(i) {
					kept = append(kept, v)
				} else {
					levels[i] = 0
				}
			}
			values = kept
		}
		_, err := column.(interface {
			WriteBatch([]P, []int16, []int16) (int64, error)
		}).WriteBatch(values, levels, nil)
		return err
	}
}

func asStored[P int32 | int64 | float64](a arrow.Array, out []P) []P {
	return append(out, arrow.GetValues[P](a.Data(), 1)...)
}

func highByteFirst(a arrow.Array, out []pq.FixedLenByteArray) []pq.FixedLenByteArray {
	const size = arrow.Decimal128SizeBytes
	data := make([]byte, 0, size*a.Len())
	for _, v := range a.(*array.Decimal128).Values() {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, uint64(v.HighBits())), v.LowBits())
		out = append(out, data[len(data)-size:])
	}
	return out
}

func byteArrays(a arrow.Array, out []pq.ByteArray) []pq.ByteArray {
	data := a.(array.BinaryLike).ValueBytes()
	if data == nil {
		data = []byte{} // the library takes a nil value for none
	}
	ends := arrow.GetOffsets[int32](a.Data(), 1)
	for i := range a.Len() {
		out = append(out, data[ends[i]-ends[0]:ends[i+1]-ends[0]])
	}
	return out
}
