package flatfile

import (
	"bytes"

	"dayend/internal/schema"
)

// syntax is a layout in the bytes of one file's encoding. A nil mark is none.
type syntax struct {
	*charset
	layout Layout

	delimiter, quote, escape []byte
	end                      []byte // nil: records abut
	line                     []byte // what line numbers count; nil: records
	cr                       []byte // dropped before end
	space, tab, ctrlZ        []byte
	nulls                    [][]byte

	widths []int // fixed width only
	size   int   // their sum
}

// newSyntax takes a layout that has passed Check.
func newSyntax(l Layout, cs *charset, columns schema.Columns) *syntax {
	s := &syntax{charset: cs, layout: l, space: cs.ascii(" "), tab: cs.ascii("\t"), ctrlZ: cs.ascii("\x1A")}
	s.delimiter, _ = cs.encode(l.Delimiter)
	s.quote, _ = cs.encode(l.Quote)
	if l.Escape != l.Quote { // a doubled quote is always understood
		s.escape, _ = cs.encode(l.Escape)
	}
	for _, text := range l.NullText {
		null, _ := cs.encode(text)
		s.nulls = append(s.nulls, null)
	}
	if l.Format == Fixed {
		for _, c := range columns {
			s.widths, s.size = append(s.widths, c.Width), s.size+c.Width
		}
	}
	s.setRecordEnd(l.RecordEnd)
	return s
}

func (s *syntax) setRecordEnd(end string) {
	lf := s.ascii("\n")
	switch s.cr, s.end, s.line = nil, nil, nil; end {
	case NoRecordEnd:
	case "":
		s.cr, s.end, s.line = s.ascii("\r"), lf, lf
	default:
		s.end, _ = s.encode(end)
		if s.line = s.end; s.find(s.end, 0, len(s.end), lf) < len(s.end) {
			s.line = lf
		}
	}
}

// find returns the position of the first mark in b[from:to] that starts a
// character, or to. A character must start at from.
func (s *syntax) find(b []byte, from, to int, mark []byte) int {
	if len(mark) == 0 {
		return to
	}
	for at := from; ; {
		i := bytes.IndexByte(b[at:to], mark[0])
		if i < 0 {
			return to
		}
		at += i
		switch {
		case len(mark) == 1 && mark[0] < '0': // never part of a longer character
			return at
		case s.inside(b, from, at):
			at++
			from = at
		case hasMark(b[at:to], mark):
			return at
		default:
			from = at
			at++
		}
	}
}

// hasMark is bytes.HasPrefix for a few bytes, where a call would cost most.
func hasMark(b, mark []byte) bool {
	if len(b) < len(mark) {
		return false
	}
	for i, c := range mark {
		if b[i] != c {
			return false
		}
	}
	return len(mark) > 0
}

// lines returns the number of line ends in b, which starts with a record.
func (s *syntax) lines(b []byte) int64 {
	if s.line == nil {
		return int64(len(b) / max(s.size, 1))
	}
	if len(s.line) == 1 && !canTrail(s.line[0]) {
		return int64(bytes.Count(b, s.line))
	}
	var n int64
	for at := s.find(b, 0, len(b), s.line); at < len(b); at = s.find(b, at+len(s.line), len(b), s.line) {
		n++
	}
	return n
}

// trimLeft drops leading spaces and tabs.
func (s *syntax) trimLeft(b []byte) []byte {
	for hasMark(b, s.space) || hasMark(b, s.tab) {
		b = b[len(s.space):]
	}
	return b
}

// trimRight drops trailing spaces, and tabs if asked. Neither can be the end
// of a longer character.
func (s *syntax) trimRight(b []byte, tabs bool) []byte {
	n, unit := len(b), len(s.space)
	if unit == 1 {
		for n > 0 && (b[n-1] == ' ' || tabs && b[n-1] == '\t') {
			n--
		}
		return b[:n]
	}
	for n >= unit && (hasMark(b[n-unit:], s.space) || tabs && hasMark(b[n-unit:], s.tab)) {
		n -= unit
	}
	return b[:n]
}

// blank reports whether b holds only blanks, line ends and Ctrl-Z.
func (s *syntax) blank(b []byte) bool {
	for ; len(b) >= s.unit(); b = b[s.unit():] {
		c := uint16(b[0])
		if s.family == familyUTF16 {
			c = s.order.Uint16(b)
		}
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' && c != 0x1A {
			return false
		}
	}
	return len(b) == 0
}

// unescape appends a field's text to dst with its escapes and doubled quotes resolved.
func (s *syntax) unescape(dst, b []byte, quoted bool) []byte {
	for len(b) > 0 {
		if hasMark(b, s.escape) {
			b = b[len(s.escape):]
		} else if quoted && hasMark(b, s.quote) {
			b = b[len(s.quote):]
		}
		n := s.charLen(b)
		dst, b = append(dst, b[:n]...), b[n:]
	}
	return dst
}
