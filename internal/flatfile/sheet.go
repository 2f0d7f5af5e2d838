package flatfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

// sheet reads one sheet of an xlsx workbook. A record is a row that has a value.
type sheet struct {
	*file
	rows  *rowReader
	ahead []sheetRow // read, and not yet handed out
	field []int      // for each of the sheet's columns, its field, or -1; nil if there is no header
}

func startSheet(f *file, l Layout) (*sheet, error) {
	book, err := openWorkbook(f.stream)
	if err != nil {
		return nil, err
	}
	s := &sheet{file: f}
	f.syntax = newSyntax(l, plainUTF8, nil)
	t, err := book.choose(l.Sheet)
	if err == nil {
		s.rows, err = book.rows(t)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return s, nil
}

// readAhead has n rows ahead, unless the sheet ends first.
func (s *sheet) readAhead(n int) error {
	for len(s.ahead) < n && !s.eof {
		row, err := s.rows.next()
		if s.eof = errors.Is(err, io.EOF); err != nil && !s.eof {
			return fmt.Errorf("%s: %w", s.name, err)
		} else if err == nil && row.line > int64(s.layout.Skip) {
			s.ahead = append(s.ahead, row)
		}
	}
	return nil
}

func (s *sheet) heading() (h heading, _ error) {
	for h.fields == nil { // a row of spaces is no header
		if err := s.readAhead(headerSearch); err != nil || len(s.ahead) == 0 {
			return h, err
		}
		header := s.ahead[0]
		h.line, s.ahead, s.field = header.line, s.ahead[1:], nil
		for i, name := range s.shown(header) {
			if s.field = append(s.field, -1); trimName(name) != "" {
				s.field[i], h.fields = len(h.fields), append(h.fields, schema.Column{Name: trimName(name), Type: schema.Text})
			}
		}
	}
	h.explain = func(columns schema.Columns, mismatch error) error {
		for _, row := range s.ahead {
			if mismatch != nil && namesMost(columns, s.shown(row), len(h.fields)) {
				return errHeaderBelow(quoted(strings.Join(h.fields.Names(), ",")), row.line)
			}
		}
		return mismatch
	}
	return h, nil
}

// shown returns a row's values as text, from column A on.
func (s *sheet) shown(row sheetRow) []string {
	texts := make([]string, row.cells[len(row.cells)-1].column+1)
	for _, c := range row.cells {
		text, _, _ := s.spell(nil, c, schema.Text)
		texts[c.column] = string(text)
	}
	return texts
}

func (s *sheet) next([]byte) (block, error) {
	b, n := block{file: s.file}, 0
	for ; !b.last && b.weight < s.readSize; n++ {
		if err := s.readAhead(n + s.layout.Trailer + 2); err != nil {
			return block{}, err
		}
		left := len(s.ahead) - n - s.layout.Trailer
		if b.last = left <= 1; left < 0 {
			return block{}, fmt.Errorf("%s ends before its trailer", s.name)
		} else if left == 0 {
			break
		}
		b.weight += s.ahead[n].size + 8*len(s.order) + 32*len(s.ahead[n].cells)
	}
	rows := s.ahead[:n]
	s.ahead = slices.Clone(s.ahead[n:])
	b.parse = func(p *parser) error { return s.parse(p, rows) }
	return b, nil
}

func (s *sheet) parse(p *parser, rows []sheetRow) error {
	for i, row := range rows {
		p.lineNo = row.line
		column, reason := p.take(func() (string, string) { return s.row(p, row) })
		if reason == "" {
			continue
		}
		if p.block.last && i == len(rows)-1 {
			reason += p.trailerHint(column)
		}
		if err := p.keep(Reject{Line: row.line, Offset: row.line, Column: column, Reason: reason, Raw: csvLine(s.shown(row))}); err != nil {
			return err
		}
	}
	return nil
}

// csvLine stands for the bytes of a record that has none of its own.
func csvLine(values []string) []byte {
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{values}) // memory does not fail
	return line.Bytes()
}

func (s *sheet) row(p *parser, row sheetRow) (column, reason string) {
	for _, c := range row.cells {
		field := int(c.column)
		if s.field != nil {
			if field = -1; int(c.column) < len(s.field) {
				field = s.field[c.column]
			}
		}
		if field >= 0 && field < len(s.order) {
			b := &p.builders[s.order[field]]
			if reason := s.store(p, b, c); reason != "" {
				return b.Name, fmt.Sprintf("%s (cell %s%d)", reason, columnLetters(int(c.column)), row.line)
			}
		} else if len(bytes.TrimSpace(c.text)) > 0 {
			reason = fmt.Sprintf("cell %s%d has a value, but no column is named for it", columnLetters(int(c.column)), row.line)
			if s.field != nil && len(s.order) == 1 {
				reason += "; if a title stands above the header, set skip"
			}
			return "", reason
		}
	}
	p.fillNulls()
	return "", ""
}

func (s *sheet) store(p *parser, b *builder, c sheetCell) (reason string) {
	text, kind, fault := s.spell(p.unescaped[:0], c, b.Type)
	p.unescaped = text
	switch survey := p.reader.in.survey; {
	case survey != nil:
		if fault == "" && !p.meansNothing(plainUTF8, text) {
			survey.see(b.Name, kind, text)
		} else if c.kind == numberCell {
			survey.see(b.Name, schema.Varchar, text)
		}
		return ""
	case fault != "" && !p.meansNothing(plainUTF8, text):
		return fault
	case kind == schema.Varchar, kind == schema.Decimal && b.format != nil, p.meansNothing(plainUTF8, text):
		return p.addWritten(b, plainUTF8, text)
	}
	if reason = b.addSpelled(text, p.rows); reason != "" && kind == schema.Decimal && (b.Type.Kind == schema.Date || b.Type.Kind == schema.Timestamp) {
		return fmt.Sprintf("%s is a number, not %s; give the cell the format of a date", text, b.aType())
	}
	return reason
}

// spell appends a cell's value for a column of type t. It returns the kind that
// the cell has by itself, and any reason why its value cannot be trusted.
func (s *sheet) spell(dst []byte, c sheetCell, t schema.Type) (text []byte, kind schema.Kind, fault string) {
	switch c.kind {
	case booleanCell:
		return strconv.AppendBool(dst, string(c.text) == "1" || string(c.text) == "true"), schema.Boolean, ""
	case dateCell:
		if kind = schema.Timestamp; bytes.IndexByte(c.text, '-') < 0 {
			kind = schema.Time
		}
		return append(dst, bytes.Trim(c.text, "TZ")...), kind, ""
	case errorCell:
		return append(dst, c.text...), schema.Varchar, fmt.Sprintf("the cell has the error %s; if it means NULL, list it in null_text", plainUTF8.readable(c.text))
	case unsavedCell:
		return append(dst, "=?"...), schema.Varchar, "its formula has no saved result; open the workbook in a spreadsheet, and save it"
	case numberCell:
		value, err := strconv.ParseFloat(string(c.text), 64)
		if err != nil {
			return append(dst, c.text...), schema.Varchar, quoted(string(c.text)) + " is not a number"
		}
		var format numberFormat
		if book := s.rows.book; c.style >= 0 && int(c.style) < len(book.styles) {
			format = book.styles[c.style]
		}
		if text, kind = format.spell(dst, value, t, s.rows.book.from1904); math.Abs(value) >= 1e15 && t.Kind != schema.Double {
			fault = fmt.Sprintf("%s may have lost its last digits, as a sheet keeps %d; enter it as text", quoted(string(text)), sheetDigits)
		}
		return text, kind, fault
	}
	return append(dst, c.text...), schema.Varchar, ""
}
