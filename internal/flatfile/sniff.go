package flatfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"
)

// The checks here never change what the layout declares. They refuse a file
// that would load as mojibake, and name the likely cause.

// sampleSize is how much of a file is evidence of its encoding.
const sampleSize = 32 << 10

// byteOrderMark returns the encoding that head's mark stands for, and its length.
func byteOrderMark(head []byte) (string, int) {
	for mark, name := range map[string]string{
		"\xEF\xBB\xBF": "utf-8", "\xFF\xFE": "utf-16le", "\xFE\xFF": "utf-16be", "\x84\x31\x95\x33": "gb18030",
	} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return name, len(mark)
		}
	}
	return "", 0
}

// unmarkedUTF16 recognises UTF-16 by the zero halves of its ASCII characters.
func unmarkedUTF16(head []byte) (name string, plainly bool) {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i&1]++
		}
	}
	name = "utf-16le"
	if zeros[0] > zeros[1] {
		name = "utf-16be"
	}
	most, least := max(zeros[0], zeros[1]), min(zeros[0], zeros[1])
	return name, most >= 3 && most > len(head)/5 && most > 8*least
}

// forFile returns the encoding of a file that starts with head, with the byte
// order settled, and the length of its byte order mark.
func (c *charset) forFile(head []byte) (*charset, int, error) {
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0\xA1\xB1")) {
		return nil, 0, errors.New("this is a zip archive or a workbook, not text; unpack it, or save it as CSV")
	}
	name, mark := byteOrderMark(head)
	evidence := "starts with the byte order mark of"
	if mark == 0 {
		var plainly bool
		name, plainly = unmarkedUTF16(head)
		evidence = "looks like"
		if c.family == familyUTF16 && bytes.IndexByte(head, 0) < 0 && bytes.IndexByte(head, '\n') >= 0 {
			return nil, 0, fmt.Errorf("the file does not look like %s: it has no byte order mark and no zero bytes; "+
				"set encoding to utf-8, gbk or whatever it is", c.name)
		}
		if !plainly && c.name != "utf-16" {
			return c, 0, nil
		}
	}
	switch {
	case name == c.name, name == "gb18030" && c.name == "gbk":
		return c, mark, nil
	case c.name == "utf-16" && (name == "utf-16le" || name == "utf-16be"):
		ordered, err := charsetNamed(name)
		return ordered, mark, err
	}
	return nil, 0, fmt.Errorf("the file %s %s, but is read as %s; set encoding: %[2]s", evidence, name, c.name)
}

// firstHigh returns the position of the first byte that is not ASCII, or -1.
func firstHigh(b []byte) int {
	i := 0
	for i+8 <= len(b) && binary.LittleEndian.Uint64(b[i:])&highBits == 0 {
		i += 8
	}
	for ; i < len(b); i++ {
		if b[i] >= utf8.RuneSelf {
			return i
		}
	}
	return -1
}

// census counts what a sample holds when it is read as UTF-8. A character that
// the sample's end cuts short is not counted.
func census(sample []byte) (short, long, invalid int) {
	for utf8.FullRune(sample) {
		r, n := utf8.DecodeRune(sample)
		switch {
		case n > 2:
			long++
		case n == 2:
			short++
		case r == utf8.RuneError:
			invalid++
		}
		sample = sample[n:]
	}
	return short, long, invalid
}

// plainlyUTF8 reports whether a sample that is said to be in a legacy encoding
// is UTF-8. A few characters of GBK, such as 联通, can pass for its short forms.
func (c *charset) plainlyUTF8(sample []byte) bool {
	short, long, invalid := census(sample)
	if 20*invalid > short+long {
		return false
	}
	return c.family == familySingle && short+long > 0 || c.family == familyDouble && (long >= 2 || short >= 64)
}

// checkSample judges the bytes that start at a file's first one outside ASCII.
// A few bad bytes are left to become rejects.
func (c *charset) checkSample(sample []byte) error {
	if c.plainlyUTF8(sample) {
		return fmt.Errorf("the file looks like utf-8, but is read as %s; set encoding: utf-8", c.name)
	}
	if short, long, invalid := census(sample); c.family == familyUTF8 && invalid >= 32 && invalid > short+long {
		return fmt.Errorf("the file is not utf-8%s", likelyEncoding(sample))
	}
	return nil
}

// likelyEncoding advises on bytes that are not UTF-8.
func likelyEncoding(b []byte) string {
	high, paired := 0, 0
	for i := range b {
		if b[i] >= utf8.RuneSelf {
			high++
			if i > 0 && b[i-1] >= utf8.RuneSelf || i+1 < len(b) && b[i+1] >= utf8.RuneSelf {
				paired++
			}
		}
	}
	if 2*paired > high {
		return "; if it is Chinese, set encoding: gbk (or big5)"
	}
	return "; if it is Western European, set encoding: windows-1252"
}
