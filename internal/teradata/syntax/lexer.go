package syntax

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

type kind uint8

const (
	endOfInput  kind = iota
	word             // a key word or a name
	placeholder      // a word that is, or holds, a placeholder
	quotedName
	text
	number
	symbol
	comment
	unclosed // a quote or a comment that runs to the end of input
)

type token struct {
	Span
	kind kind
}

// inWord marks the ASCII bytes of a name.
var inWord = func() (set [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_#" {
		set[c] = true
	}
	return set
}()

func isDigit(c byte) bool { return c-'0' < 10 }

// scan returns the first token at or after from. It keeps no state, so looking ahead is just scanning again.
func scan(src string, from Pos) token {
	i := int(from)
	for i < len(src) && (src[i] == ' ' || src[i]-'\t' < 5) {
		i++
	}
	if i == len(src) {
		return token{Span{Pos(i), Pos(i)}, endOfInput}
	}
	if c := src[i]; inWord[c] && !isDigit(c) {
		stop, kind := scanWord(src, i)
		return token{Span{Pos(i), Pos(stop)}, kind}
	}
	if src[i] >= 0x80 && wideSpace(src[i:]) > 0 {
		for wideSpace(src[i:]) > 0 {
			i += wideSpace(src[i:])
		}
		return scan(src, Pos(i))
	}
	n, kind := scanOther(src[i:])
	return token{Span{Pos(i), Pos(i + n)}, kind}
}

// scanOther returns the length and kind of the token that s starts with.
func scanOther(s string) (int, kind) {
	switch c := s[0]; c {
	case ',', '(', ')', ';', '=', '+':
		return 1, symbol
	case '\'':
		return scanQuoted(s, text)
	case '"':
		return scanQuoted(s, quotedName)
	case '.':
		if len(s) > 1 && isDigit(s[1]) {
			return scanNumber(s)
		}
		return 1, symbol
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return scanNumber(s)
	}
	if len(s) > 1 {
		switch s[:2] {
		case "--":
			if n := strings.IndexAny(s, "\r\n"); n >= 0 {
				return n, comment
			}
			return len(s), comment
		case "/*":
			if n := strings.Index(s[2:], "*/"); n >= 0 {
				return n + 4, comment
			}
			return len(s), unclosed
		case "<>", "<=", ">=", "^=", "!=", "~=", "||", "!!", "**":
			return 2, symbol
		}
	}
	if strings.HasPrefix(s, brokenBars) {
		return len(brokenBars), symbol
	}
	if n, kind := scanWord(s, 0); n > 0 {
		return n, kind
	}
	return 1, symbol
}

// brokenBars is || as it arrives from a mainframe.
const brokenBars = "¦¦"

// wideSpace returns the length of the blank or byte order mark that s starts with, or 0.
func wideSpace(s string) int {
	if r, n := utf8.DecodeRuneInString(s); unicode.IsSpace(r) || r == '\ufeff' {
		return n
	}
	return 0
}

// scanWord returns the end of the word that starts at start.
func scanWord(src string, start int) (int, kind) {
	kind := word
	for i := start; ; {
		for i < len(src) && inWord[src[i]] {
			i++
		}
		if i == len(src) {
			return i, kind
		}
		switch c := src[i]; c {
		case ' ', ',', '.', '(', ')', '\n':
			return i, kind
		case '$':
			// Teradata allows $ in names, but nobody starts one with it.
			if i == start {
				kind = placeholder
			}
			if i++; i == start+1 && strings.HasPrefix(src[i:], "(") {
				i += enclosed(src[i:], '(', ')')
			}
		default:
			if c >= 0x80 && wideSpace(src[i:]) == 0 && !strings.HasPrefix(src[i:], brokenBars) {
				_, n := utf8.DecodeRuneInString(src[i:])
				i += n
			} else if n := placeholderLength(src[i:]); n > 0 {
				i, kind = i+n, placeholder
			} else {
				return i, kind
			}
		}
	}
}

// placeholderLength returns the length of the {x}, `x`, %%X%%, %X%, <X> or &X that s starts with, or 0.
func placeholderLength(s string) int {
	switch s[0] {
	case '{':
		return enclosed(s, '{', '}')
	case '`':
		return enclosed(s, '`', '`')
	case '%', '<', '&':
		open := 1
		if s[0] != '<' && len(s) > 1 && s[1] == s[0] {
			open = 2
		}
		n := open
		for n < len(s) && inWord[s[n]] {
			n++
		}
		switch {
		case n == open:
		case s[0] == '&':
			return n
		case s[0] == '%' && strings.HasPrefix(s[n:], s[:open]):
			return n + open
		case s[0] == '<' && strings.HasPrefix(s[n:], ">"):
			return n + 1
		}
	}
	return 0
}

const maxPlaceholder = 200 // bytes

// enclosed returns the length of s up to the bracket that matches its first, or 0 if that is not near and on the same line.
func enclosed(s string, left, right byte) int {
	depth := 1
	for i := 1; i < min(len(s), maxPlaceholder) && s[i] != '\n'; i++ {
		switch s[i] {
		case right:
			if depth--; depth == 0 {
				return i + 1
			}
		case left:
			depth++
		}
	}
	return 0
}

func scanQuoted(s string, kind kind) (int, kind) {
	for i := 1; ; i++ {
		n := strings.IndexByte(s[i:], s[0])
		if n < 0 {
			return len(s), unclosed
		}
		if i += n + 1; i == len(s) || s[i] != s[0] {
			return i, kind
		}
	}
}

func scanNumber(s string) (int, kind) {
	digits := func(i int) int {
		for i < len(s) && isDigit(s[i]) {
			i++
		}
		return i
	}
	i := digits(0)
	if i < len(s) && s[i] == '.' {
		i = digits(i + 1)
	}
	if i+1 < len(s) && s[i]|0x20 == 'e' {
		exponent := i + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if end := digits(exponent); end > exponent {
			i = end
		}
	}
	if i < len(s) && (s[i] == '$' || s[i] == '{' || s[i] == '%') {
		if end, kind := scanWord(s, i); kind == placeholder {
			return end, kind
		}
	}
	return i, number
}

// upperASCII returns s with its ASCII letters in upper case, so that every offset stays the same.
func upperASCII(s string) string {
	const each = 0x0101010101010101
	b := append(make([]byte, 0, len(s)+7), s...)
	for i := 0; i < len(s); i += 8 {
		eight := binary.LittleEndian.Uint64(b[i : i+8])
		ascii := eight & (each * 0x7f)
		// A byte's top bit is set where it is at least 'a', not above 'z', and ASCII.
		lower := (ascii + each*(0x80-'a')) &^ (ascii + each*(0x7f-'z')) &^ eight & (each * 0x80)
		binary.LittleEndian.PutUint64(b[i:i+8], eight^lower>>2)
	}
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// reserved reports whether a word cannot be a name without quotes. Teradata reserves many more; these are the ones that the
// grammar needs, to tell where a name is missing or an alias is not meant.
func reserved(word string) bool {
	switch word {
	case "ALL", "ALTER", "AND", "ANY", "AS", "ASC", "BETWEEN", "BY", "CASE", "COLLECT", "CREATE", "CROSS", "DELETE", "DESC",
		"DISTINCT", "DO", "DROP", "ELSE", "ELSEIF", "END", "EXCEPT", "EXISTS", "EXPAND", "FOR", "FROM", "FULL", "GRANT", "GROUP",
		"HAVING", "IN", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "LEFT", "LIKE", "LOCKING", "LOGGING", "MERGE",
		"MINUS", "NOT", "NULL", "ON", "OR", "ORDER", "OUTER", "PRIMARY", "QUALIFY", "RIGHT", "SAMPLE", "SEL", "SELECT", "SET",
		"TABLE", "THEN", "UNION", "UNIQUE", "UPDATE", "USING", "VALUES", "WHEN", "WHERE", "WITH",
		"BT", "ET", "COMMIT", "ROLLBACK", "ABORT":
		return true
	}
	return false
}
