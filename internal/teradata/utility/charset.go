package utility

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/teradata/scalar"
)

// charset is a session character set: the encoding of the script, of all output, and of files.
type charset struct {
	name string
	flatfile.Encoding
	latin, unicode int // the bytes that a report or record allows for each character of such a column
}

var charsets = map[string]struct {
	encoding       string
	latin, unicode int
}{
	"ASCII":            {"", 1, 1}, // Teradata passes its bytes through, so only the site knows what they mean
	"UTF8":             {"utf-8", 2, 3},
	"SCHGB2312_1T0":    {"gbk", 1, 2},
	"SCHINESE936_6R0":  {"gbk", 1, 2},
	"TCHBIG5_1R0":      {"big5", 1, 2},
	"TCHINESE950_8R0":  {"big5", 1, 2},
	"LATIN1_0A":        {"latin-1", 1, 1},
	"LATIN1250_1A0":    {"windows-1250", 1, 1},
	"LATIN1252_0A":     {"windows-1252", 1, 1},
	"LATIN1252_3A0":    {"windows-1252", 1, 1},
	"CYRILLIC1251_2A0": {"windows-1251", 1, 1},
}

func charsetNamed(name, asciiMeans string) (charset, error) {
	name = strings.ToUpper(cmp.Or(name, "ASCII"))
	name = cmp.Or(map[string]string{"UTF-8": "UTF8", "63": "UTF8", "127": "ASCII"}[name], name)
	known, ok := charsets[name]
	if !ok {
		return charset{}, faultf("dayend has no session character set %q; write one of %s", name, strings.Join(slices.Sorted(maps.Keys(charsets)), ", "))
	}
	encoding, err := flatfile.EncodingNamed(cmp.Or(known.encoding, asciiMeans, "utf-8"))
	return charset{name, encoding, known.latin, known.unicode}, err
}

// perCharacter returns the bytes that are allowed for each character of a value.
func (c charset) perCharacter(t scalar.Type) int {
	switch {
	case !t.IsText():
		return 1
	case t.Unicode:
		return c.unicode
	}
	return c.latin
}

// invalid completes a sentence about bytes that do not decode.
func (c charset) invalid() string {
	text := "has bytes that are not " + c.String() + "; name the session character set with -c"
	if c.name == "ASCII" {
		text += ", or say what an ASCII session's bytes are in dayend.yaml, as in: teradata: {encoding: gbk}"
	}
	return text
}

// loosely encodes a message, with ? for what cannot be.
func (c charset) loosely(dst []byte, text string) []byte {
	text = strings.ToValidUTF8(text, "?")
	if out, err := c.Encode(dst, text); err == nil {
		return out
	}
	for _, r := range text {
		var err error
		if dst, err = c.Encode(dst, string(r)); err != nil {
			dst = append(dst, '?')
		}
	}
	return dst
}

// original returns a file's name or a shell command as the script spelled it.
func (c charset) original(text string) (string, error) {
	if strings.Contains(text, "\xff") {
		return "", faultf("the command %s", c.invalid())
	}
	bytes, err := c.Encode(nil, text)
	if err != nil {
		return "", faultf("the command %w", err)
	}
	return string(bytes), nil
}
