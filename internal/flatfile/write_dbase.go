package flatfile

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// The limits of dBASE IV, which its successors read too.
const (
	dbaseFields      = 255
	dbaseWidth       = 254
	dbaseNameBytes   = 10
	dbaseNumberWidth = 20 // a number that needs more gets it
)

// dbaseKind returns the letter of a column's field. What has no other is text.
func dbaseKind(c schema.Column) byte {
	switch kind := c.Type.Kind; {
	case kind == schema.Double:
		return 'F'
	case c.Type.IsNumber():
		return 'N'
	case kind == schema.Boolean:
		return 'L'
	case kind == schema.Date && c.Format == "":
		return 'D'
	}
	return 'C'
}

func dbaseName(c schema.Column) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, cmp.Or(c.Title, c.Name))
}

func (m *mistakes) dbaseColumns(columns schema.Columns, cs *charset) {
	if len(columns) > dbaseFields {
		m.add("columns", "there are %d, and a dBASE file has at most %d", len(columns), dbaseFields)
	}
	for i, c := range columns {
		key, name := "columns."+c.Name, dbaseName(c)
		if code, ok := newTranscoder(cs).append(nil, []byte(name)); !ok || len(code) > dbaseNameBytes {
			m.add(key, "a dBASE field's name has up to %d bytes of %s; give the column another name, or a title", dbaseNameBytes, cs.name)
		} else if slices.ContainsFunc(columns[:i], func(other schema.Column) bool { return dbaseName(other) == name }) {
			m.add(key, "another field is named %s", name)
		}
		if c.Width > dbaseWidth {
			m.add(key, "a dBASE field has at most %d bytes", dbaseWidth)
		} else if c.Type.Kind == schema.Decimal && c.Width != 0 && c.Width < c.Type.Scale+2 {
			m.add(key, "a width of %d has no room for a %s", c.Width, c.Type)
		}
	}
}

// dbaseSpelling returns a column as its field spells it.
func dbaseSpelling(c schema.Column) schema.Column {
	if dbaseKind(c) == 'D' {
		c.Format = "YYYYMMDD"
	} else if unscaled(c.Type) { // a field's point does not move
		c.Type.Native = ""
	}
	return c
}

func newDBasePadding(text *transcoder) *padding {
	return &padding{text: text, start: []byte{' '}, space: []byte{' '}, respell: func(c *outColumn) {
		*c = newOutColumn(new(dbaseSpelling(*c.Column)), c.values)
		if flags, ok := c.values.(*array.Boolean); ok {
			c.spell = func(out []byte, i int) ([]byte, string) {
				if flags.Value(i) {
					return append(out, 'T'), ""
				}
				return append(out, 'F'), ""
			}
		}
	}}
}

// Gauge finds widths for the fields of a dBASE file that state none. A number's
// comes from its type where it can, and text is as wide as its longest value.
type Gauge struct {
	Columns schema.Columns // with the widths so far

	open []int // the columns that only their values can measure
	text *transcoder
}

// NewGauge returns a gauge for a dBASE output that has passed Check.
func NewGauge(o Output) *Gauge {
	cs, _ := charsetNamed(o.encoding())
	g := &Gauge{Columns: slices.Clone(o.Columns), text: newTranscoder(cs)}
	digits := map[schema.Kind]int{schema.SmallInt: 5, schema.Integer: 10, schema.BigInt: 19}
	for i := range g.Columns {
		c := &g.Columns[i]
		width := digits[c.Type.Kind] + 1 // and the sign
		if t := c.Type; t.Kind == schema.Decimal {
			width += max(t.Precision, t.Scale+1) + min(t.Scale, 1)
		}
		switch kind := dbaseKind(*c); {
		case kind == 'L':
			c.Width = 1
		case kind == 'D':
			c.Width = len("YYYYMMDD")
		case c.Width != 0:
		case kind == 'N' && width <= dbaseNumberWidth:
			c.Width = width
		case kind == 'C':
			c.Width, g.open = 1, append(g.open, i)
		default:
			c.Width, g.open = max(dbaseNumberWidth, c.Type.Scale+3), append(g.open, i)
		}
	}
	return g
}

// NeedsRows reports whether the widths are unknown until Add has seen every row.
func (g *Gauge) NeedsRows() bool { return len(g.open) > 0 }

// Add widens the fields for a batch. What no field can hold is left for the Encoder to refuse.
func (g *Gauge) Add(batch arrow.RecordBatch) {
	var value, code []byte
	for _, c := range g.open {
		spelled := dbaseSpelling(g.Columns[c])
		column := newOutColumn(&spelled, batch.Column(c))
		for i := range int(batch.NumRows()) {
			if !column.null(i) {
				value, _ = column.spell(value[:0], i)
				code, _ = g.text.append(code[:0], value)
				g.Columns[c].Width = min(max(g.Columns[c].Width, len(code)), dbaseWidth)
			}
		}
	}
}

func (e *Encoder) dbaseHead(rows int64) []byte {
	const version, shownDecimals = 0x03, 8
	head, size := make([]byte, dbaseEntry), 1
	for _, c := range e.Columns {
		var entry [dbaseEntry]byte
		name, _ := e.text.append(nil, []byte(dbaseName(c)))
		copy(entry[:], name)
		switch entry[11], entry[16] = dbaseKind(c), byte(c.Width); entry[11] {
		case 'N':
			entry[17] = byte(c.Type.Scale)
		case 'F':
			entry[17] = byte(max(0, min(shownDecimals, c.Width-2)))
		}
		head, size = append(head, entry[:]...), size+c.Width
	}
	head = append(head, '\r')
	year, month, day := e.Date.Time().Date()
	head[0], head[1], head[2], head[3] = version, byte(year-1900), byte(month), byte(day)
	binary.LittleEndian.PutUint32(head[4:], uint32(rows))
	binary.LittleEndian.PutUint16(head[8:], uint16(len(head)))
	binary.LittleEndian.PutUint16(head[10:], uint16(size))
	for _, mark := range slices.Backward(slices.Sorted(maps.Keys(codePages))) { // the least is dBASE's own
		if codePages[mark] == e.charset.name {
			head[29] = mark
		}
	}
	return head
}
