package flatfile

import (
	"cmp"
	"errors"
	"io"
	"strconv"
)

// cellKind is what a cell holds.
type cellKind uint8

const (
	textCell cellKind = iota
	numberCell
	booleanCell
	dateCell // written out, as few programs do
	errorCell
	unsavedCell // a formula without its result
)

// sheetCell is a cell that is not blank.
type sheetCell struct {
	text   []byte
	style  int32
	column int16 // from 0
	kind   cellKind
}

// sheetRow is a row that has values, from left to right.
type sheetRow struct {
	line  int64
	cells []sheetCell
	size  int // bytes of text
}

// sheetWidth is the most columns in a sheet.
const sheetWidth = 1 << 14

// rowReader reads the rows of one sheet.
type rowReader struct {
	*markup
	book  *workbook
	line  int64
	ended bool // the end of its cells has been seen

	// Rows are cut from these, which are replaced as they fill up.
	cells []sheetCell
	texts []byte
}

func (w *workbook) rows(t tab) (*rowReader, error) {
	r, err := w.open(t.part)
	if err != nil {
		return nil, err
	}
	return &rowReader{markup: newMarkup(r, w.parcel.layout.MaxRecord), book: w}, nil
}

// next returns the next row that has a value, or io.EOF.
func (r *rowReader) next() (sheetRow, error) {
	for r.markup.next() {
		if r.ended = r.ended || (r.closing || r.empty) && string(r.name) == "sheetData"; !r.opens("row") {
			continue
		}
		if row, blank := r.row(); r.err == nil && !blank {
			return row, nil
		}
	}
	if r.err == nil && !r.ended {
		r.err = damaged("workbook's", io.ErrUnexpectedEOF)
	}
	return sheetRow{}, cmp.Or(r.err, io.EOF)
}

func (r *rowReader) row() (row sheetRow, blank bool) {
	before := r.line
	r.line++
	for name, value, ok := r.attribute(); ok; name, value, ok = r.attribute() {
		if string(name) == "r" {
			r.line = int64(natural(value))
		}
	}
	if r.line <= before {
		r.err = damaged("workbook's", errors.New("its rows are out of order"))
	}
	if cap(r.cells)-len(r.cells) < 256 {
		r.cells = make([]sheetCell, 0, 4096)
	}
	if cap(r.texts)-len(r.texts) < 4096 {
		r.texts = make([]byte, 0, 64<<10)
	}
	start, column, blank := len(r.cells), -1, true
	for more := !r.empty; more && r.inside("row"); {
		if !r.opens("c") {
			continue
		}
		c, filled := r.cell(column)
		if column = int(c.column); filled {
			r.cells, row.size, blank = append(r.cells, c), row.size+len(c.text), blank && len(c.text) == 0 && c.kind == textCell
		}
		if row.size > r.limit {
			r.err = errLongCell
		}
	}
	row.line, row.cells = r.line, r.cells[start:]
	return row, blank
}

// cell reads the cell that has just opened, to the right of the column after.
func (r *rowReader) cell(after int) (c sheetCell, filled bool) {
	column, kind := after+1, ""
	for name, value, ok := r.attribute(); ok; name, value, ok = r.attribute() {
		switch string(name) {
		case "r":
			column = columnNumber(value)
		case "s":
			c.style = int32(natural(value))
		case "t":
			kind = cellTypes[string(value)]
		}
	}
	if c.column = int16(column); column <= after || column >= sheetWidth {
		r.err = damaged("workbook's", errors.New("its cells are out of order"))
	}
	start, formula := len(r.texts), false
	for more := !r.empty; more && r.inside("c"); {
		switch {
		case r.opens("v"):
			r.texts, filled = unescapeCodes(r.text(r.texts[:start], "v"), start), true
		case r.opens("is"):
			r.texts, filled, kind = r.richText(r.texts[:start], "is"), true, "str"
		case r.opens("f"):
			formula = true
		}
	}
	c.text = r.texts[start:]
	switch filled = filled && (len(c.text) > 0 || kind == "str"); {
	case !filled:
		c.kind = unsavedCell
		return c, formula
	case kind == "s":
		if c.text, filled = r.book.shared(natural(c.text)); !filled {
			r.err = damaged("workbook's", errors.New("a cell refers to a text that is not there"))
		}
	case kind == "":
		c.kind = numberCell
	case kind == "b":
		c.kind = booleanCell
	case kind == "d":
		c.kind = dateCell
	case kind == "e":
		c.kind = errorCell
	}
	return c, filled
}

// cellTypes leaves out n, for a number, which is the default.
var cellTypes = map[string]string{"s": "s", "str": "str", "inlineStr": "str", "b": "b", "d": "d", "e": "e"}

// natural returns a number that is not negative, or -1.
func natural(digits []byte) int {
	n, err := strconv.ParseUint(string(digits), 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// columnNumber returns 0 for A7 and 26 for AA7.
func columnNumber(reference []byte) int {
	n := 0
	for i := 0; i < min(len(reference), 4) && reference[i] >= 'A' && reference[i] <= 'Z'; i++ {
		n = n*26 + int(reference[i]-'A') + 1
	}
	return n - 1
}

// columnLetters undoes columnNumber.
func columnLetters(n int) string {
	if n < 0 {
		return ""
	}
	return columnLetters(n/26-1) + string(rune('A'+n%26))
}
