package flatfile

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// markup steps through the tags of a workbook's large parts. encoding/xml
// allocates for each token, and would take most of a load's time.
type markup struct {
	*bufio.Scanner
	limit int // bytes in one text
	err   error

	before           []byte // the text ahead of the tag, as it is written
	name, attributes []byte // the name lacks its prefix
	closing, empty   bool   // </name>, <name/>
	literal          []byte // what a CDATA section holds
}

func newMarkup(r io.Reader, limit int) *markup {
	m := &markup{Scanner: bufio.NewScanner(r), limit: max(limit, 1<<20)}
	m.Buffer(make([]byte, 64<<10), m.limit)
	m.Split(m.split)
	return m
}

// split finds the next tag, and takes it apart.
func (m *markup) split(data []byte, atEOF bool) (int, []byte, error) {
	open := 0
	if len(data) == 0 || data[0] != '<' {
		if open = bytes.IndexByte(data, '<'); open < 0 {
			return 0, nil, nil
		}
	}
	tag := data[open+1:]
	m.before, m.name, m.literal = data[:open], nil, nil
	n := -1
	if len(tag) > 0 && tag[0] == '!' {
		n = m.section(tag)
	} else if len(tag) > 0 {
		n = m.element(tag)
	}
	if n >= 0 {
		return open + 1 + n, data[:open+1+n], nil
	} else if atEOF {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return 0, nil, nil
}

// element returns the length of a tag after its <, or -1 if more is needed.
func (m *markup) element(tag []byte) int {
	from, to := 0, 0
	if m.closing = tag[0] == '/'; m.closing {
		from, to = 1, 1
	}
	for ; to < len(tag) && tag[to] > ' ' && tag[to] != '>' && tag[to] != '/'; to++ {
		if tag[to] == ':' {
			from = to + 1
		}
	}
	var quote byte
	for i := to; i < len(tag); i++ {
		switch c := tag[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			m.name, m.attributes, m.empty = tag[from:to], tag[to:i], i > 0 && tag[i-1] == '/'
			return i + 1
		}
	}
	return -1
}

// section is element for a comment or CDATA.
func (m *markup) section(tag []byte) int {
	rest, isData := bytes.CutPrefix(tag, []byte("![CDATA["))
	end := "-->"
	if isData {
		end = "]]>"
	}
	i := bytes.Index(rest, []byte(end))
	if i < 0 {
		return -1
	} else if isData {
		m.literal = rest[:i]
	}
	return len(tag) - len(rest) + i + len(end)
}

// next moves to the next tag. At the end it returns false, and leaves any error in err.
func (m *markup) next() bool {
	if m.err == nil && m.Scan() {
		return true
	}
	if err := m.Err(); errors.Is(err, bufio.ErrTooLong) {
		m.err = errLongCell
	} else if err != nil {
		m.err = damaged("workbook's", err)
	}
	return false
}

var errLongCell = errors.New("a cell or a row is longer than max_record")

func (m *markup) opens(name string) bool { return !m.closing && string(m.name) == name }

// inside moves to the next tag within an element that is open, if there is one.
func (m *markup) inside(name string) bool {
	if m.next() {
		return !m.closing || string(m.name) != name
	}
	if m.err == nil {
		m.err = damaged("workbook's", io.ErrUnexpectedEOF)
	}
	return false
}

// attribute takes the next of the tag's attributes.
func (m *markup) attribute() (name, value []byte, ok bool) {
	rest, from := m.attributes, 0
	for from < len(rest) && rest[from] <= ' ' {
		from++
	}
	to := from
	for to < len(rest) && rest[to] > ' ' && rest[to] != '=' {
		to++
	}
	open := to
	for open < len(rest) && rest[open] != '"' && rest[open] != '\'' {
		open++
	}
	for end := open + 1; end < len(rest); end++ {
		if rest[end] == rest[open] {
			m.attributes = rest[end+1:]
			return rest[from:to], rest[open+1 : end], true
		}
	}
	return nil, nil, false
}

// text appends the text of the element that has just opened, and moves to its end.
func (m *markup) text(dst []byte, name string) []byte {
	start := len(dst)
	for more := !m.empty; more && m.err == nil; {
		if more = m.inside(name); m.err != nil {
			break
		}
		if bytes.IndexByte(m.before, '&') < 0 && bytes.IndexByte(m.before, '\r') < 0 {
			dst = append(dst, m.before...)
		} else {
			dst = append(dst, references.ReplaceAllFunc(m.before, resolve)...)
		}
		if dst = append(dst, m.literal...); len(dst)-start > m.limit {
			m.err = errLongCell
		}
	}
	return dst
}

var (
	references = regexp.MustCompile(`&#?\w+;|\r\n?`)
	codeEscape = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`) // characters that XML cannot hold
)

func resolve(reference []byte) []byte {
	if reference[0] == '\r' {
		return []byte{'\n'}
	}
	if number, ok := bytes.CutPrefix(reference[:len(reference)-1], []byte("&#")); ok { // HTML would change some
		base := 10
		if digits, ok := bytes.CutPrefix(number, []byte("x")); ok {
			number, base = digits, 16
		}
		if r, err := strconv.ParseInt(string(number), base, 32); err == nil {
			return utf8.AppendRune(nil, rune(r))
		}
	}
	return []byte(html.UnescapeString(string(reference)))
}

// richText is text for an element that holds runs, less their phonetic guides.
func (m *markup) richText(dst []byte, name string) []byte {
	start := len(dst)
	for more := !m.empty; more && m.inside(name); {
		if m.opens("t") {
			dst = m.text(dst, "t")
		} else if m.opens("rPh") {
			m.text(nil, "rPh")
		}
		if len(dst)-start > m.limit {
			m.err = errLongCell
		}
	}
	return unescapeCodes(dst, start)
}

// unescapeCodes resolves the likes of _x000D_ in text[start:].
func unescapeCodes(text []byte, start int) []byte {
	if !bytes.Contains(text[start:], []byte("_x")) {
		return text
	}
	return append(text[:start], codeEscape.ReplaceAllFunc(text[start:], func(codes []byte) []byte {
		var units []uint16
		for code := range slices.Chunk(codes, len("_x000D_")) {
			unit, _ := strconv.ParseUint(string(code[2:6]), 16, 16)
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})...)
}
