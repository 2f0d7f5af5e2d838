package flatfile

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// In Chinese EBCDIC, characters of two bytes stand between these.
const (
	shiftOut = 0x0E
	shiftIn  = 0x0F
)

// ebcdic caches a code page from iconv. A zero entry is no character.
type ebcdic struct {
	singles [256]uint32    // up to three bytes of UTF-8, and their number in the high byte
	doubles *[1 << 16]rune // nil for a page with none
}

func newEBCDIC(c *charset, mixed bool) *ebcdic {
	page, text := &ebcdic{}, make([]byte, 0, 16)
	for b := 1; b < 256; b++ {
		if out, ok := convertAny(c.decoders, text, []byte{byte(b)}); ok && len(out) > 0 && len(out) <= 3 && b != shiftOut && b != shiftIn {
			page.singles[b] = binary.LittleEndian.Uint32(out[:4])&0xFFFFFF | uint32(len(out))<<24
		}
	}
	if !mixed {
		return page
	}
	page.doubles = new([1 << 16]rune)
	shifted := []byte{shiftOut, 0, 0, shiftIn}
	for pair := 0x4040; pair < 0xFF00; pair++ {
		binary.BigEndian.PutUint16(shifted[1:], uint16(pair))
		if out, ok := convertAny(c.decoders, text, shifted); ok && utf8.RuneCount(out) == 1 {
			page.doubles[pair], _ = utf8.DecodeRune(out)
		}
	}
	return page
}

// decode is charset.decode. A field may end before its shift back.
func (e *ebcdic) decode(dst, src []byte) ([]byte, int) {
	out := len(dst)
	dst = slices.Grow(dst, 3*len(src)+4)
	dst = dst[:cap(dst)]
	for i := 0; i < len(src); i++ {
		if glyph := e.singles[src[i]]; glyph != 0 {
			binary.LittleEndian.PutUint32(dst[out:], glyph)
			out += int(glyph >> 24)
			continue
		}
		if src[i] != shiftOut || e.doubles == nil {
			return dst[:out], i
		}
		for i++; i < len(src) && src[i] != shiftIn; i += 2 {
			if i+1 == len(src) || e.doubles[binary.BigEndian.Uint16(src[i:])] == 0 {
				return dst[:out], i
			}
			out += utf8.EncodeRune(dst[out:], e.doubles[binary.BigEndian.Uint16(src[i:])])
		}
	}
	return dst[:out], len(src)
}
