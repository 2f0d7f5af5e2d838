package flatfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// lastRecords returns where the last count records in data begin, and the last
// of them, not counting blank lines. It returns -1 if there are too few.
func (s *scanner) lastRecords(count int) (at int, last []byte) {
	starts, n := make([]int, count), 0
	for from := 0; from < len(s.data); {
		r := s.record(from, false)
		if from = r.next; r.flaw == unclosedQuote { // it may hide records, so the parser must see it
			return len(s.data), nil
		} else if text := s.data[r.from:r.to]; !s.blank(text) {
			starts[n%len(starts)], last, n = r.from, text, n+1
		}
	}
	if n < len(starts) {
		return -1, nil
	}
	return starts[n%len(starts)], last
}

// beforeTrailer shortens a block of n bytes by the records that may be the trailer, and by the one before them.
func (f *file) beforeTrailer(n int) int {
	f.scan.reset(f.syntax, f.pending[:n])
	at, _ := f.scan.lastRecords(f.layout.Trailer + 1)
	return max(at, 0)
}

// dropTrailer takes the trailer off a file's last block.
func (f *file) dropTrailer(b *block) error {
	f.scan.reset(f.syntax, b.data)
	at, last := f.scan.lastRecords(f.layout.Trailer)
	if at < 0 {
		return fmt.Errorf("%s ends before its trailer", f.name)
	}
	b.data, f.counter = b.data[:at], append(f.counter[:0], last...)
	return nil
}

// oneNumber matches a count with any words around it, as in "TOTAL 1,250 rows".
var oneNumber = regexp.MustCompile(`^\D*(\d{1,3}(?:,\d{3})+|\d+)\D*$`)

// verifyCount compares a text file's count with its records, once all have been parsed.
func (p *parser) verifyCount() error {
	if err := p.reader.awaitTurn(p); err != nil {
		return err
	}
	f, l := p.block.file, &p.layout
	raw := f.counter[min(l.Count.At, len(f.counter)):min(l.Count.At+l.Count.Size, len(f.counter))]
	if l.CountField > 0 {
		p.reset(f.syntax, f.counter)
		p.record(0, true)
		if raw = nil; p.delimiter == nil {
			raw = f.counter
		} else if l.CountField <= len(p.fields) {
			raw = f.counter[p.fields[l.CountField-1].from:p.fields[l.CountField-1].to]
		}
	}
	text, _ := p.text(raw)
	var digits string
	if m := oneNumber.FindStringSubmatch(text); m != nil {
		digits = strings.ReplaceAll(m[1], ",", "")
	}
	stated, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return fmt.Errorf("%s: %s has no number where count says; the file may have been cut short", f.name, p.show(f.counter))
	}
	others := int64(l.Skip + l.Trailer)
	if l.Header {
		others++
	}
	return f.compareCount(stated, f.records.Load(), others)
}

// compareCount compares a file's own count with its records of data, and its others.
func (f *file) compareCount(stated, found, others int64) error {
	var hint string
	if f.layout.CountAll {
		found += others
	} else if stated == found+others {
		hint = "; if it counts its header and trailer too, set count_all: true"
	}
	if stated != found {
		return fmt.Errorf("%s says that it has %d records, but it has %d%s", f.name, stated, found, hint)
	}
	return nil
}

// trailerHint is for a file's last record, if it is rejected as a whole or for its first field.
func (p *parser) trailerHint(column string) string {
	f := p.block.file
	if p.reader.in.recall != nil || f.layout.Format == JSONLines || column != "" && column != p.builders[f.order[0]].Name {
		return ""
	}
	return fmt.Sprintf("; if this last record is a trailer, set trailer: %d", f.layout.Trailer+1)
}
