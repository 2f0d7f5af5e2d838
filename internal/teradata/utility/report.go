package utility

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// layout is the controls of a report.
type layout struct {
	width           int
	separator       *string // nil is two blanks, or one where that keeps more of a line
	null            string
	heading         string
	titleDashes     bool
	sideTitles      bool
	paged           bool
	keepBlanks      bool // at the end of a line
	keepControls    bool // in values; otherwise they are blanks
	folded, omitted columnSet
}

const minWidth, maxWidth = 20, 1<<20 - 1

func defaultLayout() layout { return layout{width: 75, null: "?", titleDashes: true} }

// columnSet is some of a report's columns, counted from 1.
type columnSet struct {
	all    bool
	except map[int]bool
}

// read reads ON or OFF, and then ALL or the columns.
func (s *columnSet) read(a *args) {
	on := a.onOff()
	if a.got("ALL") || !a.more() {
		*s = columnSet{all: on}
	}
	for a.more() {
		if s.except == nil {
			s.except = map[int]bool{}
		}
		s.except[a.number()] = on != s.all
	}
}

func (s columnSet) has(column int) bool { return s.all != s.except[column] }

// report lays rows out as BTEQ's field mode does. It measures in bytes of the session's character set.
type report struct {
	layout
	charset  charset
	settings scalar.Settings
	exact    bool // a character that the set lacks is an error, and not a question mark

	lines  [][]reportColumn // of one row
	gap    []byte
	titled bool
	cut    bool // the width has cut a value
	cell   []byte
}

type reportColumn struct {
	catalog.Column
	at, width int
	right     bool
	title     [][]byte // its lines
	spelled   map[string]string
}

func newReport(l layout, c charset, settings scalar.Settings, columns []catalog.Column, exact bool) (*report, error) {
	r := &report{layout: l, charset: c, settings: settings, exact: exact, gap: []byte("  ")}
	var line []reportColumn
	for i, column := range columns {
		if !l.omitted.has(i + 1) {
			line = append(line, r.column(i, column))
		}
		if line != nil && (l.folded.has(i+1) || i == len(columns)-1) {
			r.lines, line = append(r.lines, line), nil
		}
	}
	if l.separator != nil {
		var err error
		if r.gap, err = c.Encode(nil, *l.separator); err != nil {
			return nil, faultf("the SEPARATOR %w", err)
		}
		return r, nil
	}
	for _, line := range r.lines {
		length := -len(r.gap)
		for _, c := range line {
			length += c.width + len(r.gap)
		}
		if length > l.width {
			r.gap = r.gap[:1]
		}
	}
	return r, nil
}

func (r *report) column(at int, column catalog.Column) reportColumn {
	c := reportColumn{Column: column, at: at, spelled: map[string]string{}, right: !column.IsText() && column.Kind != scalar.Byte && column.Kind != scalar.Varbyte}
	c.width = r.settings.Width(c.Type) * r.charset.perCharacter(c.Type)
	title := c.Name
	if c.Title != nil {
		title = *c.Title
	}
	if r.sideTitles {
		title = strings.ReplaceAll(title, "//", " ")
	}
	if title != "" {
		for part := range strings.SplitSeq(title, "//") {
			c.title = append(c.title, r.charset.loosely(nil, strings.Map(blankControl, part)))
			if !r.sideTitles {
				c.width = max(c.width, len(c.title[len(c.title)-1]))
			}
		}
	}
	return c
}

func blankControl(r rune) rune {
	if r < ' ' && r != '\t' || r == 0x7F {
		return ' '
	}
	return r
}

func (r *report) append(dst []byte, row warehouse.Row) (_ []byte, err error) {
	if !r.titled {
		dst, r.titled = r.titles(r.top(dst)), true
	}
	for n, line := range r.lines {
		start := len(dst)
		dst = r.indent(dst, n)
		for i := range line {
			c := &line[i]
			if err := r.spell(c, row); err != nil {
				return nil, err
			}
			if i > 0 {
				dst = append(dst, r.gap...)
			}
			if r.sideTitles {
				dst = append(pad(dst, slices.Concat(c.title...), r.sideWidth(), true), ' ')
			}
			room := min(c.width, r.width+len(r.cell)) // so that a LONG VARCHAR costs no more than the line
			if i == len(line)-1 && !c.right && !r.keepBlanks {
				room = 0
			}
			dst = pad(dst, r.cell, room, c.right && !r.sideTitles)
		}
		r.cut = r.cut || len(dst)-start > r.width && len(bytes.Trim(dst[start+r.width:], " ")) > 0
		dst = r.endLine(dst, start)
	}
	return dst, nil
}

// spell leaves a value in cell.
func (r *report) spell(c *reportColumn, row warehouse.Row) (err error) {
	text := row[c.at].String
	switch {
	case !row[c.at].Valid:
		text = r.null
	case c.Format != "" || !c.IsText() && !c.IsInteger():
		text = c.display(r.settings, text)
	}
	if !c.right {
		text = strings.TrimRight(text, " ")
	}
	if !r.exact {
		r.cell = r.charset.loosely(r.cell[:0], text)
	} else if r.cell, err = r.charset.Encode(r.cell[:0], text); err != nil {
		return failure(errCharacter, 0, "The string contains an untranslatable character: column %s %v.", c.Name, err)
	}
	for i, b := range r.cell {
		if (b < ' ' && b != '\t' || b == 0x7F) && !r.keepControls { // no character set has these inside a character
			r.cell[i] = ' '
		}
	}
	return nil
}

// display remembers the first values that it has spelled, since dates and rates come again and again.
func (c *reportColumn) display(settings scalar.Settings, text string) string {
	spelled, ok := c.spelled[text]
	if !ok {
		if spelled = settings.Display(c.Type, text); len(c.spelled) < 1<<14 && !c.IsText() {
			c.spelled[strings.Clone(text)] = spelled
		}
	}
	return spelled
}

func (r *report) sideWidth() (width int) {
	for _, line := range r.lines {
		for _, c := range line {
			width = max(width, len(slices.Concat(c.title...)))
		}
	}
	return width
}

// top appends the HEADING, with each line centred or, where || divides it, spread over the width.
func (r *report) top(dst []byte) []byte {
	if r.heading == "" {
		return dst
	}
	now := time.Now()
	heading := strings.NewReplacer("&DATE", now.Format("06/01/02"), "&TIME", now.Format("15:04"), "&PAGE", "1").Replace(r.heading)
	for text := range strings.SplitSeq(heading, "//") {
		parts := bytes.Split(r.charset.loosely(nil, text), []byte("||"))
		if len(parts) == 1 {
			parts = [][]byte{nil, parts[0]}
		}
		start := len(dst)
		dst = append(pad(dst, parts[0], (r.width-len(parts[1]))/2, false), parts[1]...)
		dst = r.endLine(pad(dst, slices.Concat(parts[2:]...), r.width-len(dst)+start, true), start)
	}
	return append(dst, '\n')
}

// titles appends the columns' titles and their dashes, unless all are empty.
func (r *report) titles(dst []byte) []byte {
	for n, line := range r.lines {
		height := 0
		for _, c := range line {
			height = max(height, len(c.title))
		}
		if height == 0 || r.sideTitles {
			continue
		}
		for level := range height {
			dst = r.across(dst, n, r.gap, func(c reportColumn) []byte {
				if i := level - height + len(c.title); i >= 0 {
					return c.title[i]
				}
				return nil
			})
		}
		if r.titleDashes {
			dst = r.across(dst, n, pad(nil, nil, len(r.gap), false), func(c reportColumn) []byte { return bytes.Repeat([]byte("-"), min(c.width, r.width)) })
		}
	}
	return dst
}

func (r *report) across(dst []byte, line int, gap []byte, text func(reportColumn) []byte) []byte {
	start := len(dst)
	dst = r.indent(dst, line)
	for i, c := range r.lines[line] {
		if i > 0 {
			dst = append(dst, gap...)
		}
		dst = pad(dst, text(c), min(c.width, r.width+1), c.right)
	}
	return r.endLine(dst, start)
}

func (r *report) indent(dst []byte, line int) []byte {
	if line == 0 || r.sideTitles {
		return dst
	}
	return append(dst, "  "...)
}

// endLine cuts the line that began at start to the width, between characters.
func (r *report) endLine(dst []byte, start int) []byte {
	if len(dst)-start > r.width {
		dst = dst[:start+r.width]
		for range utf8.UTFMax - 1 {
			if _, whole := r.charset.Decode(r.cell[:0], dst[start:]); dst[len(dst)-1] < utf8.RuneSelf || whole {
				break
			}
			dst = dst[:len(dst)-1]
		}
	}
	if !r.keepBlanks {
		dst = dst[:start+len(bytes.TrimRight(dst[start:], " "))]
	}
	return append(dst, '\n')
}

// definition is the report of a SHOW, whose text keeps its lines.
type definition struct {
	layout
	charset charset
}

func (d definition) append(dst []byte, row warehouse.Row) ([]byte, error) {
	if d.titleDashes {
		dst = append(append(dst, strings.Repeat("-", d.width)...), '\n')
	}
	return append(d.charset.loosely(dst, strings.ReplaceAll(row[0].String, "\r", "\n")), "\n\n"...), nil
}

var blanks = bytes.Repeat([]byte(" "), 256)

// pad appends text, with blanks to make up the width.
func pad(dst, text []byte, width int, right bool) []byte {
	if !right {
		dst = append(dst, text...)
	}
	for n := width - len(text); n > 0; n -= len(blanks) {
		dst = append(dst, blanks[:min(n, len(blanks))]...)
	}
	if right {
		dst = append(dst, text...)
	}
	return dst
}
