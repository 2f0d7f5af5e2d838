package flatfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"

	"dayend/internal/schema"
)

// Framing is how a mainframe file is divided into records. Text may have a trailer and a count too.
type Framing struct {
	Size       int        // of a record, or of the longest
	LengthWord LengthWord // before each record

	SkipBytes, TrailerBytes int // outside all records
	Trailer                 int // records at the end that are not data

	// Count is a field of the last trailer record or, if there is none, of the last
	// that is skipped. It holds the number of data records or, with CountAll, of all.
	Count      *schema.Field
	CountAll   bool
	CountField int // in text: if not 0, Count is this field, from 1, and has no place of its own
}

// LengthWord is four bytes whose first two are a length, high byte first.
type LengthWord string

// The kinds of length word.
const (
	Inclusive LengthWord = "inclusive" // it counts itself, as z/OS writes it
	Exclusive LengthWord = "exclusive"
)

const lengthWordSize = 4

func frameSyntax(l Layout, cs *charset) *syntax {
	s := &syntax{charset: cs, layout: l, space: cs.ascii(" ")}
	if l.RecordEnd != NoRecordEnd {
		s.end, _ = cs.encode(l.RecordEnd)
	}
	return s
}

// frame returns the record at the start of data, without its length word or its
// end, and all its bytes. That is 0 if data does not hold all of it.
func (s *syntax) frame(data []byte) (body []byte, n int, err error) {
	l := &s.layout
	from, to := 0, l.Size
	if l.LengthWord != "" {
		if len(data) < lengthWordSize {
			return nil, 0, nil
		}
		if from, to = lengthWordSize, int(binary.BigEndian.Uint16(data)); l.LengthWord == Exclusive {
			to += lengthWordSize
		}
		if to <= from || data[2] != 0 || data[3] != 0 {
			return nil, 0, fmt.Errorf("% X is not a length word; check length_word, and that the file was sent in binary with them", data[:lengthWordSize])
		}
	}
	if n = to + len(s.end); n > len(data) {
		return nil, 0, nil
	}
	if !bytes.Equal(data[to:n], s.end) {
		return nil, 0, fmt.Errorf("% X stands where record_end should; the layout, of %d bytes, does not fit the file", data[to:n], l.Size)
	}
	return data[from:to], n, nil
}

// startFrames passes over what stands before the data.
func (f *file) startFrames(l Layout, cs *charset) error {
	f.syntax, f.judged = frameSyntax(l, cs), true
	for skipped := -1; skipped < l.Skip; {
		body, n, err := f.frame(f.pending)
		if skipped < 0 {
			body, n, err = nil, l.SkipBytes, nil
		}
		switch {
		case err != nil:
			return f.at(f.lineNo, f.offset, err)
		case n <= len(f.pending) && (n > 0 || skipped < 0):
			f.counter, f.pending, f.offset = bytes.Clone(body), f.pending[n:], f.offset+int64(n)
			skipped++
			f.lineNo = int64(skipped) + 1
		case f.eof:
			return fmt.Errorf("%s ends inside its header", f.name)
		default:
			if err := f.fill(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *file) at(record, offset int64, err error) error {
	return fmt.Errorf("%s:%d: at byte %d: %w", f.name, record, offset, err)
}

// nextFrames is next for a mainframe file. It holds back what may be the trailer.
func (f *file) nextFrames(spare []byte) (block, error) {
	l := &f.layout
	for {
		data := f.pending[:max(0, len(f.pending)-l.TrailerBytes)]
		if f.lineNo == int64(l.Skip)+1 && len(data) >= lengthWordSize {
			length := int(binary.BigEndian.Uint16(data))
			f.worded = length > 0 && length <= l.Size+lengthWordSize && data[2]|data[3] == 0
		}
		ends, last := f.ends[:0], f.counter
		at := 0
		for {
			body, n, err := f.frame(data[at:])
			if err != nil {
				return block{}, f.at(f.lineNo+int64(len(ends)), f.offset+int64(at), err)
			} else if n == 0 {
				break
			}
			if at, ends = at+n, append(ends, at+n); l.Trailer > 0 {
				last = body
			}
		}
		f.ends = ends
		records := len(ends) - l.Trailer
		if f.eof {
			if err := f.finishFrames(len(data)-at, records, last); err != nil {
				return block{}, err
			}
		} else if records <= 0 {
			if err := f.fill(); err != nil {
				return block{}, err
			}
			continue
		}
		n := 0
		if records > 0 {
			n = ends[records-1]
		}
		b := block{file: f, data: f.pending[:n], offset: f.offset, line: f.lineNo, last: f.eof, parse: (*parser).parseFrames, weight: 3*n + 8*min(n, records*len(f.order))}
		f.lineNo, f.offset, f.pending = f.lineNo+int64(records), f.offset+int64(n), append(spare[:0], f.pending[n:]...)
		return b, nil
	}
}

// finishFrames makes sure that a file ends as it should, given its last block's number of data records.
func (f *file) finishFrames(leftOver, records int, counter []byte) error {
	l := &f.layout
	found := f.lineNo - 1 + int64(records-l.Skip)
	switch {
	case leftOver > 0 && l.LengthWord != "":
		return fmt.Errorf("%s ends %d bytes into a record: it was cut short, or length_word is not %s", f.name, leftOver, l.LengthWord)
	case leftOver > 0 && f.worded:
		return fmt.Errorf("%s ends %d bytes into a record, and seems to start with a length word; set length_word", f.name, leftOver)
	case leftOver > 0:
		return fmt.Errorf("%s ends %d bytes into a record: it was cut short, or its layout, of %d bytes, has changed", f.name, leftOver, l.Size)
	case records < 0 || len(f.pending) < l.TrailerBytes:
		return fmt.Errorf("%s ends before its trailer", f.name)
	case l.Count == nil:
		return nil
	}
	raw := counter[min(l.Count.At, len(counter)):min(l.Count.At+l.Count.Size, len(counter))]
	text, ok := f.spell(nil, raw, l.Count)
	stated, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	if !ok || err != nil || len(raw) < l.Count.Size {
		return fmt.Errorf("%s: its count, % X, is not a number; it may have been cut short", f.name, raw)
	}
	return f.compareCount(stated, found, int64(l.Skip+l.Trailer))
}
