package flatfile

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// parseExact appends an integer, or a decimal as a whole number of its last place.
func (b *builder) parseExact(text []byte) fault {
	var high uint64
	low, negative, ok := parsePlain(text, b.Type.Scale, b.digits)
	if !ok {
		n, f := scanNumeral(text, b.Type.Scale < 3)
		if f == noFault {
			high, low, f = n.scaled(b.Type.Scale, b.digits)
		}
		if negative = n.negative; f != noFault {
			return f
		}
	}
	if b.limit > 0 && low > uint64(b.limit) && (!negative || low-1 > uint64(b.limit)) {
		return outOfRange
	}
	if negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high = -high - borrow
	}
	if b.words = append(b.words, int64(low)); b.stride == 2 {
		b.words = append(b.words, int64(high))
	}
	return noFault
}

// parsePlain is the short way for the likes of -1250.5 that fit in a word.
func parsePlain(text []byte, scale, digits int) (value uint64, negative, ok bool) {
	if negative = len(text) > 0 && text[0] == '-'; negative {
		text = text[1:]
	}
	whole := 0
	for ; whole < len(text) && isDigit(text[whole]); whole++ {
		value = value*10 + uint64(text[whole]-'0')
	}
	if whole == 0 || whole+scale > 19 {
		return 0, false, false
	}
	if whole < len(text) {
		fraction := text[whole+1:]
		if text[whole] != '.' || len(fraction) > scale {
			return 0, false, false
		}
		for _, c := range fraction {
			if !isDigit(c) {
				return 0, false, false
			}
			value = value*10 + uint64(c-'0')
		}
		scale -= len(fraction)
	}
	value *= powersOfTen[scale]
	return value, negative, digits > 19 || value < powersOfTen[digits]
}

// swapMarks appends 1.250,5 or 1 250,5 as 1,250.5.
func swapMarks(dst, text []byte) []byte {
	for i, r := range string(text) {
		switch {
		case r == ',':
			r = '.'
		case r == '.', i > 0 && (r == ' ' || r == '\u00A0' || r == '\u202F'):
			r = ','
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// numeral is a number as people and programs write it: -1,250.50, 12.5-, (12.5), +.5, 1.25E3.
type numeral struct {
	negative        bool
	whole, fraction []byte // digits; whole may have commas
	exponent        int
}

// scanNumeral takes 1,250 for a whole number only with loneComma: where it
// could not as well be one and a quarter.
func scanNumeral(text []byte, loneComma bool) (n numeral, f fault) {
	if last := len(text) - 1; last > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	} else if last > 0 && (text[last] == '-' || text[last] == '+') {
		n.negative, text = text[last] == '-', text[:last]
	} else if last > 0 && text[0] == '(' && text[last] == ')' {
		n.negative, text = true, text[1:last]
	}
	i, commas := 0, 0
	for ; i < len(text) && (isDigit(text[i]) || text[i] == ','); i++ {
		if text[i] == ',' {
			commas++
		}
	}
	n.whole, text = text[:i], text[i:]
	pointed := len(text) > 0 && text[0] == '.'
	if pointed {
		for i = 1; i < len(text) && isDigit(text[i]); {
			i++
		}
		n.fraction, text = text[1:i], text[i:]
	}
	if len(text) > 0 {
		if text[0]|0x20 != 'e' {
			return n, malformed
		}
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 16)
		if err != nil {
			return n, malformed
		}
		n.exponent = int(exponent)
	}
	switch {
	case len(n.whole)+len(n.fraction) == commas:
		return n, malformed
	case commas == 1 && !pointed && (!loneComma || !inThousands(n.whole)):
		return n, ambiguousComma
	case commas > 0 && !inThousands(n.whole):
		return n, malformed
	}
	return n, noFault
}

func inThousands(whole []byte) bool {
	for i, c := range whole {
		if (c == ',') != ((len(whole)-i)%4 == 0) {
			return false
		}
	}
	return whole[0] != ',' && whole[0] != '0'
}

// scaled returns the magnitude of n times 10^scale, which must be whole and
// have no more than the given digits.
func (n *numeral) scaled(scale, digits int) (high, low uint64, f fault) {
	// place is the power of ten that the next digit stands for in the result.
	place := len(n.whole) - bytes.Count(n.whole, []byte{','}) + n.exponent + scale - 1
	push := func(digit byte) {
		carry, product := bits.Mul64(low, 10)
		var over uint64
		low, over = bits.Add64(product, uint64(digit), 0)
		high = high*10 + carry + over
	}
	for _, part := range [][]byte{n.whole, n.fraction} {
		for _, c := range part {
			switch {
			case c == ',':
				continue
			case c != '0' && place >= digits:
				return 0, 0, outOfRange
			case c != '0' && place < 0:
				return 0, 0, tooFine
			case place >= 0:
				push(c - '0')
			}
			place--
		}
	}
	// Spreadsheets turn a number of 12 digits or more into 6.22202E+15.
	if n.exponent >= 11 && n.exponent > len(n.fraction) {
		return 0, 0, lostDigits
	}
	for ; place >= 0; place-- {
		push(0)
	}
	return high, low, noFault
}

// parseDouble returns the bits of the nearest double.
func parseDouble(text []byte) (int64, fault) {
	value, err := strconv.ParseFloat(string(text), 64)
	if err == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
		return int64(math.Float64bits(value)), noFault
	}
	n, f := scanNumeral(text, false) // it also bars Go's hexadecimal and underscores
	if f != noFault {
		return 0, f
	}
	if errors.Is(err, strconv.ErrSyntax) {
		plain := strings.ReplaceAll(string(n.whole), ",", "") + "." + string(n.fraction) + "e" + strconv.Itoa(n.exponent)
		if value, err = strconv.ParseFloat(plain, 64); n.negative {
			value = -value
		}
	}
	if err != nil || value == 0 && (bytes.ContainsAny(n.whole, "123456789") || bytes.ContainsAny(n.fraction, "123456789")) {
		return 0, outOfRange
	}
	return int64(math.Float64bits(value)), noFault
}

func parseBoolean(text []byte) (int64, fault) {
	var lower [len("false")]byte
	if len(text) > len(lower) {
		return 0, malformed
	}
	for i, c := range text {
		if lower[i] = c; c >= 'A' && c <= 'Z' {
			lower[i] |= 0x20
		}
	}
	switch string(lower[:len(text)]) {
	case "true", "t", "yes", "y", "1", "是":
		return 1, noFault
	case "false", "f", "no", "n", "0", "否":
		return 0, noFault
	}
	return 0, malformed
}
