package flatfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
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

// NotText says what a file is, if its first bytes are those of another format.
func NotText(head []byte) error {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case isZip(head), isTar(head):
		return errors.New("this is a workbook, or an archive inside an archive; set format: xlsx, or unpack it")
	case bytes.HasPrefix(head, compoundMagic):
		return errOldWorkbook
	case has("Rar!\x1A\x07"), has("7z\xBC\xAF\x27\x1C"), has("\xFD7zXZ\x00"), has("\x1F\x9D"):
		return errors.New("this is packed by rar, 7z, xz or compress; unpack it, or have it sent as zip, gzip, zstd or bzip2")
	case has("PAR1\x15"):
		return errors.New("this is a Parquet file; set format: parquet")
	case len(head) > 2*dbaseEntry && slices.Contains(dbaseVersions, head[0]) && head[2] <= 12 && head[3] <= 31 && string(head[12:14]) == "\x00\x00":
		return errors.New("this is a dBASE file; set format: dbase")
	}
	return nil
}

// forFile returns the encoding of a file that starts with head, with the byte
// order settled, and the length of its byte order mark.
func (c *charset) forFile(head []byte) (*charset, int, error) {
	if err := NotText(head); err != nil {
		return nil, 0, err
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
	if mostlyPaired(b) {
		return "; if it is Chinese, set encoding: gbk (or big5)"
	}
	return "; if it is Western European, set encoding: windows-1252"
}

// mostlyPaired reports whether most bytes outside ASCII stand next to another.
func mostlyPaired(b []byte) bool {
	high, paired := 0, 0
	for i := range b {
		if b[i] >= utf8.RuneSelf {
			high++
			if i > 0 && b[i-1] >= utf8.RuneSelf || i+1 < len(b) && b[i+1] >= utf8.RuneSelf {
				paired++
			}
		}
	}
	return 2*paired > high
}
