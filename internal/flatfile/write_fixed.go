package flatfile

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"dayend/internal/schema"
)

// padding writes records whose fields have widths: text to the left, numbers to the right.
type padding struct {
	text       *transcoder
	nulls      []string
	start, end []byte // of each record, encoded
	space      []byte
	lineEnds   bool // a value may not have any

	// respell, if set, gives a column the format's own spelling.
	respell func(*outColumn)
}

func newPadding(o Output, text *transcoder) *padding {
	p := &padding{text: text, nulls: o.Layout.NullText, space: text.ascii(" ")}
	if end := cmp.Or(o.Layout.RecordEnd, "\n"); end != NoRecordEnd && text.family != familyEBCDIC {
		p.end, p.lineEnds = text.ascii(end), strings.ContainsAny(end, "\r\n")
	}
	return p
}

func (p *padding) recorder(columns []outColumn) recorder {
	marked := make([]bool, len(columns))
	for c := range columns {
		if marked[c] = columns[c].mayHold("\x00\r\n\x1A\uFEFF"); p.respell != nil {
			p.respell(&columns[c])
		}
	}
	ends := syntax{charset: p.text.charset}
	var value []byte
	return func(out []byte, i int) (_ []byte, _ int, reason string) {
		start := len(out)
		out = append(out, p.start...)
		for c := range columns {
			column := &columns[c]
			if value = value[:0]; !column.null(i) {
				if value, reason = column.spell(value, i); reason == "" {
					reason = p.flaw(value, column.Type.Kind, marked[c], c == 0)
				}
			} else if len(p.nulls) > 0 {
				value = append(value, p.nulls[0]...)
			}
			if reason == "" {
				out, reason = p.pad(out, value, column.Width, column.Type.IsNumber() && !column.null(i))
			}
			if reason != "" {
				return out, c, reason
			}
		}
		size := len(out) - start
		out = append(out, p.end...)
		if at := ends.find(out[start:], 0, len(out)-start, p.end); at < size {
			return out, columnAt(columns, at), "would end the record early; choose another record_end"
		}
		return out, 0, ""
	}
}

// flaw says why a value would not read back from a padded field, if so.
func (p *padding) flaw(value []byte, kind schema.Kind, marked, first bool) string {
	switch {
	case len(value) == 0:
		return "would read back as NULL, as any blank field does; to write it so, select nullif(COLUMN, '')"
	case value[len(value)-1] == ' ':
		return "ends in a space, which would read back as padding; to drop it, select rtrim(COLUMN)"
	case p.nulls != nil && meansNull(p.nulls, value, kind):
		return isNullText
	case !marked:
	case bytes.IndexByte(value, 0) >= 0:
		return hasNUL
	case p.lineEnds && bytes.ContainsAny(value, "\r\n"):
		return "has a line end, which would end the record; set record_end: none"
	case value[len(value)-1] == 0x1A && p.end == nil && p.start == nil:
		return "ends in Ctrl-Z, which could read back as the end of the file"
	case first && p.start == nil && bytes.HasPrefix(value, []byte("\uFEFF")):
		return startsBOM
	}
	return ""
}

func (p *padding) pad(out, value []byte, width int, right bool) (_ []byte, reason string) {
	from := len(out)
	out, ok := p.text.append(out, value)
	size := len(out) - from
	if !ok {
		return out, p.text.lacks(value)
	} else if size > width {
		return out, fmt.Sprintf("takes %d bytes of %s, and its width is %d", size, p.text.name, width)
	}
	out = append(out, make([]byte, width-size)...)
	blank := out[from+size:]
	if right {
		copy(out[len(out)-size:], out[from:from+size])
		blank = out[from : len(out)-size]
	}
	for i, last := 0, len(p.space)-1; i < len(blank); i++ {
		blank[i] = p.space[i&last]
	}
	return out, ""
}

// columnAt returns the column that has a record's byte.
func columnAt(columns []outColumn, at int) (c int) {
	for c = range columns {
		if at -= columns[c].Width; at < 0 {
			break
		}
	}
	return c
}
