package profile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// Garbling is text in a column that was once read in the wrong encoding.
type Garbling struct {
	Cause    string `json:"cause"`
	Rows     int64  `json:"rows"` // 0 for the column's heading
	Example  string `json:"example"`
	Original string `json:"original,omitempty"` // what the example was, if that can be told
}

func (g Garbling) String() string {
	text := fmt.Sprintf("%s values look garbled, such as %q", humanize.Comma(g.Rows), g.Example)
	switch g.Rows {
	case 0:
		text = fmt.Sprintf("the heading %q looks garbled", g.Example)
	case 1:
		text = fmt.Sprintf("the value %q looks garbled", g.Example)
	}
	if g.Original != "" {
		text += fmt.Sprintf(" for %q", g.Original)
	}
	return text + ": " + g.Cause
}

type cause uint8

const (
	sound cause = iota
	utf8AsGBK
	utf8AsLatin
	gbkAsLatin
	replacedTwice
	replaced
	questioned
	causes
)

func (c cause) String() string {
	return [causes]string{
		utf8AsGBK:     "UTF-8 was read as GBK",
		utf8AsLatin:   "UTF-8 was read as Latin-1",
		gbkAsLatin:    "GBK was read as Latin-1",
		replacedTwice: "characters were replaced by U+FFFD, and then that was read as GBK; only the sender has them",
		replaced:      "bytes that were not in the expected encoding were replaced by U+FFFD; only the sender has them",
		questioned:    "characters that some encoding lacked were replaced by ?; only the sender has them",
	}[c]
}

// diagnose says how text was garbled, if it was, and what it was before.
func diagnose(text string) (_ cause, original string) {
	if strings.Contains(text, "锟斤拷") {
		return replacedTwice, ""
	}
	if raw := latinBytes(text); raw != nil {
		if original, ok := asUTF8(raw, 1); ok {
			return utf8AsLatin, original
		} else if pairedAsGBK(raw) {
			decoded, _ := simplifiedchinese.GBK.NewDecoder().Bytes(raw) // it replaces what it cannot read
			return gbkAsLatin, string(decoded)
		}
	} else if original, ok := asUTF8(gbkBytes(text), 2); ok {
		return utf8AsGBK, original
	}
	switch {
	case strings.ContainsRune(text, utf8.RuneError):
		return replaced, ""
	case strings.Contains(text, "??") && strings.Contains(asking.ReplaceAllString(text, ""), "??"):
		return questioned, ""
	}
	return sound, ""
}

// asking matches question marks that end a sentence.
var asking = regexp.MustCompile(`(\pL{3}|[吗嗎呢么麼])\?+(\s|!|$)`)

// latinBytes returns text in Latin-1 or Windows-1252, or nil if it has other characters.
func latinBytes(text string) (raw []byte) {
	for _, r := range text {
		b, ok := byte(r), r < 0x100
		if !ok && r <= '™' {
			b, ok = charmap.Windows1252.EncodeRune(r)
		} else if r == utf8.RuneError { // one of the five bytes that Windows-1252 lacks
			b, ok = '?', true
		}
		if !ok {
			return nil
		}
		raw = append(raw, b)
	}
	return raw
}

// pairedAsGBK reports whether bytes have two characters of GBK in a row that
// are not Western accents, which stand among letters, or a rule such as ————.
func pairedAsGBK(raw []byte) bool {
	letter := func(at int) bool {
		return at >= 0 && at < len(raw) && raw[at] < utf8.RuneSelf && unicode.IsLetter(rune(raw[at]))
	}
	for start := 0; start < len(raw); start++ {
		end, low := start, 0
		for ; end+1 < len(raw) && raw[end] > 0x80 && raw[end+1] >= '@'; end += 2 {
			if raw[end+1] < utf8.RuneSelf {
				low++
			}
		}
		n := end - start
		if n >= 4 && 4*low <= n && bytes.Count(raw[start:end], raw[start:start+1]) < n-1 && (n-2*low >= 8 || !letter(start-1) && !letter(end)) {
			return true
		}
		start = max(start, end-1)
	}
	return false
}

// gbk has each character's two bytes, or 0.
var gbk = sync.OnceValue(func() *[1 << 16]uint16 {
	var codes [1 << 16]uint16
	decoder, out := simplifiedchinese.GBK.NewDecoder(), make([]byte, 8)
	for code := 0x8140; code <= 0xFEFE; code++ {
		n, _, _ := decoder.Transform(out, []byte{byte(code >> 8), byte(code)}, true)
		if r, size := utf8.DecodeRune(out[:n]); size == n && r != utf8.RuneError {
			codes[r] = uint16(code)
		}
	}
	for i := range 6 * 94 { // the user-defined rows that UTF-8's bytes can fall in
		codes[0xE000+i] = uint16((0xAA+i/94)<<8 | (0xA1 + i%94))
	}
	for i := range 7 * 96 {
		codes[0xE4C6+i] = uint16((0xA1+i/96)<<8 | (0x40 + i%96 + i%96/63))
	}
	return &codes
})

// gbkBytes returns text in GBK, with ? for what that lacks. It returns nil if
// no character starts with a byte that starts a hanzi in UTF-8, as is usual.
func gbkBytes(text string) (raw []byte) {
	codes := gbk()
	if !strings.ContainsFunc(text, func(r rune) bool { return r < 1<<16 && codes[r]>>8 >= 0xE4 && codes[r]>>8 <= 0xE9 }) {
		return nil
	}
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			raw = append(raw, byte(r))
		case r == '€':
			raw = append(raw, 0x80)
		case r < 1<<16 && codes[r] != 0:
			raw = append(raw, byte(codes[r]>>8), byte(codes[r]))
		default:
			raw = append(raw, '?')
		}
	}
	return raw
}

// asUTF8 reports whether bytes are Chinese in UTF-8, with at least so many
// hanzi in a row. Garbling often loses a character's last byte, so a few may be cut short.
func asUTF8(raw []byte, least int) (string, bool) {
	var run, longest, hanzi, stray int
	for at := 0; at < len(raw); {
		r, n := utf8.DecodeRune(raw[at:])
		switch {
		case r >= 0x4E00 && r <= 0x9FA5:
			run, hanzi = run+1, hanzi+1
		case n == 1 && raw[at] >= 0xE3 && raw[at] <= 0xEF && at+2 < len(raw) && !utf8.RuneStart(raw[at+1]) && raw[at+2] == '?':
			n = 3
		case n == 1 && raw[at] >= 0xE4 && raw[at] <= 0xE9 && at+2 == len(raw) && !utf8.RuneStart(raw[at+1]):
			n = 2
		case r >= utf8.RuneSelf && n < 3:
			run, stray = 0, stray+1
		}
		at, longest = at+n, max(longest, run)
	}
	if longest < least || 4*stray > hanzi && longest < 4 {
		return "", false
	}
	return strings.ReplaceAll(strings.ToValidUTF8(string(raw), "?"), "??", "?"), true
}
