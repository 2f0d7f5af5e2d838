package flatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/mattn/go-runewidth"

	"dayend/internal/schema"
)

// What a spreadsheet can hold.
const (
	SheetRows  = 1 << 20   // the header among them
	cellLength = 1<<15 - 1 // in UTF-16 units

	// A date is a number of days. Spreadsheets disagree on those before March 1900.
	serialOf1970, firstSureSerial = 25569, 61
)

// ErrSheetFull is the answer to one row too many.
var ErrSheetFull = fmt.Errorf("a sheet holds %d rows, with its header", SheetRows)

// SheetWriter writes one sheet. Text is always a cell of text, never a formula.
// So is any value that a number's cell would change: one of over 15 digits, a
// date before March 1900, a time finer than a millisecond, NaN. NULL is no cell.
type SheetWriter struct {
	// Before is the number of rows that went elsewhere first, for errors to count from.
	Before int64

	// NoBlankRows refuses a row with no value, which a load would pass over.
	NoBlankRows bool

	to      io.Writer
	columns schema.Columns
	header  bool
	starts  []string // of each column's cells, up to the row's number
	styles  []int    // of each column's numbers
	plain   int      // the style of text

	started bool
	line    int    // the number of the last row
	label   []byte // and its digits
	xml     []byte // not yet written
	value   []byte
}

func newSheetWriter(w *WorkbookWriter, to io.Writer, columns schema.Columns, header bool) *SheetWriter {
	s := &SheetWriter{to: to, columns: columns, header: header, plain: w.style("@")}
	for i, c := range columns {
		s.starts, s.styles = append(s.starts, `<c r="`+columnLetters(i)), append(s.styles, w.style(shownAs(c.Type)))
	}
	return s
}

// shownAs returns the format in which a sheet shows a type.
func shownAs(t schema.Type) string {
	switch {
	case t.Kind == schema.Date:
		return "yyyy-mm-dd"
	case t.Kind == schema.Time:
		return "hh:mm:ss"
	case t.Kind == schema.Timestamp:
		return "yyyy-mm-dd hh:mm:ss"
	case t.IsInteger(), t.Kind == schema.Decimal && !unscaled(t):
		return strings.TrimSuffix("0."+strings.Repeat("0", min(t.Scale, 30)), ".")
	}
	return "General"
}

// Write adds rows, or names the first value or row that a sheet cannot hold.
func (s *SheetWriter) Write(batch arrow.RecordBatch) error {
	columns, rows := outColumns(s.columns, batch), int(batch.NumRows())
	s.start(columns, rows)
	if s.line+rows > SheetRows {
		return fmt.Errorf("row %d: %w", s.Before+int64(SheetRows-s.line)+1, ErrSheetFull)
	}
	times := make([]func(int) (int64, int64), len(columns))
	for c, column := range s.columns {
		if kind := column.Type.Kind; column.Format == "" && (kind == schema.Date || kind == schema.Time || kind == schema.Timestamp) {
			times[c] = instants(batch.Column(c))
		}
	}
	for i := range rows {
		s.startRow()
		blank := true
		for c := range columns {
			if column := &columns[c]; !column.null(i) {
				if reason := s.addValue(c, column, times[c], i); reason != "" {
					return column.refuse(s.Before, i, reason)
				}
				blank = blank && len(s.value) == 0
			}
		}
		if blank && s.NoBlankRows {
			return columns[0].refuse(s.Before, i, "starts a row with no value, which in a sheet is no row; leave it out, or add a column that has one")
		}
		if s.xml = append(s.xml, "</row>"...); len(s.xml) > blockSize {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	s.Before += int64(rows)
	return nil
}

// start writes what comes before the rows. The first of them decide the columns' widths.
func (s *SheetWriter) start(first []outColumn, rows int) {
	if s.started {
		return
	}
	s.started, s.xml = true, []byte(xmlHead+`<worksheet `+sheetSpace+`>`)
	if s.header {
		s.xml = append(s.xml, `<sheetViews><sheetView workbookViewId="0">`+
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	s.xml = append(s.xml, "<cols>"...)
	for c, column := range s.columns {
		width := max(10, runewidth.StringWidth(cmp.Or(column.Title, column.Name)))
		if column.Type.Kind == schema.Timestamp {
			width = max(width, len(shownAs(column.Type)))
		}
		for i := range min(rows, 1000) {
			if !first[c].null(i) {
				s.value, _ = first[c].spell(s.value[:0], i)
				width = max(width, runewidth.StringWidth(string(s.value[:min(len(s.value), 200)])))
			}
		}
		s.xml = fmt.Appendf(s.xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, c+1, min(width, 60)+3)
	}
	s.xml = append(s.xml, "</cols><sheetData>"...)
	if s.header {
		s.startRow()
		for c, column := range s.columns {
			s.addText(c, headerStyle, []byte(cmp.Or(column.Title, column.Name)))
		}
		s.xml = append(s.xml, "</row>"...)
	}
}

func (s *SheetWriter) startRow() {
	s.line++
	s.label = strconv.AppendInt(s.label[:0], int64(s.line), 10)
	s.xml = append(append(append(s.xml, `<row r="`...), s.label...), `">`...)
}

func (s *SheetWriter) addValue(c int, column *outColumn, instant func(int) (days, micros int64), i int) (reason string) {
	if s.value, reason = column.spell(s.value[:0], i); reason != "" {
		return reason
	}
	text, kind := s.value, column.Type.Kind
	switch {
	case kind == schema.Boolean:
		s.startCell(c, s.styles[c])
		s.xml = fmt.Appendf(s.xml, ` t="b"><v>%d</v></c>`, strings.IndexByte("ft", text[0]))
		return ""
	case kind == schema.Double && isDigit(text[len(text)-1]), column.Type.IsNumber() && kind != schema.Double && fitsCell(text):
		s.addNumber(c, text)
		return ""
	case instant != nil:
		days, micros := instant(i)
		if kind != schema.Time {
			days += serialOf1970
		}
		if micros%1000 == 0 && (kind == schema.Time || days >= firstSureSerial) {
			s.addNumber(c, appendDouble(text[:0], float64(days)+float64(micros)/microsPerDay, 64))
			return ""
		}
	case bytes.IndexByte(text, 0) >= 0:
		return hasNUL
	case len(text) > cellLength && len(utf16.Encode(bytes.Runes(text))) > cellLength:
		return fmt.Sprintf("is longer than the %d characters that a cell holds", cellLength)
	}
	s.addText(c, s.plain, text)
	return ""
}

// fitsCell reports whether a spreadsheet shows and keeps all of an exact number's digits.
func fitsCell(number []byte) bool {
	if len(number) <= sheetDigits {
		return true
	}
	if bytes.IndexByte(number, '.') >= 0 {
		number = bytes.TrimRight(number, "0")
	}
	number = bytes.TrimLeft(number, "-0.")
	return len(number)-bytes.Count(number, []byte(".")) <= sheetDigits
}

func (s *SheetWriter) startCell(c, style int) {
	s.xml = append(append(append(s.xml, s.starts[c]...), s.label...), `" s="`...)
	s.xml = append(strconv.AppendInt(s.xml, int64(style), 10), '"')
}

func (s *SheetWriter) addNumber(c int, digits []byte) {
	s.startCell(c, s.styles[c])
	s.xml = append(append(append(s.xml, "><v>"...), digits...), "</v></c>"...)
}

func (s *SheetWriter) addText(c, style int, text []byte) {
	s.startCell(c, style)
	if s.xml = append(s.xml, ` t="inlineStr"><is><t`...); bytes.ContainsAny(text, " \t\n") {
		s.xml = append(s.xml, ` xml:space="preserve"`...)
	}
	s.xml = append(appendCellText(append(s.xml, '>'), text), "</t></is></c>"...)
}

// codedAlready matches text that a reader would take for a coded character.
var codedAlready = regexp.MustCompile(`^_x[[:xdigit:]]{1,4}[_\x00-\x1F\x{FFFE}\x{FFFF}]`)

// appendCellText escapes text for XML. What XML cannot hold is written _xHHHH_.
func appendCellText(out, text []byte) []byte {
	for len(text) > 0 {
		r, n := utf8.DecodeRune(text)
		switch {
		case r == '<' || r == '>' || r == '&' || r == '"':
			out = fmt.Appendf(out, "&#%d;", r)
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == '_' && codedAlready.Match(text):
			out = fmt.Appendf(out, "_x%04X_", r)
		default:
			out = append(out, text[:n]...)
		}
		text = text[n:]
	}
	return out
}

func (s *SheetWriter) flush() error {
	_, err := s.to.Write(s.xml)
	s.xml = s.xml[:0]
	return err
}

// end finishes the sheet, if there is one.
func (s *SheetWriter) end() error {
	if s == nil {
		return nil
	}
	s.start(nil, 0)
	s.xml = append(s.xml, "</sheetData></worksheet>"...)
	return s.flush()
}
