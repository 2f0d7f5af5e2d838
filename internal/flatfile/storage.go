package flatfile

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

// A stored number is spelled out, and then read as one in any other file is. So
// there is one check of range and scale, and 20260102 can be a date.

// spellNumber appends a field's number to dst, or reports that its bytes are not one.
func spellNumber(dst, raw []byte, f *schema.Field, inEBCDIC bool) (_ []byte, ok bool) {
	dst = append(dst, '-')
	start := len(dst)
	var negative bool
	switch f.Storage {
	case schema.Packed:
		dst, negative, ok = unpack(dst, raw)
	case schema.Zoned:
		dst, negative, ok = unzone(dst, raw, f, inEBCDIC)
	case schema.HexFloat:
		return strconv.AppendFloat(dst[:start-1], hexFloat(raw), 'g', -1, 64), true
	default:
		var n uint64
		for _, b := range raw {
			n = n<<8 | uint64(b)
		}
		if negative = f.Signed && raw[0] >= 0x80; negative {
			n = -(n | math.MaxUint64<<(8*len(raw)-1))
		}
		dst, ok = strconv.AppendUint(dst, n, 10), true
	}
	for range -f.Scale {
		dst = append(dst, '0')
	}
	if f.Scale > 0 {
		for len(dst)-start <= f.Scale {
			dst = slices.Insert(dst, start, '0')
		}
		dst = slices.Insert(dst, len(dst)-f.Scale, '.')
	}
	if !negative {
		dst = slices.Delete(dst, start-1, start)
	}
	return dst, ok
}

func signOf(nibble byte) (negative, ok bool) { return nibble == 0xD || nibble == 0xB, nibble >= 0xA }

func unpack(dst, raw []byte) (_ []byte, negative, ok bool) {
	last := len(raw) - 1
	negative, ok = signOf(raw[last] & 0xF)
	for _, b := range raw[:last] {
		dst, ok = append(dst, '0'+b>>4, '0'+b&0xF), ok && b < 0xA0 && b&0xF < 0xA
	}
	return append(dst, '0'+raw[last]>>4), negative, ok && raw[last] < 0xA0
}

// overpunched are the signed digits of a file that was converted to ASCII: ten positive, then two tens of negative.
const overpunched = "{ABCDEFGHI}JKLMNOPQRpqrstuvwxy"

func unzone(dst, raw []byte, f *schema.Field, inEBCDIC bool) (_ []byte, negative, ok bool) {
	zone, space, plus, minus := byte(0x30), byte(' '), byte('+'), byte('-')
	if inEBCDIC {
		zone, space, plus, minus = 0xF0, 0x40, 0x4E, 0x60
	}
	signAt, start := len(raw)-1, len(dst)
	if f.SignLeading {
		signAt = 0
	}
	for i, b := range raw {
		switch {
		case i == signAt && f.SignSeparate:
			if negative = b == minus; !negative && b != plus && b != space {
				return dst, false, false
			}
		case b-zone <= 9:
			dst = append(dst, '0'+b-zone)
		case b == space && len(dst) == start:
		case i != signAt:
			return dst, false, false
		case inEBCDIC:
			if negative, ok = signOf(b >> 4); !ok || b&0xF > 9 {
				return dst, false, false
			}
			dst = append(dst, '0'+b&0xF)
		default:
			n := strings.IndexByte(overpunched, b)
			if n < 0 {
				return dst, false, false
			}
			dst, negative = append(dst, '0'+byte(n%10)), n >= 10
		}
	}
	return dst, negative, len(dst) > start
}

// hexFloat reads a sign, a power of 16 in excess of 64, and a fraction.
func hexFloat(raw []byte) float64 {
	var wide [8]byte
	copy(wide[:], raw)
	value := math.Ldexp(float64(binary.BigEndian.Uint64(wide[:])<<8>>8), 4*(int(raw[0]&0x7F)-64)-56)
	if raw[0] >= 0x80 {
		return -value
	}
	return value
}
