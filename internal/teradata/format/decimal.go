// Package format reads Teradata's FORMAT pictures, and spells and reads values by them.
//
// A decimal here is plain text: an optional minus, digits, and perhaps a point and more digits.
package format

import (
	"regexp"
	"strconv"
	"strings"
)

// Rounding says what becomes of the digits that do not fit.
type Rounding uint8

// The roundings.
const (
	HalfEven Rounding = iota
	HalfUp            // away from zero
	Truncate
)

// Round returns a decimal with exactly scale digits after the point, one or more before it, and no needless zero or minus.
func Round(decimal string, scale int, how Rounding) string {
	digits, negative := strings.CutPrefix(decimal, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	var lost string
	if len(fraction) > scale {
		fraction, lost = fraction[:scale], strings.TrimRight(fraction[scale:], "0")
	}
	digits = "0" + whole + fraction + strings.Repeat("0", scale-len(fraction))
	odd := digits[len(digits)-1]%2 == 1
	if how != Truncate && (lost > "5" || lost == "5" && (how == HalfUp || odd)) {
		head := strings.TrimRight(digits, "9")
		last := len(head) - 1
		digits = head[:last] + string(head[last]+1) + strings.Repeat("0", len(digits)-len(head))
	}
	whole, fraction = strings.TrimLeft(digits[:len(digits)-scale], "0"), digits[len(digits)-scale:]
	if whole == "" {
		whole, negative = "0", negative && strings.Trim(fraction, "0") != ""
	}
	if negative {
		whole = "-" + whole
	}
	if scale == 0 {
		return whole
	}
	return whole + "." + fraction
}

// Digits counts a decimal's digits before the point, leading zeros aside, and after it.
func Digits(decimal string) (whole, fraction int) {
	before, after, _ := strings.Cut(strings.TrimLeft(decimal, "-0"), ".")
	return len(before), len(after)
}

// The numbers that Teradata reads from text, once blanks are trimmed, in terms that Go and the engines share.
const (
	NumeralPattern = `^(([-+]? *\$?|\$[-+]) *(\d[\d,/:]*)?(\.\d*)?([Ee][-+ ]?\d{1,3})?%?|\$?(\d[\d,/:]*)?(\.\d*)? *[-+]|\d+(-\d+)+)$`
	MinusPattern   = `^(\$?-.*|.*-)$` // matches the negative ones
	Ornaments      = `$,/:% +`        // mean nothing
	DashPattern    = `(^|[^Ee])-`     // finds a dash that is not an exponent's
)

var (
	numeral = regexp.MustCompile(NumeralPattern)
	minus   = regexp.MustCompile(MinusPattern)
	dash    = regexp.MustCompile(DashPattern)
)

// Numeral reads text such as " $1,250.50-" or "1E3" as a decimal. Blanks alone are zero.
func Numeral(text string) (decimal string, ok bool) {
	text = strings.Trim(text, " ")
	if whole, fraction, _ := strings.Cut(text, "."); allDigits(whole) && allDigits(fraction) {
		return Round(text, len(fraction), Truncate), true
	}
	if !numeral.MatchString(text) {
		return "", false
	}
	bare := strings.Map(func(c rune) rune {
		if strings.ContainsRune(Ornaments, c) {
			return -1
		}
		return c
	}, text)
	decimal, exponent, _ := strings.Cut(strings.ToUpper(dash.ReplaceAllString(bare, "$1")), "E")
	if minus.MatchString(text) {
		decimal = "-" + decimal
	}
	places, _ := strconv.Atoi(exponent) // 0 if there is none
	return Shift(decimal, places), true
}

// Shift multiplies a decimal by a power of ten.
func Shift(decimal string, places int) string {
	digits, negative := strings.CutPrefix(decimal, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	digits = strings.Repeat("0", max(0, -places)) + whole + fraction + strings.Repeat("0", max(0, places-len(fraction)))
	scale := max(0, len(fraction)-places)
	digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	if negative {
		digits = "-" + digits
	}
	return Round(digits, scale, Truncate)
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}
