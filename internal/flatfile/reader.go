package flatfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/schema"
)

const (
	blockSize = 1 << 20  // about how many bytes of a file make one batch
	maxBusy   = 24 << 20 // no block is cut while those being parsed weigh this many bytes
)

// Input is what a Reader reads.
type Input struct {
	Paths    []string // the files of one date, read in this order; compression and archives are known by their content
	Layout   Layout
	Columns  schema.Columns // if empty, the file names them, in lower case, and they have its types, or are text
	AllowNew bool           // a header's other columns are added after Columns, likewise
	Optional []string       // Columns that a header may lack; they are then left out
	Placed   bool           // each row ends with its Place, in PlaceColumn

	// OnReject is called for one reject at a time, in file order, and may keep
	// it. An error stops the read, and Next returns it. If OnReject is nil, the
	// first reject is an error.
	OnReject func(Reject) error

	// OnProgress, if set, is given the rows loaded and the bytes read from disk
	// since its last call. It may be called concurrently.
	OnProgress func(rows, bytes int64)

	recall func(Place) string
	survey *survey
}

// Totals is what a Reader has read.
type Totals struct {
	Records  int64 // loaded and rejected; headers and blank lines are not records
	Rejected int64
	Bytes    int64 // on disk
	Checksum string
}

// Reader turns files into record batches. It starts no goroutines: each call
// of Next cuts a block under a lock, then parses it outside.
//
// Blocks take a turn as they are cut. A block reports a reject or an error only
// when all earlier ones are finished, so both come in file order whatever the
// number of callers; a clean block waits for nothing. The end of the input
// takes a turn too, so nobody sees io.EOF while a block can still fail.
type Reader struct {
	in       Input
	readSize int
	columns  schema.Columns
	schema   *arrow.Schema
	deleted  atomic.Int64 // records that a dBASE file marks so

	cutting sync.Mutex // guards the next six; taken before mu
	parcel  *parcel    // nil between those on disk
	file    *file      // nil between files
	paths   []string   // not yet opened
	names   []string   // of those that were
	digest  digest
	stop    error // why no more blocks will be cut

	mu       sync.Mutex
	finished sync.Cond // a turn has ended
	turns    []*parser // the unfinished ones, in file order
	idle     []*parser
	totals   Totals
	err      error
}

// Open checks the layout, and reads the first header. All the files must have
// the same columns, in any order.
func Open(in Input) (*Reader, error) { return open(in, blockSize) }

func open(in Input, readSize int) (*Reader, error) {
	if err := errors.Join(in.Layout.Check(in.Columns)...); err != nil {
		return nil, err
	}
	if len(in.Paths) == 0 {
		return nil, errors.New("there is no file to read")
	}
	if len(in.Columns) == 0 && !in.Layout.Header {
		return nil, &KeyError{"columns", "a file without a header needs columns, or a table that has them"}
	}
	if len(in.Columns) > maxFields {
		return nil, &KeyError{"columns", fmt.Sprintf("a file has at most %d columns", maxFields)}
	}
	for _, path := range in.Paths {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	r := &Reader{in: in, readSize: readSize, paths: withMemos(in.Paths)}
	r.finished.L = &r.mu
	if in.needsSurvey() {
		fields, err := in.surveyed(readSize)
		if err != nil {
			return nil, err
		} else if r.columns = in.columnsFor(fields); r.columns == nil {
			return nil, fmt.Errorf("%s has no JSON object, on a line of its own, whose keys could name the columns", in.Paths[0])
		}
	} else if !in.Layout.Header || in.Layout.Format == Fixed || in.Layout.Format == JSONLines {
		r.columns = append(schema.Columns{}, in.Columns...)
	}
	if err := r.openNext(); err != nil && !errors.Is(err, io.EOF) {
		r.Close()
		return nil, err
	}
	if len(r.names) == 0 {
		return nil, fmt.Errorf("%s is a memo file, and its table has not come with it", filepath.Base(in.Paths[0]))
	}
	if r.columns == nil {
		if r.columns = in.columnsFor(nil); r.columns == nil {
			return nil, fmt.Errorf("%s is empty: it has no header to name the columns", in.Paths[0])
		}
	}
	r.schema = r.Columns().Arrow()
	return r, nil
}

// openNext moves to the next file, or returns io.EOF. It passes over empty ones until the columns are known.
func (r *Reader) openNext() error {
	for {
		s, err := r.nextStream()
		if err != nil {
			return err
		}
		f, err := openFile(s, r.in.Layout, r.in.Columns, r.readSize)
		if err != nil {
			return err
		}
		f.number, r.names = len(r.names), append(r.names, f.name)
		if err := r.bind(f); err != nil {
			return err
		} else if r.columns != nil {
			r.file, f.columns = f, r.columns
			return nil
		} else if f.layout.Trailer > 0 || f.layout.Count != nil {
			return fmt.Errorf("%s ends before its header", f.name)
		}
	}
}

func (r *Reader) nextStream() (s *stream, err error) {
	for r.parcel != nil || len(r.paths) > 0 {
		if r.parcel == nil {
			r.digest.nextFile()
			if r.parcel, err = openParcel(r.paths[0], r.in.Layout, &r.digest); err != nil {
				return nil, err
			}
			r.parcel.fellows, r.paths = r.in.Paths, r.paths[1:]
		}
		if s, err = r.parcel.next(); !errors.Is(err, io.EOF) {
			return s, err
		}
		if err, r.parcel = r.parcel.Close(), nil; err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// bind finds the column of each of a file's fields. The first header settles
// the reader's columns.
func (r *Reader) bind(f *file) (err error) {
	var h heading
	if r.in.Layout.Header {
		if h, err = f.cutter.heading(); err != nil {
			return err
		}
	}
	if h.fields == nil {
		for i := range r.columns {
			f.order = append(f.order, i)
		}
		return nil
	}
	if f.declared = r.columns != nil || len(r.in.Columns) > 0; r.columns == nil {
		r.columns = r.in.columnsFor(h.fields)
	}
	if f.order, err = f.layout.match(r.columns, h.fields.Names()); h.explain != nil {
		err = h.explain(r.columns, err)
	}
	if err != nil && h.line > 0 {
		return fmt.Errorf("%s:%d: %w", f.name, h.line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// Columns returns the columns of the batches.
func (r *Reader) Columns() schema.Columns {
	if r.in.Placed {
		return append(slices.Clip(r.columns), PlaceColumn)
	}
	return r.columns
}

// Files returns the names of the files that have been opened, as rejects have them.
func (r *Reader) Files() []string {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	return r.names
}

// Next returns a batch of one row or more, which the caller releases, or io.EOF
// from the end on. After an error it returns that error. It is safe for
// concurrent use, and faster so.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	for {
		p, read, err := r.cut()
		if err == nil {
			err = p.parse()
		}
		var batch arrow.RecordBatch
		rows := int64(p.rows)
		if err == nil && rows > 0 {
			batch = p.batch()
		}
		if r.in.OnProgress != nil && (rows > 0 || read > 0) {
			r.in.OnProgress(rows, read)
		}
		if err = r.endTurn(p, err); err != nil || batch != nil {
			return batch, err
		}
	}
}

// cut starts a turn, and returns a parser that holds its block, if there is
// one, and the number of bytes newly read.
func (r *Reader) cut() (p *parser, read int64, err error) {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	p, err = r.startTurn()
	if r.stop == nil {
		r.stop = err
	}
	if r.stop == nil && r.file == nil {
		r.stop = r.openNext()
	}
	if r.stop == nil {
		if p.block, r.stop = r.file.cutter.next(p.block.data); p.block.last {
			r.file = nil
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	read, r.totals.Bytes = r.digest.bytes-r.totals.Bytes, r.digest.bytes
	if errors.Is(r.stop, io.EOF) {
		r.totals.Checksum = r.digest.String()
	}
	return p, read, r.stop
}

func (r *Reader) startTurn() (*parser, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.busy() >= maxBusy {
		r.finished.Wait()
	}
	if len(r.idle) == 0 {
		r.idle = append(r.idle, newParser(r))
	}
	p := r.idle[len(r.idle)-1]
	r.idle, r.turns = r.idle[:len(r.idle)-1], append(r.turns, p)
	p.rows, p.rejected, p.block.weight = 0, 0, 0
	return p, r.err
}

// busy needs both locks.
func (r *Reader) busy() (bytes int) {
	for _, p := range r.turns {
		bytes += p.block.weight
	}
	return bytes
}

// awaitTurn returns when all earlier blocks are finished, with the first error among them.
func (r *Reader) awaitTurn(p *parser) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.turns[0] != p {
		r.finished.Wait()
	}
	return r.err
}

// endTurn returns nil for a turn that ended well, and else the read's first error.
func (r *Reader) endTurn(p *parser, err error) error {
	if err != nil {
		if earlier := r.awaitTurn(p); earlier != nil {
			err = earlier
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.err = err
	}
	r.totals.Records += int64(p.rows + p.rejected)
	r.totals.Rejected += int64(p.rejected)
	r.turns = slices.DeleteFunc(r.turns, func(other *parser) bool { return other == p })
	if p.block.weight > maxBusy/4 {
		r.idle = nil // one set of stretched buffers is enough to keep
	}
	r.idle = append(r.idle, p)
	r.finished.Broadcast()
	return err
}

// Totals is complete once Next has returned io.EOF.
func (r *Reader) Totals() Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totals
}

// Close stops the read. Batches that were returned stay valid.
func (r *Reader) Close() error {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	if r.stop == nil {
		r.stop = os.ErrClosed
	}
	if p := r.parcel; p != nil {
		r.parcel, r.file = nil, nil
		return p.Close()
	}
	return nil
}
