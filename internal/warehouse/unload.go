package warehouse

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dayend/internal/schema"
)

// ErrNoQuery is Unload's answer to a statement that gives no rows.
var ErrNoQuery = errors.New("the statement is not a query")

// ErrUnfit is part of Unload's answer to a value that a batch cannot hold.
var ErrUnfit = errors.New("does not fit")

// Stream is the end of an engine's Unload. It gives use a source that calls next
// from one goroutine at a time, and never after an error or after use returns.
func Stream(columns schema.Columns, next func() (arrow.RecordBatch, error), use func(Source) error) error {
	s := &stream{columns: columns, next: next}
	err := use(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.err != io.EOF { //nolint:errorlint // an error that wraps EOF is a lost connection
		err = s.err
	}
	s.err = ErrClosed
	return err
}

type stream struct {
	columns schema.Columns
	next    func() (arrow.RecordBatch, error)

	mu  sync.Mutex
	err error
}

func (s *stream) Columns() schema.Columns { return s.columns }

func (s *stream) Next() (batch arrow.RecordBatch, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		batch, s.err = s.next()
	}
	return batch, s.err
}

// A batch is full at either of these.
const (
	batchRows  = 8192
	batchBytes = 1 << 20
)

// Builder gathers a result into batches, in Arrow's own buffers.
type Builder struct {
	Vectors []Vector
	Rows    int // in the batch so far; the engine counts them

	columns schema.Columns
	layout  *arrow.Schema
	before  int64 // rows in earlier batches
}

// Vector is one column of a batch that is being built.
type Vector struct {
	Data  []byte  // the values, with room for each NULL of fixed size; a byte for each boolean
	Ends  []int32 // for text and binary: 0, and then where each value ends in Data
	Nulls []int   // the rows that are NULL
}

// NewBuilder returns a builder of batches with these columns.
func NewBuilder(columns schema.Columns) *Builder {
	b := &Builder{Vectors: make([]Vector, len(columns)), columns: columns, layout: columns.Arrow()}
	for i, f := range b.layout.Fields() {
		if arrow.IsBaseBinary(f.Type.ID()) {
			b.Vectors[i].Ends = []int32{0}
		}
	}
	return b
}

// Full reports whether the batch is large enough to pass on.
func (b *Builder) Full() bool {
	size := 0
	for i := range b.Vectors {
		size += len(b.Vectors[i].Data)
	}
	return b.Rows >= batchRows || size >= batchBytes
}

// Unfit returns the error for a value that its column cannot hold. The row
// counts from the start of the batch.
func (b *Builder) Unfit(row, column int, value string) error {
	c := b.columns[column]
	c.Type.Native = ""
	return fmt.Errorf("row %d: column %s: %s %w a %s; in a query, round it or cast it to another type, such as text",
		b.before+int64(row)+1, c.Name, value, ErrUnfit, c.Type)
}

// Batch returns the rows gathered and starts anew. With none, it returns io.EOF.
func (b *Builder) Batch() (arrow.RecordBatch, error) {
	if b.Rows == 0 {
		return nil, io.EOF
	}
	arrays := make([]arrow.Array, len(b.Vectors))
	for i := range b.Vectors {
		arrays[i] = b.Vectors[i].take(b.layout.Field(i).Type, b.Rows)
	}
	batch := array.NewRecordBatch(b.layout, arrays, int64(b.Rows))
	b.before, b.Rows = b.before+int64(b.Rows), 0
	return batch, nil
}

// take gives the vector's buffers to an array, and makes new ones of like size.
func (v *Vector) take(t arrow.DataType, rows int) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if len(v.Nulls) > 0 {
		valid := make([]byte, (rows+7)/8)
		bitutil.SetBitsTo(valid, 0, int64(rows), true)
		for _, row := range v.Nulls {
			bitutil.ClearBit(valid, row)
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	if v.Ends != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(v.Ends)))
		v.Ends = make([]int32, 1, rows+1)
	}
	values := v.Data
	if t.ID() == arrow.BOOL {
		values = make([]byte, (rows+7)/8)
		for row, set := range v.Data {
			bitutil.SetBitTo(values, row, set != 0)
		}
	}
	data := array.NewData(t, rows, append(buffers, memory.NewBufferBytes(values)), nil, len(v.Nulls), 0)
	v.Data, v.Nulls = make([]byte, 0, len(v.Data)+len(v.Data)/16), v.Nulls[:0]
	return array.MakeFromData(data)
}
