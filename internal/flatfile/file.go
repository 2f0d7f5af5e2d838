package flatfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"dayend/internal/schema"
)

// cutter is what differs between formats.
type cutter interface {
	// heading consumes what names the fields, if the layout says that something does.
	heading() (heading, error)

	// next cuts a block. The caller gives up spare, a buffer of any size, and
	// owns the block's data in its place.
	next(spare []byte) (block, error)
}

// file is one file of the input. It is the cutter of text and of mainframe
// records, and what the other cutters build on.
type file struct {
	*stream
	*syntax
	cutter cutter
	name   string
	number int // among the files of the input, from 0

	// These are fixed before the first block is cut, and read by its parsers.
	header   []byte         // without its end
	declared bool           // the columns were known before the header was read
	columns  schema.Columns // of the read
	order    []int          // for each field, its column

	readSize int
	pending  []byte // read, and not yet handed out; starts with a record
	offset   int64  // of pending, in the uncompressed file
	lineNo   int64  // of pending
	eof      bool
	judged   bool // the encoding has been checked against text outside ASCII
	scan     scanner

	counter []byte       // the record that holds the count
	records atomic.Int64 // of text, in the blocks that have been parsed
	ends    []int        // of a mainframe file's pending records
	worded  bool         // its first record seems to start with a length word
}

// block is a run of whole records.
type block struct {
	file         *file
	data         []byte
	offset, line int64
	parse        func(*parser) error
	last         bool
	final        bool // only blanks follow it
	weight       int  // about how many bytes its values will take
	blankFrom    int  // where the blanks that end the file begin
}

// openFile reads up to the header, or to the first record if there is none.
func openFile(s *stream, l Layout, columns schema.Columns, readSize int) (f *file, err error) {
	f = &file{stream: s, name: s.name, readSize: readSize, lineNo: 1}
	switch l.Format {
	case DBase:
		f.cutter, err = startDBase(f, l)
	case XLSX:
		f.cutter, err = startSheet(f, l)
	case Parquet:
		f.cutter, err = startParquet(f, l)
	default:
		f.cutter, err = f, f.start(l, columns)
	}
	return f, err
}

func (f *file) start(l Layout, columns schema.Columns) error {
	declared, err := charsetNamed(l.Encoding)
	if err != nil {
		return err
	}
	if l.Format == Mainframe {
		return f.startFrames(l, declared)
	}
	head, err := f.sample()
	if err != nil {
		return err
	}
	cs, mark, err := declared.forFile(head)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	_, _ = f.Discard(mark) // the sample holds it
	f.syntax, f.offset, f.judged = newSyntax(l, cs, columns), int64(mark), cs.family == familyUTF16
	if l.RecordEnd == "" {
		if err := f.settleLineEnd(); err != nil {
			return err
		}
	}
	for range l.Skip {
		if err := f.skipLine(); err != nil || f.done() {
			return err
		}
	}
	return nil
}

// settleLineEnd deals with a file that has no LF: its lines end in CR, or it
// is of fixed width and has no lines.
func (f *file) settleLineEnd() error {
	has := func(mark []byte) bool {
		n := min(len(f.pending), f.layout.MaxRecord+1)
		return f.find(f.pending, 0, n, mark) < n
	}
	for !has(f.end) {
		if f.eof || len(f.pending) > f.layout.MaxRecord {
			if has(f.cr) {
				f.setRecordEnd("\r")
			} else if f.layout.Format == Fixed && len(f.pending) > f.size {
				f.setRecordEnd(NoRecordEnd)
			}
			break
		}
		if err := f.fill(); err != nil {
			return err
		}
	}
	return nil
}

// skipLine pays no heed to quotes: a title may hold anything.
func (f *file) skipLine() error {
	for {
		n := f.size
		if f.line != nil {
			n = f.find(f.pending, 0, len(f.pending), f.line) + len(f.line)
		}
		if min(n, len(f.pending)) > f.layout.MaxRecord {
			return f.overrun(block{line: f.lineNo}, record{})
		}
		if n <= len(f.pending) || f.eof {
			n = min(n, len(f.pending))
			f.counter = append(f.counter[:0], bytes.TrimSuffix(f.pending[:n], f.line)...)
			f.advance(n)
			return nil
		}
		if err := f.fill(); err != nil {
			return err
		}
	}
}

// readHeader consumes the first record that is not blank, and returns its
// names and line. It returns no names if the file ends first.
func (f *file) readHeader() (names []string, line int64, err error) {
	for !f.done() {
		f.scan.reset(f.syntax, f.pending)
		r := f.scan.record(0, true)
		for r.ended && f.blank(f.pending[r.from:r.to]) {
			r = f.scan.record(r.next, true)
		}
		if r.next-r.from > f.layout.MaxRecord {
			return nil, 0, f.overrun(block{data: f.pending, line: f.lineNo}, r)
		}
		if !r.ended && !f.eof {
			f.advance(r.from)
			if err := f.fill(); err != nil {
				return nil, 0, err
			}
			continue
		}
		if text := f.pending[r.from:r.to]; !f.blank(text) {
			f.header, line = bytes.Clone(text), f.lineNo+f.lines(f.pending[:r.from])
			if names, err = f.scan.names(r); err != nil {
				return nil, 0, fmt.Errorf("%s:%d: %w", f.name, line, err)
			}
			f.advance(r.next)
			break
		}
		f.advance(r.next)
	}
	return names, line, nil
}

func (f *file) done() bool { return f.eof && len(f.pending) == 0 }

func (f *file) advance(n int) {
	f.lineNo += f.lines(f.pending[:n])
	f.offset += int64(n)
	f.pending = f.pending[n:]
}

// grow reads more of a record that has not ended, within the limit.
func (f *file) grow() error {
	if len(f.pending) > f.layout.MaxRecord {
		f.scan.reset(f.syntax, f.pending)
		r := f.scan.record(0, false)
		for r.ended { // blank lines that were held back
			r = f.scan.record(r.next, false)
		}
		if r.next-r.from > f.layout.MaxRecord || r.from > max(f.layout.MaxRecord, maxBusy) {
			return f.overrun(block{data: f.pending, line: f.lineNo}, r)
		}
	}
	return f.fill()
}

// overrun describes a record that is too long, or whose quote never closes.
// Neither can be a reject, as there is no telling how many records it hides.
func (f *file) overrun(b block, r record) error {
	within := fmt.Sprintf("within max_record, %d bytes", f.layout.MaxRecord)
	if r.flaw != unclosedQuote {
		return fmt.Errorf("%s:%d: the record that starts here does not end %s; check record_end and encoding, or raise max_record",
			f.name, b.line+f.lines(b.data[:r.from]), within)
	}
	if r.next-r.from <= f.layout.MaxRecord {
		within = "before the file ends"
	}
	return fmt.Errorf("%s:%d: the quote that opens here is not closed %s; if quotes are plain text in this file, set quote: none",
		f.name, b.line+f.lines(b.data[:r.flawAt]), within)
}

// fill reads more. It doubles what is pending, so that a long record is
// scanned only a few times.
func (f *file) fill() error {
	had := len(f.pending)
	want := max(f.readSize, min(had, f.layout.MaxRecord+1-had))
	if cap(f.pending) < had+want {
		f.pending = slices.Grow(f.pending, want+want/16) // room for the next leftover too
	}
	n, err := io.ReadFull(f, f.pending[had:had+want])
	f.pending = f.pending[:had+n]
	if f.eof = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !f.eof {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if f.judged {
		return nil
	}
	at := firstHigh(f.pending[had:])
	if at < 0 {
		return nil
	}
	ahead, err := f.sample()
	if err != nil {
		return err
	}
	text := f.pending[had+at:]
	sample := slices.Concat(text[:min(len(text), sampleSize)], ahead)
	f.judged = true
	if err := f.checkSample(sample[:min(len(sample), sampleSize)]); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (f *file) next(spare []byte) (block, error) {
	if f.layout.Format == Mainframe {
		return f.nextFrames(spare)
	}
	n, last := 0, false
	for n == 0 && !last {
		if enough := 2 * f.readSize; !f.eof || len(f.pending) > enough {
			f.scan.reset(f.syntax, f.pending)
			if f.layout.Trailer > 0 {
				n = f.beforeTrailer(f.scan.cut(len(f.pending), false))
			} else {
				n = f.scan.cut(enough, f.blankIsNull())
			}
		}
		if n == 0 && f.eof {
			n, last = len(f.pending), true
		} else if n == 0 {
			if err := f.grow(); err != nil {
				return block{}, err
			}
		}
	}
	b := block{file: f, data: f.pending[:n], offset: f.offset, line: f.lineNo, parse: (*parser).parseLines, last: last}
	if b.last && n%f.unit() == 0 {
		for bytes.HasSuffix(b.data, f.ctrlZ) {
			b.data = b.data[:len(b.data)-len(f.ctrlZ)]
		}
	}
	if b.last && f.layout.Trailer > 0 {
		if err := f.dropTrailer(&b); err != nil {
			return block{}, err
		}
	}
	b.final, b.blankFrom = b.last || f.endsInBlanks(n), len(b.data)
	for b.final && b.blankFrom >= f.unit() && n%f.unit() == 0 && f.blank(b.data[b.blankFrom-f.unit():b.blankFrom]) {
		b.blankFrom -= f.unit()
	}
	f.advance(n)
	b.weight = 2*n + 8*min(n, int(f.lineNo-b.line)*len(f.order))
	f.pending = append(spare[:0], f.pending...)
	return b, nil
}

// endsInBlanks reports whether a few blanks are all that follows pending[:n].
func (f *file) endsInBlanks(n int) bool {
	ahead, _ := f.Peek(sampleSize) // reading gives any error again
	return len(ahead) < sampleSize && len(f.pending)-n < sampleSize && f.blank(slices.Concat(f.pending[n:], ahead))
}

// blankIsNull reports whether a blank line is a record: in a file of one
// column, it is the only way to write NULL.
func (f *file) blankIsNull() bool {
	return len(f.order) == 1 && f.layout.Format == Delimited && !f.layout.TrailingDelimiter
}
