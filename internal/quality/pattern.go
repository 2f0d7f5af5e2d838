package quality

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// maxRepeat is PostgreSQL's.
const maxRepeat = 255

// Portable returns a regular expression that matches the whole values that the
// given one does in Go, and means the same to every engine. Engines differ in
// what \d, \w and the dot are, and not all have \p{Han}, so all classes are spelled out.
func Portable(pattern string) (string, error) {
	re, err := syntax.Parse(pattern, syntax.Perl|syntax.DotNL)
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return "", fmt.Errorf("%s: %s", e.Code, e.Expr)
	}
	text, err := spell(re)
	return "^(?:" + text + ")$", err
}

func spell(re *syntax.Regexp) (string, error) {
	parts := make([]string, len(re.Sub))
	for i, sub := range re.Sub {
		text, err := spell(sub)
		if err != nil {
			return "", err
		}
		parts[i] = "(?:" + text + ")"
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, c := range re.Rune {
			forms := []rune{c, c}
			for other := unicode.SimpleFold(c); re.Flags&syntax.FoldCase != 0 && other != c; other = unicode.SimpleFold(other) {
				forms = append(forms, other, other)
			}
			parts = append(parts, class(forms))
		}
		return strings.Join(parts, ""), nil
	case syntax.OpCharClass:
		return class(re.Rune), nil
	case syntax.OpAnyChar:
		return class([]rune{0, unicode.MaxRune}), nil
	case syntax.OpAnyCharNotNL:
		return class([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}), nil
	case syntax.OpBeginText:
		return "^", nil
	case syntax.OpEndText:
		return "$", nil
	case syntax.OpEmptyMatch, syntax.OpCapture, syntax.OpConcat:
		return strings.Join(parts, ""), nil
	case syntax.OpAlternate:
		return strings.Join(parts, "|"), nil
	case syntax.OpStar:
		return parts[0] + "*", nil
	case syntax.OpPlus:
		return parts[0] + "+", nil
	case syntax.OpQuest:
		return parts[0] + "?", nil
	case syntax.OpRepeat:
		if max(re.Min, re.Max) > maxRepeat {
			return "", fmt.Errorf("a count is at most %d; for a length, write a rule", maxRepeat)
		}
		return fmt.Sprintf("%s{%d,%s}", parts[0], re.Min, strings.TrimPrefix(fmt.Sprint(re.Max), "-1")), nil
	}
	return "", fmt.Errorf("%s does not mean the same to every engine", re)
}

// class spells ranges of characters, given as pairs of first and last.
func class(ranges []rune) string {
	var b strings.Builder
	for pair := range slices.Chunk(ranges, 2) {
		if b.WriteString(character(pair[0])); pair[1] > pair[0] {
			b.WriteString("-" + character(pair[1]))
		}
	}
	return "[" + b.String() + "]"
}

func character(c rune) string {
	if c <= unicode.MaxASCII && !unicode.IsLetter(c) && !unicode.IsDigit(c) {
		return fmt.Sprintf(`\%03o`, c)
	}
	return string(c)
}
