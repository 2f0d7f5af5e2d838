package flatfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// heldRejects is how many rejects a block gathers before it waits for its turn.
const heldRejects = 1000

// parser turns one block at a time into rows and rejects, and keeps its
// buffers for the next.
type parser struct {
	scanner
	objects
	reader   *Reader
	block    block
	builders []builder
	places   builder
	rows     int
	rejected int
	rejects  []Reject // not yet reported

	counted   int   // the block's lines are counted up to here,
	lineNo    int64 // which is on this line
	unescaped []byte
}

func newParser(r *Reader) *parser {
	p := &parser{reader: r, places: newBuilder(PlaceColumn), builders: make([]builder, len(r.columns))}
	for i, c := range r.columns {
		p.builders[i] = newBuilder(c)
		p.builders[i].decimalComma = r.in.Layout.DecimalComma && c.Type.IsNumber()
	}
	p.keys = map[string]int{}
	return p
}

func (p *parser) parse() error {
	p.reset(p.block.file.syntax, p.block.data)
	p.counted, p.lineNo = 0, p.block.line
	p.truncate()
	if err := p.block.parse(p); err != nil {
		return err
	}
	return p.report()
}

// parseLines parses a block of a delimited, fixed-width or JSON Lines file.
func (p *parser) parseLines() error {
	f, data, in := p.block.file, p.block.data, &p.reader.in
	var records int64
	for at := 0; at < len(data); {
		r := p.record(at, true)
		at = r.next
		if r.flaw == unclosedQuote || r.next-r.from > p.layout.MaxRecord {
			return cmp.Or(p.report(), f.overrun(p.block, r))
		}
		if r.count <= 1 && p.ignores(r) {
			continue
		}
		if records++; in.Placed || in.recall != nil {
			p.countTo(r)
		}
		column, reason := p.take(func() (string, string) { return p.row(r) })
		if reason == "" {
			continue
		}
		if p.block.final && r.next >= p.block.blankFrom {
			reason += p.trailerHint(column)
		}
		if err := p.reject(r, column, reason); err != nil {
			return err
		}
	}
	if f.records.Add(records); !p.block.last || p.layout.Count == nil {
		return nil
	}
	if err := p.report(); err != nil {
		return err
	}
	return p.verifyCount()
}

// ignores reports whether r is a blank line that stands for no record.
func (p *parser) ignores(r record) bool {
	text := p.data[r.from:r.to]
	if p.block.file.blankIsNull() {
		return r.from >= p.block.blankFrom
	}
	return p.blank(text) && (len(text) != p.size || p.size == 0)
}

// row adds a record's values, or says what is wrong with it.
func (p *parser) row(r record) (column, reason string) {
	f := p.block.file
	if p.layout.Format == JSONLines {
		return p.object(r)
	}
	if p.widths != nil {
		reason = p.slice(r)
	} else if r.flaw != sound || r.count != len(f.order) || p.layout.TrailingDelimiter {
		reason = p.miscount(r)
	}
	if reason == "" && len(f.order) > 1 && f.isHeader(p.data[r.from:r.to]) {
		reason = "the header is repeated here"
	}
	if reason != "" {
		return "", reason
	}
	tidy := p.layout.Trim || p.widths != nil || p.nulls != nil
	for i, c := range f.order {
		b, field := &p.builders[c], &p.fields[i]
		raw := p.data[field.from:field.to]
		if tidy || field.escaped {
			raw = p.value(raw, field, b.Type.Kind)
		}
		if len(raw) == 0 && !field.quoted {
			b.addNull(p.rows)
		} else if reason := b.add(p.charset, raw, p.rows); reason != "" {
			return b.Name, reason
		}
	}
	return "", ""
}

// value returns a field's text without padding or escapes; nothing, if it means NULL.
func (p *parser) value(raw []byte, f *field, kind schema.Kind) []byte {
	if !f.quoted {
		if p.layout.Trim {
			raw = p.trimLeft(raw)
			if trimmed := p.trimRight(raw, true); !f.escaped || !p.endsInEscape(trimmed) {
				raw = trimmed
			} else {
				raw = raw[:min(len(raw), len(trimmed)+len(p.space))]
			}
		} else if p.widths != nil {
			raw = p.trimRight(raw, false)
		}
		if p.nulls != nil {
			bare := raw
			if kind != schema.Varchar {
				bare = p.trimLeft(p.trimRight(raw, true))
			}
			for _, null := range p.nulls {
				if bytes.Equal(bare, null) || bytes.Equal(raw, null) {
					return nil
				}
			}
		}
	}
	if f.escaped {
		p.unescaped = p.unescape(p.unescaped[:0], raw, f.quoted)
		return p.unescaped
	}
	return raw
}

func (p *parser) endsInEscape(b []byte) bool {
	for at := p.find(b, 0, len(b), p.escape); at < len(b); at = p.find(b, at+p.charLen(b[at:]), len(b), p.escape) {
		if at += len(p.escape); at == len(b) {
			return true
		}
	}
	return false
}

// slice divides a fixed-width record, or says why it cannot.
func (p *parser) slice(r record) string {
	length, last := r.to-r.from, len(p.widths)-1
	switch {
	case length > p.size && len(p.trimLeft(p.data[r.from+p.size:r.to])) == 0:
	case length < p.size && p.layout.Trim && r.ended && length >= p.size-p.widths[last] && p.builders[last].Type.IsText():
	case length > p.size && length%p.size == 0:
		return fmt.Sprintf("the record has %d bytes, not %d; if records have no line ends, set record_end: none", length, p.size)
	case length != p.size:
		return fmt.Sprintf("the record has %d bytes, not %d (widths count bytes of %s)", length, p.size, p.name)
	}
	at := r.from
	for _, width := range p.widths {
		p.fields = append(p.fields, field{from: at, to: min(at+width, r.to)})
		at += width
	}
	return ""
}

// miscount says what is wrong with a delimited record's fields, if anything.
func (p *parser) miscount(r record) string {
	switch r.flaw {
	case textAfterQuote:
		return fmt.Sprintf("%s follows a closing quote; double a quote inside quotes, or set quote: none", p.show(p.data[r.flawAt:r.to]))
	case danglingEscape:
		return "the file ends in an escape"
	}
	want, got, last := len(p.block.file.order), r.count, p.fields[len(p.fields)-1]
	trailing := got > 1 && !last.quoted && len(p.trimLeft(p.data[last.from:last.to])) == 0
	var hint string
	switch {
	case p.layout.TrailingDelimiter && trailing:
		if got--; got == want {
			return ""
		}
	case p.layout.TrailingDelimiter && got >= want:
		return "the record does not end with a delimiter, but trailing_delimiter is set"
	case trailing && got == want+1:
		hint = "; if every record ends with a delimiter, set trailing_delimiter: true"
	}
	line := p.data[r.from:r.to]
	if len(line) > sampleSize {
		line = nil
	}
	if text, n := p.decode(nil, line); n < len(line) {
		hint = "; " + p.undecodable(line, n)
	} else if hint == "" {
		hint = delimiterHint(string(text), p.layout.Delimiter, want)
	}
	if want == 1 && len(p.reader.in.Columns) == 0 {
		hint += "; if a title stands above the header, set skip"
	}
	if got == 1 {
		return fmt.Sprintf("the record has 1 field, not %d%s", want, hint)
	}
	return fmt.Sprintf("the record has %d fields, not %d%s", got, want, hint)
}

// addWritten adds a value that the file holds as text, with no quotes or padding of its own.
func (p *parser) addWritten(b *builder, cs *charset, raw []byte) (reason string) {
	if p.layout.Trim {
		raw = bytes.Trim(raw, " \t")
	}
	if p.meansNothing(cs, raw) || p.layout.Trim && len(raw) == 0 {
		b.addNull(p.rows)
		return ""
	}
	return b.add(cs, raw, p.rows)
}

// meansNothing reports whether a value is listed in null_text.
func (p *parser) meansNothing(cs *charset, raw []byte) bool {
	if p.nulls == nil {
		return false
	}
	text, _ := cs.text(raw)
	return slices.Contains(p.layout.NullText, text)
}

// fillNulls ends a row in the columns that the record has no value for.
func (p *parser) fillNulls() {
	for i := range p.builders {
		if b := &p.builders[i]; b.len() == p.rows {
			b.addNull(p.rows)
		}
	}
}

// countTo brings lineNo to the start of a record.
func (p *parser) countTo(r record) {
	p.lineNo += p.lines(p.data[p.counted:r.from])
	p.counted = r.from
}

func (p *parser) reject(r record, column, reason string) error {
	p.countTo(r)
	return p.keep(Reject{Line: p.lineNo, Offset: p.block.offset + int64(r.from), Column: column, Reason: reason, Raw: p.data[r.from:r.next]})
}

// keep takes back the values of a record, and holds it as a reject.
func (p *parser) keep(reject Reject) error {
	p.truncate()
	reject.File, reject.Raw = p.block.file.name, bytes.Clone(reject.Raw)
	p.rejects = append(p.rejects, reject)
	if len(p.rejects) < heldRejects {
		return nil
	}
	return p.report()
}

// report hands over the rejects so far, in this block's turn.
func (p *parser) report() error {
	rejects := p.rejects
	if p.rejects = nil; len(rejects) == 0 {
		return nil
	}
	if err := p.reader.awaitTurn(p); err != nil {
		return err
	}
	for _, reject := range rejects {
		p.rejected++
		if p.reader.in.OnReject == nil {
			return errors.New(reject.String())
		}
		if err := p.reader.in.OnReject(reject); err != nil {
			return err
		}
	}
	return nil
}

// truncate drops the values that are not part of a whole row.
func (p *parser) truncate() {
	for i := range p.builders {
		p.builders[i].truncate(p.rows)
	}
	if p.reader.in.Placed {
		p.places.truncate(p.rows)
	}
}

func (p *parser) batch() arrow.RecordBatch {
	arrays := make([]arrow.Array, len(p.builders))
	for i := range p.builders {
		arrays[i] = p.builders[i].array(p.reader.schema.Field(i).Type, p.rows)
		defer arrays[i].Release()
	}
	if p.reader.in.Placed {
		arrays = append(arrays, p.places.array(PlaceColumn.Type.Arrow(), p.rows))
		defer arrays[len(arrays)-1].Release()
	}
	return array.NewRecordBatch(p.reader.schema, arrays, int64(p.rows))
}
