package flatfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"dayend/internal/schema"
)

// family is the way an encoding divides bytes into characters.
type family uint8

const (
	familyUTF8 family = iota
	familyUTF16
	familySingle
	familyDouble // a byte from 0x81 to 0xFE leads a pair; GB18030's four-byte forms are two pairs
	familyEBCDIC
)

// charset is an encoding. Files are split in their own bytes, and only values
// are decoded, so that a reject keeps its bytes and widths count them.
type charset struct {
	name     string
	family   family
	order    binary.ByteOrder // UTF-16
	decoders []*converter     // the first that knows a character decides
	encoders []*converter

	// glyphs caches the decoders' answers for a high byte and the byte after it:
	// three bytes of UTF-8, then two bits each for their number and the number
	// of bytes read. Zero means that iconv must be asked.
	glyphs *[1 << 15]uint32

	ebcdic *ebcdic
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

var charsets = map[string]func() (*charset, error){
	"utf-8":        lazyCharset("utf-8", familyUTF8),
	"utf-16":       lazyCharset("utf-16", familyUTF16, "UTF-16LE"), // until a file shows its byte order
	"utf-16le":     lazyCharset("utf-16le", familyUTF16, "UTF-16LE"),
	"utf-16be":     lazyCharset("utf-16be", familyUTF16, "UTF-16BE"),
	"gbk":          lazyCharset("gbk", familyDouble, "GB18030", "GBK"), // GBK adds only Windows' one-byte euro
	"gb18030":      lazyCharset("gb18030", familyDouble, "GB18030"),
	"big5":         lazyCharset("big5", familyDouble, "BIG5"),
	"big5-hkscs":   lazyCharset("big5-hkscs", familyDouble, "BIG5-HKSCS"),
	"latin-1":      lazyCharset("latin-1", familySingle, "ISO-8859-1"),
	"windows-1252": lazyCharset("windows-1252", familySingle, "CP1252"),
	"windows-1250": lazyCharset("windows-1250", familySingle, "CP1250"),
	"windows-1251": lazyCharset("windows-1251", familySingle, "CP1251"),
	"cp437":        lazyCharset("cp437", familySingle, "IBM437"),
	"cp850":        lazyCharset("cp850", familySingle, "IBM850"),
	"cp852":        lazyCharset("cp852", familySingle, "IBM852"),
	"cp866":        lazyCharset("cp866", familySingle, "IBM866"),
	"ibm037":       lazyCharset("ibm037", familyEBCDIC, "IBM037"),
	"ibm500":       lazyCharset("ibm500", familyEBCDIC, "IBM500"),
	"ibm1047":      lazyCharset("ibm1047", familyEBCDIC, "IBM1047"),
	"ibm935":       lazyCharset("ibm935", familyEBCDIC, "IBM935"),
	"ibm937":       lazyCharset("ibm937", familyEBCDIC, "IBM937"),
	"ibm1388":      lazyCharset("ibm1388", familyEBCDIC, "IBM1388"),
}

var charsetAliases = map[string]string{
	"gb2312": "gbk", "cp936": "gbk", "cp950": "big5", "iso88591": "latin-1",
	"cp1250": "windows-1250", "cp1251": "windows-1251", "cp1252": "windows-1252",
}

// charsetNamed ignores case, hyphens and underscores.
func charsetNamed(name string) (*charset, error) {
	bare := strings.NewReplacer("-", "", "_", "").Replace
	key := bare(strings.ToLower(name))
	for known, load := range charsets {
		if bare(known) == key || strings.Replace(known, "ibm", "cp", 1) == key || known == charsetAliases[key] {
			return load()
		}
	}
	known := slices.Sorted(maps.Keys(charsets))
	return nil, fmt.Errorf("%q is not an encoding%s; write one of %s",
		name, schema.DidYouMean(name, known), strings.Join(known, ", "))
}

func lazyCharset(name string, family family, iconvNames ...string) func() (*charset, error) {
	return sync.OnceValues(func() (*charset, error) {
		c := &charset{name: name, family: family, order: binary.LittleEndian}
		if name == "utf-16be" {
			c.order = binary.BigEndian
		}
		for _, iconvName := range iconvNames {
			decoder, err := newConverter("UTF-8", iconvName)
			if err != nil {
				return nil, err
			}
			encoder, err := newConverter(iconvName, "UTF-8")
			if err != nil {
				return nil, err
			}
			c.decoders, c.encoders = append(c.decoders, decoder), append(c.encoders, encoder)
		}
		if family == familySingle || family == familyDouble {
			c.fillGlyphs()
		}
		if family == familyEBCDIC {
			c.ebcdic = newEBCDIC(c, slices.Contains([]string{"ibm935", "ibm937", "ibm1388"}, name))
		}
		return c, nil
	})
}

func (c *charset) fillGlyphs() {
	c.glyphs = new([1 << 15]uint32)
	pair, text := make([]byte, 2), make([]byte, 0, 8)
	for i := range c.glyphs {
		pair[0], pair[1] = 0x80|byte(i>>8), byte(i)
		read := min(c.charLen(pair), 2)
		if read == 1 && pair[1] > 0 {
			c.glyphs[i] = c.glyphs[i&^0xFF]
		} else if out, ok := convertAny(c.decoders, text, pair[:read]); ok && len(out) <= 3 {
			c.glyphs[i] = binary.LittleEndian.Uint32(out[:4])&0xFFFFFF | uint32(len(out))<<24 | uint32(read)<<26
		}
	}
}

func convertAny(converters []*converter, dst, src []byte) ([]byte, bool) {
	for _, c := range converters {
		if out, ok := c.convert(dst, src); ok {
			return out, true
		}
	}
	return dst, false
}

// encode returns text in this encoding, or nil if it is empty.
func (c *charset) encode(text string) ([]byte, bool) {
	if c.family == familyUTF8 && text != "" {
		return []byte(text), utf8.ValidString(text)
	}
	if text == "" {
		return nil, true
	}
	return convertAny(c.encoders, nil, []byte(text))
}

// ascii is encode for text that every encoding has.
func (c *charset) ascii(text string) []byte {
	b, _ := c.encode(text)
	return b
}

// unit returns the number of bytes in the shortest character.
func (c *charset) unit() int {
	if c.family == familyUTF16 {
		return 2
	}
	return 1
}

func isLead(b byte) bool  { return b >= 0x81 && b != 0xFF }
func isDigit(b byte) bool { return b-'0' <= 9 }

// canTrail reports whether b, after a lead byte, belongs to the same character.
func canTrail(b byte) bool { return b >= 0x40 && b != 0x7F && b != 0xFF || isDigit(b) }

// charLen returns the length of the first character of b, valid or not.
func (c *charset) charLen(b []byte) int {
	n := 1
	switch {
	case len(b) < 2:
		return len(b)
	case c.family == familyUTF8:
		_, n = utf8.DecodeRune(b)
	case c.family == familyUTF16:
		if n = 2; len(b) >= 4 && c.order.Uint16(b)>>10 == 0x36 && c.order.Uint16(b[2:])>>10 == 0x37 {
			n = 4
		}
	case c.family == familyDouble && isLead(b[0]) && canTrail(b[1]):
		if n = 2; len(b) >= 4 && isDigit(b[1]) && isLead(b[2]) && isDigit(b[3]) {
			n = 4
		}
	}
	return n
}

// inside reports whether b[at] is in the middle of a character, given that
// one starts at b[from].
func (c *charset) inside(b []byte, from, at int) bool {
	if c.family != familyDouble {
		return c.family == familyUTF16 && (at-from)&1 == 1
	}
	if !canTrail(b[at]) {
		return false
	}
	// Any byte that cannot lead ends a character, so the leads after it pair up.
	i := at
	for ; i-from >= 8; i -= 8 {
		word := binary.LittleEndian.Uint64(b[i-8 : i])
		low := word &^ highBits
		if others := ^(word & (low + 0x7F*lowBits) &^ (low + lowBits)) & highBits; others != 0 {
			return bits.LeadingZeros64(others)/8&1 == 1
		}
	}
	for i > from && isLead(b[i-1]) {
		i--
	}
	return (at-i)&1 == 1
}

// decode appends src to dst as UTF-8. It stops at a NUL, which PostgreSQL
// cannot store, or at invalid bytes, and returns how much of src it took.
func (c *charset) decode(dst, src []byte) ([]byte, int) {
	switch c.family {
	case familyUTF8:
		n := validUTF8(src)
		return append(dst, src[:n]...), n
	case familyUTF16:
		return c.decodeUTF16(dst, src)
	case familyEBCDIC:
		return c.ebcdic.decode(dst, src)
	}
	// Words are moved whole, past the end of the text: hence the spare room.
	out, i, glyphs := len(dst), 0, c.glyphs
	if need := 3*len(src) + 8; cap(dst)-out < need {
		dst = slices.Grow(dst, need)
	}
	dst = dst[:cap(dst)]
	for i < len(src) {
		b := src[i]
		if b < utf8.RuneSelf {
			if b == 0 {
				break
			}
			n := 1
			if cap(src)-i >= 8 {
				word := binary.LittleEndian.Uint64(src[i : i+8])
				binary.LittleEndian.PutUint64(dst[out:out+8], word)
				n = min(bits.TrailingZeros64((word|(word-lowBits))&highBits)/8, len(src)-i)
			} else {
				dst[out] = b
			}
			i, out = i+n, out+n
			continue
		}
		key := int(b&0x7F) << 8
		if i+1 < len(src) {
			key |= int(src[i+1])
		}
		switch glyph := glyphs[key]; {
		case glyph>>24 == 2<<2|3: // nearly all of Chinese; constant steps let the processor run ahead
			binary.LittleEndian.PutUint32(dst[out:out+4], glyph)
			i, out = i+2, out+3
		case glyph != 0:
			binary.LittleEndian.PutUint32(dst[out:out+4], glyph)
			i, out = i+int(glyph>>26), out+int(glyph>>24&3)
		default:
			n := c.charLen(src[i:])
			text, ok := convertAny(c.decoders, nil, src[i:i+n])
			if !ok {
				return dst[:out], i
			}
			i, out = i+n, out+copy(dst[out:], text)
		}
	}
	return dst[:out], i
}

// validUTF8 returns the length of the valid text, without NUL, that b starts with.
func validUTF8(b []byte) int {
	if bytes.IndexByte(b, 0) < 0 && utf8.Valid(b) {
		return len(b)
	}
	for i := 0; ; {
		r, n := utf8.DecodeRune(b[i:])
		if r == 0 || r == utf8.RuneError && n <= 1 {
			return i
		}
		i += n
	}
}

func (c *charset) decodeUTF16(dst, src []byte) ([]byte, int) {
	i := 0
	for ; i+1 < len(src); i += 2 {
		r := rune(c.order.Uint16(src[i:]))
		if utf16.IsSurrogate(r) && c.charLen(src[i:]) == 4 {
			i += 2
			r = utf16.DecodeRune(r, rune(c.order.Uint16(src[i:])))
		} else if r == 0 || utf16.IsSurrogate(r) {
			break
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, i
}

// text returns b decoded, and whether all of it is valid.
func (c *charset) text(b []byte) (string, bool) {
	out, n := c.decode(nil, b)
	return string(out), n == len(b)
}
