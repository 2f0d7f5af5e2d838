package flatfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"unicode/utf8"
)

// transcoder is the reverse of charset.decode. It takes only text that decodes
// to itself again, so no character is ever swapped for a near one.
type transcoder struct {
	*charset

	// known caches iconv's answers: up to two bytes, and above them their number.
	known *[1 << 16]atomic.Uint32
}

func newTranscoder(c *charset) *transcoder {
	t := &transcoder{charset: c}
	if c.family != familyUTF8 {
		t.known = new([1 << 16]atomic.Uint32)
	}
	return t
}

// append appends UTF-8 text in the encoding, if it has every character.
func (t *transcoder) append(dst, src []byte) ([]byte, bool) {
	if t.family == familyUTF8 {
		return append(dst, src...), true
	}
	keepsASCII := t.family == familySingle || t.family == familyDouble
	start, out := len(dst), len(dst)
	dst = slices.Grow(dst, 2*len(src)+8) // no character is longer, and words are moved whole
	dst = dst[:cap(dst)]
	for i := 0; i < len(src); {
		r, n := rune(src[i]), 1
		switch {
		case r < utf8.RuneSelf && keepsASCII:
			if dst[out] = src[i]; len(src)-i >= 8 {
				word := binary.LittleEndian.Uint64(src[i:])
				binary.LittleEndian.PutUint64(dst[out:], word)
				n = bits.TrailingZeros64(word&highBits) / 8
			}
			i, out = i+n, out+n
			continue
		case r&0xF0 == 0xE0 && len(src)-i >= 3: // all of Chinese; engines hold only valid UTF-8
			r, n = r&0x0F<<12|rune(src[i+1]&0x3F)<<6|rune(src[i+2]&0x3F), 3
		case r >= utf8.RuneSelf:
			r, n = utf8.DecodeRune(src[i:])
		}
		if r < 1<<16 {
			if code := t.known[r].Load(); code != 0 {
				binary.LittleEndian.PutUint16(dst[out:], uint16(code))
				i, out = i+n, out+int(code>>16)
				continue
			}
		}
		code, ok := t.exactly(src[i : i+n])
		if !ok {
			return dst[:start], false
		}
		if t.family == familyEBCDIC && len(code) > 1 { // its shift bytes depend on its neighbours
			code, ok = t.exactly(src)
			return append(dst[:start], code...), ok
		}
		if len(code) <= 2 && r < 1<<16 {
			t.known[r].Store(uint32(code[0]) | uint32(code[len(code)-1])<<8 | uint32(len(code))<<16)
		}
		i, out = i+n, out+copy(dst[out:], code)
	}
	return dst[:out], true
}

// exactly asks iconv.
func (t *transcoder) exactly(text []byte) ([]byte, bool) {
	code, ok := convertAny(t.encoders, nil, text)
	if !ok || t.name == "gbk" && len(code) > 2 { // read as GB18030, but its receiver may know no better
		return nil, false
	}
	back, _ := t.decode(nil, code)
	return code, bytes.Equal(back, text)
}

// lacks says which character keeps text from being written.
func (t *transcoder) lacks(text []byte) string {
	for _, r := range string(text) {
		if _, ok := t.append(nil, utf8.AppendRune(nil, r)); !ok {
			reason := fmt.Sprintf("has %q (%U), which %s lacks", r, r, t.name)
			if t.name == "gbk" {
				reason += "; gb18030 has it"
			}
			return reason
		}
	}
	return "cannot be written in " + t.name
}
