// Package parquet reads and writes Parquet files as streams of record batches.
// It uses the Arrow project's column readers and writers directly: their bridge
// to Arrow would round timestamps, and link in an RPC framework.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"dayend/internal/schema"
)

const (
	batchRows  = 8192
	batchBytes = 4 << 20   // what a batch of long rows aims at
	maxBuffer  = 512 << 20 // for one page, or one column of one batch
)

// ErrDamaged marks a file that breaks the format.
var ErrDamaged = errors.New("not a Parquet file, or a damaged one")

// Reader is a file's rows, in the shape of a warehouse.Source. It holds a page of
// each column for each caller, and nothing that needs closing.
//
// Every value is read exactly, or is a *ValueError. See fieldOf for the types.
type Reader struct {
	file   *file.Reader
	fields []field

	mu      sync.Mutex
	group   int       // the next that nobody has begun
	row     int64     // its first
	resting []*cursor // groups that are begun, and that no caller is reading
	reading int       // groups that a caller is reading
	put     sync.Cond // signals that one of those is put back
	err     error
}

// ValueError is a value that its column's type cannot hold.
type ValueError struct {
	Row    int64 // from 1
	Column string
	Reason string
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("row %d: column %s: %s", e.Row, e.Column, e.Reason)
}

// Open reads the footer of a file of size bytes.
func Open(from io.ReaderAt, size int64) (_ *Reader, err error) {
	defer survive(&err)
	properties := pq.NewReaderProperties(frugal{memory.DefaultAllocator})
	properties.BufferedStreamEnabled = true
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = min(size, maxBuffer), maxBuffer
	f, err := file.NewParquetReader(io.NewSectionReader(from, 0, size), file.WithReadProps(properties))
	if err != nil {
		return nil, damaged(err)
	}
	var rows int64
	for i := range f.NumRowGroups() {
		rows += max(0, f.MetaData().RowGroup(i).NumRows())
	}
	if rows != f.NumRows() {
		return nil, damaged(fmt.Errorf("it counts %d rows, and its row groups %d", f.NumRows(), rows))
	}
	r := &Reader{file: f, fields: fieldsOf(f.MetaData().Schema)}
	r.put.L = &r.mu
	if len(r.fields) == 0 {
		return nil, damaged(errors.New("it has no columns"))
	}
	return r, nil
}

// Rows returns the number of rows in the file.
func (r *Reader) Rows() int64 { return r.file.NumRows() }

// Columns returns the columns that Next gives. A nested one is among them until
// Select leaves it out, and Next refuses it by name.
func (r *Reader) Columns() schema.Columns {
	columns := make(schema.Columns, len(r.fields))
	for i, f := range r.fields {
		columns[i] = f.Column
	}
	return columns
}

// Select narrows the reader, before the first Next, to the named columns, in that
// order. Each keeps the file's type, which Columns tells, unless another is
// wanted and the file's is open to it:
//   - as text: bytes that are not marked as text, and times in nanoseconds, with all nine decimals;
//   - as a timestamp: an instant, which becomes the time on the clocks of zone.
func (r *Reader) Select(wanted schema.Columns, zone *time.Location) error {
	all := r.Columns()
	fields := make([]field, len(wanted))
	for i, c := range wanted {
		at := slices.Index(all.Names(), c.Name)
		if at < 0 {
			at = all.Index(c.Name)
		}
		if at < 0 {
			return fmt.Errorf("the file has no column %s", c.Name)
		}
		if fields[i] = r.fields[at]; fields[i].refusal != nil {
			return fields[i].refusal
		}
		leaf := fields[i].leaf
		fields[i] = fieldOf(leaf, r.file.MetaData().Schema.Column(leaf), c.Type, zone)
	}
	r.fields = fields
	return nil
}

// Next returns a batch laid out as Columns().Arrow(), or io.EOF. One caller gets
// the rows in the file's order; several decode a row group each.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	batch, _, err := r.NextAt()
	return batch, err
}

// NextAt is Next that also says how many of the file's rows come before the batch.
func (r *Reader) NextAt() (batch arrow.RecordBatch, before int64, err error) {
	c, err := r.take()
	if err != nil {
		return nil, 0, err
	}
	before = c.row
	batch, err = r.read(c)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.reading--
	r.put.Broadcast()
	if err != nil {
		r.err = err
	} else if c.row < c.end {
		r.resting = append(r.resting, c)
	}
	return batch, before, err
}

// cursor is a place in a row group.
type cursor struct {
	group    int
	row, end int64
	step     int64
	columns  []decoder
}

// take returns a row group with rows left, and io.EOF only when all are read.
func (r *Reader) take() (*cursor, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil {
		switch last := len(r.resting) - 1; {
		case last >= 0:
			c := r.resting[last]
			r.resting = r.resting[:last]
			r.reading++
			return c, nil
		case r.group < r.file.NumRowGroups():
			about := r.file.MetaData().RowGroup(r.group)
			if rows := about.NumRows(); rows > 0 {
				step := min(batchRows, batchBytes/max(1, about.TotalByteSize()/rows)+1)
				r.resting = append(r.resting, &cursor{group: r.group, row: r.row, end: r.row + rows, step: step})
				r.row += rows
			}
			r.group++
		case r.reading > 0:
			r.put.Wait()
		default:
			r.err = io.EOF
		}
	}
	return nil, r.err
}

func (r *Reader) read(c *cursor) (_ arrow.RecordBatch, err error) {
	defer survive(&err)
	if c.columns == nil {
		group := r.file.RowGroup(c.group)
		for _, f := range r.fields {
			if f.refusal != nil {
				return nil, f.refusal
			}
			chunk, err := group.Column(f.leaf)
			if err != nil {
				return nil, damaged(err)
			}
			c.columns = append(c.columns, f.decoder(chunk))
		}
	}
	rows := min(c.step, c.end-c.row)
	arrays := make([]arrow.Array, len(r.fields))
	for i, decode := range c.columns {
		arrays[i], err = decode(int(rows))
		if bad, ok := errors.AsType[*ValueError](err); ok {
			bad.Row, bad.Column = bad.Row+c.row, r.fields[i].Name
			return nil, bad
		} else if err != nil {
			return nil, damaged(fmt.Errorf("column %s, from row %d: %w", r.fields[i].Name, c.row+1, err))
		}
	}
	c.row += rows
	return array.NewRecordBatch(r.Columns().Arrow(), arrays, rows), nil
}

// damaged keeps only the text of cause, which may wrap io.EOF and pass for the end.
func damaged(cause any) error { return fmt.Errorf("%w: %v", ErrDamaged, cause) }

// survive, deferred, makes an error of the panics with which the library meets damage.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// frugal refuses the sizes that damage asks for, which could end the process.
type frugal struct{ memory.Allocator }

func (f frugal) Allocate(size int) []byte { return f.Allocator.Allocate(afford(size)) }

func (f frugal) Reallocate(size int, b []byte) []byte { return f.Allocator.Reallocate(afford(size), b) }

func afford(size int) int {
	if size > maxBuffer {
		panic(fmt.Sprintf("a column asks for %d bytes at once, and the limit is %d", size, maxBuffer))
	}
	return size
}
