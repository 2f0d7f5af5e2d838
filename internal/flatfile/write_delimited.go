package flatfile

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// delimiting writes delimited records. It punctuates in UTF-8 and then encodes,
// which is sound because a reader never matches a mark inside a character.
type delimiting struct {
	Layout
	text       *transcoder
	noFormulas bool
	end, null  string
	syntax     *syntax // in UTF-8

	marks  string    // the characters that make a value need care
	starts [256]bool // their first bytes
}

func newDelimiting(o Output, text *transcoder) *delimiting {
	d := &delimiting{Layout: o.Layout, text: text, noFormulas: o.NoFormulas, end: o.Layout.RecordEnd}
	if d.end == "" {
		d.end = "\n"
	}
	if len(d.NullText) > 0 {
		d.null = d.NullText[0]
	}
	if d.Escape == d.Quote {
		d.Escape = ""
	}
	d.syntax = newSyntax(d.Layout, plainUTF8, nil)
	d.marks = d.Delimiter + d.end + d.Quote + d.Escape + "\r\n\x00\uFEFF"
	for _, r := range d.marks {
		d.starts[string(r)[0]] = true
	}
	return d
}

// bareAlphabet is all that values other than text are spelled with, unless they have a format.
const bareAlphabet = `0123456789+-.: \xabcdefINilnrstuy`

func (d *delimiting) recorder(columns []outColumn) recorder {
	// Most columns of most batches have no mark at all, which one look shows.
	marked := make([]bool, len(columns))
	for c, column := range columns {
		marked[c] = column.mayHold(d.marks) || column.offsets == nil && (column.Format != "" || strings.ContainsAny(d.marks, bareAlphabet))
	}
	var record, value []byte
	return func(out []byte, i int) (_ []byte, _ int, reason string) {
		start := len(out)
		for c := range columns {
			column, from := &columns[c], len(out)
			if column.null(i) {
				out = append(out, d.null...)
			} else {
				if column.offsets != nil {
					out = append(out, column.text[column.offsets[i]:column.offsets[i+1]]...)
					if d.noFormulas && isFormula(out[from:]) {
						return out, c, "would be a formula to a spreadsheet that opens this file; " +
							"export xlsx, where it stays text, or set formulas: keep if only programs read the file"
					}
				} else if out, reason = column.spell(out, i); reason != "" {
					return out, c, reason
				}
				vanishes := len(out) == from || len(columns) == 1 && d.syntax.blank(out[from:]) ||
					d.NullText != nil && meansNull(d.NullText, out[from:], column.Type.Kind)
				if vanishes || marked[c] && d.hasMark(out[from:]) {
					value = append(value[:0], out[from:]...)
					if out, reason = d.guard(out[:from], value, vanishes, c, len(columns)); reason != "" {
						return out, c, reason
					}
				}
			}
			if c < len(columns)-1 || d.TrailingDelimiter {
				out = appendMark(out, d.Delimiter)
			}
		}
		out = appendMark(out, d.end)
		if c := d.endsEarly(out[start:]); c >= 0 {
			return out, min(c, len(columns)-1), "would end the record early, alone or with what stands beside it; choose another record_end"
		}
		if d.text.family == familyUTF8 {
			return out, 0, ""
		}
		record = append(record[:0], out[start:]...)
		out, ok := d.text.append(out[:start], record)
		if !ok {
			c, reason := d.unencodable(columns, i)
			return out, c, reason
		}
		return out, 0, ""
	}
}

// appendMark spares the call that copies, for the usual mark of one byte.
func appendMark(out []byte, mark string) []byte {
	if len(mark) == 1 {
		return append(out, mark[0])
	}
	return append(out, mark...)
}

func (d *delimiting) hasMark(value []byte) bool {
	for i, b := range value {
		if d.starts[b] {
			if r, _ := utf8.DecodeRune(value[i:]); strings.ContainsRune(d.marks, r) {
				return true
			}
		}
	}
	return false
}

// guard appends a value, of column c out of n, that has a mark or that would
// vanish if it were written bare.
func (d *delimiting) guard(out, value []byte, vanishes bool, c, n int) (_ []byte, reason string) {
	const advice = "; give the file a quote"
	switch {
	case bytes.IndexByte(value, 0) >= 0:
		return out, hasNUL
	case d.Quote != "":
		return append(doubling(append(out, d.Quote...), value, d.Quote, d.Escape), d.Quote...), ""
	case vanishes:
		return out, "would read back as NULL; make it NULL in a select, or give the file a quote"
	case d.Escape != "" && (d.RecordEnd != "" || value[len(value)-1] != '\r'): // an escape takes CRLF as one
		for _, r := range string(value) {
			if strings.ContainsRune(d.marks, r) {
				out = append(out, d.Escape...)
			}
			out = utf8.AppendRune(out, r)
		}
		return out, ""
	case c == 0 && bytes.HasPrefix(value, []byte("\uFEFF")):
		return out, startsBOM + advice
	case bytes.ContainsAny(value, "\r\n") && strings.ContainsAny(d.end, "\r\n"):
		return out, "has a line end" + advice + ", or another record_end"
	}
	start := len(out)
	if out = append(out, value...); c < n-1 || d.TrailingDelimiter {
		out = append(out, d.Delimiter...)
	}
	if at := bytes.Index(out[start:], []byte(d.Delimiter)); at >= 0 && at < len(value) {
		return out, "would be split at the delimiter" + advice + ", or another delimiter"
	}
	return out[:start+len(value)], ""
}

// doubling appends a value with each quote and escape in it twice.
func doubling(out, value []byte, quote, escape string) []byte {
	for _, mark := range [...]string{quote, escape} {
		if mark != "" && bytes.Contains(value, []byte(mark)) {
			value = bytes.ReplaceAll(value, []byte(mark), []byte(mark+mark))
		}
	}
	return append(out, value...)
}

// endsEarly returns the field in which a reader would find a record_end too soon, or -1.
func (d *delimiting) endsEarly(record []byte) int {
	if d.RecordEnd == "" || bytes.Index(record, d.syntax.end) == len(record)-len(d.end) {
		return -1
	}
	var s scanner
	s.reset(d.syntax, record)
	if r := s.record(0, true); r.next < len(record) || !r.ended {
		return r.count - 1
	}
	return -1
}

// unencodable finds the value that kept a record from being encoded.
func (d *delimiting) unencodable(columns []outColumn, i int) (column int, reason string) {
	var text []byte
	for column = range columns {
		if !columns[column].null(i) {
			text, _ = columns[column].spell(text[:0], i)
			if _, ok := d.text.append(nil, text); !ok {
				break
			}
		}
	}
	return column, d.text.lacks(text)
}

// After a sign or @, it takes a function, a link or a reference to do harm, so
// -5, +86 (10) 1234 and @name pass.
var formula = regexp.MustCompile(`(?s)^\s*(=.|[-+@].*(\pL[\pL\d.]*\s*\(|[|!]))`)

func isFormula(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	first := text[0]
	return (first <= ' ' || first == '=' || first == '+' || first == '-' || first == '@') && formula.Match(text)
}
