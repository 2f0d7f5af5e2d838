package flatfile

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxFields is the most columns in a file.
const maxFields = 10_000

// field is the place of a field's text, inside its quotes.
type field struct {
	from, to int
	quoted   bool
	escaped  bool // holds an escape or a doubled quote
}

// flaw is what is wrong with a record's punctuation.
type flaw uint8

const (
	sound flaw = iota
	unclosedQuote
	textAfterQuote
	danglingEscape
)

// record is the place of a record.
type record struct {
	from, to int  // without its end
	next     int  // where the following one starts
	ended    bool // more bytes could not make it longer
	count    int  // its fields, those past maxFields too
	flaw     flaw
	flawAt   int
}

// scanner divides bytes into records and fields. Blocks are cut by the scanner
// that later parses them, so the two cannot disagree about where a record ends.
type scanner struct {
	*syntax
	data   []byte
	fields []field // of the last record that was split

	// special is the first quote or escape at or after the last record's start.
	// Records that end before it take the short way.
	special, nextQuote, nextEscape int
}

func (s *scanner) reset(syntax *syntax, data []byte) {
	*s = scanner{syntax: syntax, data: data, fields: s.fields, special: -1, nextQuote: -1, nextEscape: -1}
}

// record scans the record that starts at from. Records must be scanned in
// order. Without split, its fields may be left unknown.
func (s *scanner) record(from int, split bool) record {
	data := s.data
	r := record{from: from}
	s.fields = s.fields[:0]
	if s.end == nil {
		r.to = min(from+s.size, len(data))
		r.next, r.ended = r.to, r.to-from == s.size
		return r
	}
	end := s.find(data, from, len(data), s.end)
	switch {
	case s.delimiter == nil:
		r.to = s.dropCR(from, end)
	case s.plain(from, end):
		if r.to = s.dropCR(from, end); split {
			r.count = s.splitPlain(from, r.to)
		}
	case !split && s.plainlyClosed(from, end):
		r.to = s.dropCR(from, end)
	default:
		end = s.splitQuoted(&r, end)
	}
	r.next, r.ended = min(end+len(s.end), len(data)), end < len(data)
	return r
}

func (s *scanner) plain(from, end int) bool {
	if s.special < from {
		if s.nextQuote < from {
			s.nextQuote = s.find(s.data, from, len(s.data), s.quote)
		}
		if s.nextEscape < from {
			s.nextEscape = s.find(s.data, from, len(s.data), s.escape)
		}
		s.special = min(s.nextQuote, s.nextEscape)
	}
	return s.special >= end
}

// plainlyClosed reports that no quote is open at end, where the line's last
// quote shows it: one that neither starts a field nor is doubled can only close.
func (s *scanner) plainlyClosed(from, end int) bool {
	if len(s.quote) != 1 || canTrail(s.quote[0]) || s.escape != nil {
		return false
	}
	last := from + bytes.LastIndexByte(s.data[from:end], s.quote[0])
	if last <= from {
		return false
	}
	before := s.data[last-1]
	return before != s.quote[0] && before != s.delimiter[len(s.delimiter)-1] && before != ' ' && before != '\t'
}

func (s *scanner) dropCR(from, to int) int {
	for n := len(s.cr); to-n >= from && hasMark(s.data[to-n:to], s.cr); {
		to -= n
	}
	return to
}

// splitPlain splits a record that has no quote or escape, and counts its fields.
// Fields are short, so it looks for the delimiter's first byte in 64 at once.
func (s *scanner) splitPlain(from, to int) int {
	data, delimiter, count := s.data, s.delimiter, 1
	doubtful := s.family == familyUTF16 || s.family == familyDouble && canTrail(delimiter[0])
	known := from // where a character starts
	for base := from; base < to; base += 64 {
		for found := matches(data[base:min(base+64, to)], delimiter[0]); found != 0; found &= found - 1 {
			at := base + bits.TrailingZeros64(found)
			if at < from || len(delimiter) > 1 && !hasMark(data[at:to], delimiter) {
				continue
			}
			if doubtful && at > known && (data[at-1] >= 0x80 || s.family == familyUTF16) && s.inside(data, known, at) {
				known = at + 1
				continue
			}
			if count <= maxFields {
				s.fields = append(s.fields, field{from: from, to: at})
			}
			from, count = at+len(delimiter), count+1
			known = from
		}
	}
	s.fields = append(s.fields, field{from: from, to: to})
	return count
}

// matches returns a bit for each of up to 64 bytes that is c.
func matches(b []byte, c byte) (found uint64) {
	if cap(b) < 64 {
		for i := range b {
			if b[i] == c {
				found |= 1 << i
			}
		}
		return found
	}
	all, pattern := (*[64]byte)(b[:64]), uint64(c)*lowBits
	word := func(i int) uint64 {
		x := binary.LittleEndian.Uint64(all[i:i+8]) ^ pattern
		zeros := ^((x&^highBits + 0x7F*lowBits) | x) & highBits
		return zeros * 0x0002040810204081 >> 56 << i // the product gathers the high bits
	}
	found = word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
	return found & (1<<len(b) - 1)
}

// splitQuoted splits any record. It is given the first record end, which may
// turn out to be quoted or escaped, and returns the true one.
func (s *scanner) splitQuoted(r *record, end int) int {
	data := s.data
	for at := r.from; ; {
		f := field{from: at}
		open := at
		if s.layout.Trim {
			open = s.pastBlanks(at, end)
		}
		if hasMark(data[open:end], s.quote) { // a quote further into a field is plain text
			f.from, f.quoted = open+len(s.quote), true
			if f.to, f.escaped = s.closing(f.from); f.to == len(data) {
				r.to, r.flaw, r.flawAt = len(data), unclosedQuote, open
				return len(data)
			}
			if at = f.to + len(s.quote); at > end {
				end = s.find(data, at, len(data), s.end)
			}
		}
		rest, stop := at, at
		if !hasMark(data[at:end], s.delimiter) {
			stop = s.find(data, at, end, s.delimiter)
		}
		for s.escape != nil {
			escape := s.find(data, at, stop, s.escape)
			if escape == stop {
				break
			}
			if f.escaped, at = true, s.pastEscape(escape); at == escape+len(s.escape) {
				r.flaw, r.flawAt = danglingEscape, escape
			}
			if at > end {
				end = s.find(data, at, len(data), s.end)
			}
			if at > stop {
				stop = s.find(data, at, end, s.delimiter)
			}
		}
		if r.to = stop; stop == end {
			r.to = s.dropCR(at, end)
		}
		if !f.quoted {
			f.to = r.to
		} else if rest < r.to && r.flaw == sound && len(s.trimLeft(data[rest:r.to])) > 0 {
			r.flaw, r.flawAt = textAfterQuote, rest
		}
		if r.count++; r.count <= maxFields+1 {
			s.fields = append(s.fields, f)
		}
		if stop == end {
			return end
		}
		at = stop + len(s.delimiter)
	}
}

// pastBlanks steps over the blanks at the start of a field.
func (s *scanner) pastBlanks(at, end int) int {
	for !hasMark(s.data[at:end], s.delimiter) && (hasMark(s.data[at:end], s.space) || hasMark(s.data[at:end], s.tab)) {
		at += len(s.space)
	}
	return at
}

// closing returns the position of the quote that closes the text at at, or len(data).
func (s *scanner) closing(at int) (quote int, escaped bool) {
	data := s.data
	for quote = -1; ; escaped = true {
		if quote < at {
			quote = s.find(data, at, len(data), s.quote)
		}
		if s.escape != nil {
			if escape := s.find(data, at, quote, s.escape); escape < quote {
				at = s.pastEscape(escape)
				continue
			}
		}
		if quote == len(data) || !hasMark(data[quote+len(s.quote):], s.quote) {
			return quote, escaped
		}
		at = quote + 2*len(s.quote)
	}
}

// pastEscape steps over an escape and its character. CRLF counts as one.
func (s *scanner) pastEscape(at int) int {
	at += len(s.escape)
	if hasMark(s.data[at:], s.cr) && hasMark(s.data[at+len(s.cr):], s.end) {
		at += len(s.cr)
	}
	return at + s.charLen(s.data[at:])
}

// cut returns the length of the whole records that data starts with, and stops
// once it has enough bytes. With holdBlank, blank lines at the end are left
// until it is known what follows.
func (s *scanner) cut(enough int, holdBlank bool) int {
	if len(s.data) <= enough && len(s.end) == 1 && !canTrail(s.end[0]) && !holdBlank && s.plain(0, len(s.data)) {
		return bytes.LastIndexByte(s.data, s.end[0]) + 1
	}
	n := 0
	for r := s.record(0, false); r.ended && n < enough; r = s.record(r.next, false) {
		if !holdBlank || !s.blank(s.data[r.from:r.to]) {
			n = r.next
		}
	}
	return n
}
