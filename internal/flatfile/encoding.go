package flatfile

import (
	"errors"
	"unicode/utf8"
)

// Encoding converts text for readers and writers outside this package.
type Encoding struct{ t *transcoder }

// EncodingNamed returns the encoding that a job's key of that name would.
func EncodingNamed(name string) (Encoding, error) {
	c, err := charsetNamed(name)
	if err != nil {
		return Encoding{}, err
	}
	return Encoding{newTranscoder(c)}, nil
}

func (e Encoding) String() string { return e.t.name }

// KeepsASCII reports whether ASCII text is the same in the encoding.
func (e Encoding) KeepsASCII() bool { return e.t.family != familyUTF16 && e.t.family != familyEBCDIC }

// Decode appends src to dst as UTF-8, and reports whether all of it is valid. Each byte that is not becomes 0xFF, which
// no UTF-8 holds.
func (e Encoding) Decode(dst, src []byte) (_ []byte, valid bool) {
	if e.t.family == familyUTF8 && validUTF8(src) == len(src) {
		return append(dst, src...), true
	}
	for valid = true; len(src) > 0; {
		n := e.t.charLen(src)
		if src[0] < utf8.RuneSelf && src[0] != 0 && e.KeepsASCII() {
			dst = append(dst, src[0])
		} else if out, took := e.t.decode(dst, src[:n]); took == n {
			dst = out
		} else {
			dst, n, valid = append(dst, 0xFF), 1, false
		}
		src = src[n:]
	}
	return dst, valid
}

// Encode appends UTF-8 text to dst. The error completes a sentence about the text: it names a character that the encoding lacks.
func (e Encoding) Encode(dst []byte, text string) ([]byte, error) {
	if e.t.family == familyUTF8 {
		return append(dst, text...), nil
	}
	dst, ok := e.t.append(dst, []byte(text))
	if !ok {
		return dst, errors.New(e.t.lacks([]byte(text)))
	}
	return dst, nil
}
