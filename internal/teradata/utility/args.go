package utility

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// args reads what follows a command's name. After the first mistake err is set, and the methods return zero values.
type args struct {
	rest string
	err  error
}

func (a *args) expected(what string) {
	if a.err == nil {
		found := "the end of the line"
		if words := strings.FieldsFunc(a.rest, isSeparator); len(words) > 0 {
			found = fmt.Sprintf("%.40q", words[0])
		}
		a.err = faultf("expected %s, found %s", what, found)
	}
	a.rest = ""
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' }

// more passes blanks and commas, and reports whether anything follows.
func (a *args) more() bool {
	a.rest = strings.TrimLeftFunc(a.rest, isSeparator)
	return a.rest != ""
}

// end returns the first mistake, of which anything left over is one.
func (a *args) end() error {
	if a.more() {
		a.expected("the end of the command")
	}
	return a.err
}

func (a *args) peek() string {
	a.more()
	rest := strings.TrimLeftFunc(a.rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' })
	return a.rest[:len(a.rest)-len(rest)]
}

// word returns the next word in upper case, or "".
func (a *args) word() string {
	word := a.peek()
	a.rest = a.rest[len(word):]
	return strings.ToUpper(word)
}

// got passes the next word if it is one of those given.
func (a *args) got(words ...string) bool {
	return slices.Contains(words, strings.ToUpper(a.peek())) && a.word() != ""
}

// sign passes a symbol, if it comes next.
func (a *args) sign(symbol string) (found bool) {
	a.more()
	a.rest, found = strings.CutPrefix(a.rest, symbol)
	return found
}

// oneOf returns the next word, which must be among those given.
func (a *args) oneOf(words ...string) string {
	if word := strings.ToUpper(a.peek()); a.got(words...) {
		return word
	}
	a.expected(strings.Join(words, " or "))
	return ""
}

// onOff reads ON or OFF; neither is ON.
func (a *args) onOff() bool { return a.got("ON") || !a.got("OFF") }

func (a *args) hasNumber() bool { return a.more() && a.rest[0]-'0' <= 9 }

// number reads a whole number, perhaps after an equals sign.
func (a *args) number() int {
	a.sign("=")
	n, err := strconv.Atoi(a.peek())
	if err != nil {
		a.expected("a number")
		return 0
	}
	a.word()
	return n
}

func (a *args) hasText() bool { return a.more() && (a.rest[0] == '\'' || a.rest[0] == '"') }

// text reads a string in either kind of quotes, or one in hexadecimal such as '09'XB.
func (a *args) text() string {
	if !a.hasText() {
		a.expected("a string in quotes")
		return ""
	}
	var text strings.Builder
	for quote, rest := a.rest[:1], a.rest[1:]; ; {
		part, after, closed := strings.Cut(rest, quote)
		if !closed {
			a.expected("a string whose quote is closed")
			return ""
		}
		text.WriteString(part)
		if rest, closed = strings.CutPrefix(after, quote); !closed {
			a.rest = rest
			break
		}
		text.WriteString(quote)
	}
	if bytes, err := hex.DecodeString(text.String()); err == nil && a.got("XB", "XC") {
		return string(bytes)
	}
	return text.String()
}

// value reads a string, or whatever comes before the next blank or comma, perhaps after an equals sign.
func (a *args) value() string {
	if a.sign("="); a.hasText() {
		return a.text()
	}
	n := strings.IndexAny(a.rest+" ", " \t,")
	value := a.rest[:n]
	if a.rest = a.rest[n:]; value == "" {
		a.expected("a name")
	}
	return value
}
