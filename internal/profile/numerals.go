package profile

import (
	"strconv"
	"strings"
)

// numerals is how a column's values are written, for if they prove to be numbers.
// A parser says what a value is worth; this says what reading it so would lose.
type numerals struct {
	count               int64
	whole, scale        int    // the most digits before the point, and after it
	fewest              int    // digits in a value of digits alone
	bare                int64  // values of digits alone
	mobiles, identities int64  // that have the form of a Chinese one
	ornate              bool   // a number could be written in two ways
	coded               string // a value with a leading zero or the like, which a number would drop
	grouped             string // a value such as 1,234, whose meaning depends on the scale
}

func (n *numerals) add(text string) {
	var whole, fraction, exponent, commas int
	var pointed, marked, zero bool
scan:
	for i, r := range text {
		if r >= '！' && r <= '～' {
			r, marked = r-'！'+'!', true
		}
		switch {
		case r >= '0' && r <= '9' && pointed:
			fraction++
		case r >= '0' && r <= '9':
			zero = zero || whole == 0 && r == '0'
			whole++
		case r == '.':
			pointed = true
		case r == ',':
			commas, marked = commas+1, true
		case r == '-' && i == 0:
		case r == 'e' || r == 'E':
			var err error
			if exponent, err = strconv.Atoi(text[i+1:]); n.coded == "" && (err != nil || !pointed && exponent >= 0) {
				n.coded = excerpt(text) // 12E3 is a code
			}
			whole, zero, marked = whole+min(max(exponent, -whole), 100), zero && whole > 1, true
			break scan
		case r > '9' && r != '−':
			whole, marked = 0, true
			break scan
		default:
			marked = true
		}
	}
	n.count++
	n.whole, n.scale = max(n.whole, whole), max(n.scale, fraction-max(exponent, -100))
	n.ornate = n.ornate || marked || pointed || zero && len(text) > 1
	if n.coded == "" && (zero && whole > 1 || text[0] == '+' && !pointed && whole > 6) {
		n.coded = excerpt(text)
	}
	if n.grouped == "" && commas == 1 && !pointed {
		n.grouped = excerpt(text)
	}
	if whole == len(text) && !marked {
		if n.bare++; n.bare == 1 || whole < n.fewest {
			n.fewest = whole
		}
		if whole == 11 && text[0] == '1' && text[1] >= '3' {
			n.mobiles++
		}
	}
	if len(text) == 18 && strings.Trim(text[:17], "0123456789") == "" && strings.ContainsAny(text[17:], "0123456789Xx") &&
		(text[6:8] == "19" || text[6:8] == "20") && text[10:12] <= "12" {
		n.identities++
	}
}

// identifiers reports whether the values are too long, or too even in length, to be amounts.
func (n *numerals) identifiers() bool {
	return n.bare == n.count && (n.whole >= 15 || n.fewest >= 10 && n.fewest == n.whole || n.mobiles > 0 && n.fewest >= 7) ||
		n.identities > 0
}
