package flatfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reject is a record that could not be loaded.
type Reject struct {
	File   string // the base name; in an archive, then a slash and the member's name
	Line   int64  // where the record starts, from 1; in a format without lines, its number
	Offset int64  // of Raw in the uncompressed file; in a sheet or Parquet, the same as Line
	Column string // "" if the record as a whole is at fault
	Reason string

	// Raw is the record's original bytes, with its record end. A row of a sheet or of
	// Parquet is a line of CSV, and a dBASE record is made Readable if no encoding is stated.
	Raw []byte
}

func (r Reject) String() string {
	if r.Column == "" {
		return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Reason)
	}
	return fmt.Sprintf("%s:%d: column %s: %s", r.File, r.Line, r.Column, r.Reason)
}

// Readable returns a reject's bytes for display: decoded, with invalid bytes
// and control characters escaped, and without the line end. An unknown encoding
// is taken as UTF-8.
func Readable(raw []byte, encoding string) string {
	cs, err := charsetNamed(encoding)
	if err != nil {
		cs = plainUTF8
	}
	if cs.family == familyEBCDIC { // its numbers are not text
		return fmt.Sprintf("% X", raw)
	}
	if ordered, _, err := cs.forFile(raw); err == nil {
		cs = ordered
	}
	for _, end := range []string{"\n", "\r"} {
		raw = []byte(strings.TrimSuffix(string(raw), string(cs.ascii(end))))
	}
	return cs.readable(raw)
}

func (c *charset) readable(raw []byte) string {
	var b strings.Builder
	var text []byte
	for len(raw) > 0 {
		n := c.charLen(raw)
		var took int
		if text, took = c.decode(text[:0], raw[:n]); took < n {
			for _, bad := range raw[:n] {
				fmt.Fprintf(&b, `\x%02x`, bad)
			}
		} else if r, _ := utf8.DecodeRune(text); unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.Write(text)
		}
		raw = raw[n:]
	}
	return b.String()
}

// show quotes a value for a message, and shortens a long one.
func (c *charset) show(raw []byte) string {
	if c.family == familyEBCDIC {
		text, _ := c.text(raw)
		return quoted(text)
	}
	n := 0
	for range 60 {
		n += c.charLen(raw[n:])
	}
	if n < len(raw) {
		return `"` + c.readable(raw[:n]) + `..."`
	}
	return `"` + c.readable(raw) + `"`
}

func quoted(text string) string { return plainUTF8.show([]byte(text)) }

// undecodable explains why decode stopped at raw[at].
func (c *charset) undecodable(raw []byte, at int) string {
	bad := raw[at : at+c.charLen(raw[at:])]
	if string(bad) == string(c.ascii("\x00")) {
		return c.show(raw) + " holds a NUL character, which text cannot store"
	}
	if c.family == familyEBCDIC && raw[at] == shiftOut {
		return "it has double-byte text, which " + c.name + " lacks; for Chinese, write ibm1388, ibm935 or ibm937"
	}
	reason := fmt.Sprintf("%s is not valid %s (at % X)", c.show(raw), c.name, bad)
	if _, long, _ := census(raw); c.family == familyUTF8 && long == 0 {
		reason += likelyEncoding(raw)
	}
	return reason
}
