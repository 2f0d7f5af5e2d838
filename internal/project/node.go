package project

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"dayend/internal/calendar"
	"dayend/internal/schema"
)

// A field is a key with its value, or an item of a list under its list's key.
// The zero field is one that was not stated.
type field struct {
	key   string
	line  int
	value *yaml.Node // never an alias
}

// fields is a mapping in the order written.
type fields []field

func (f field) stated() bool { return f.value != nil }

// empty reports whether f is unstated or null.
func (f field) empty() bool { return f.value == nil || f.value.Tag == "!!null" }

func (f field) is(kind yaml.Kind) bool { return f.value != nil && f.value.Kind == kind }

func (fs fields) get(key string) field {
	for _, f := range fs {
		if f.key == key {
			return f
		}
	}
	return field{}
}

// with returns fs with other's fields in place of those that have the same key.
func (fs fields) with(other fields) fields {
	kept := slices.DeleteFunc(slices.Clone(fs), func(f field) bool { return other.get(f.key).stated() })
	return append(kept, other...)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (r *reader) pos(f field) Pos { return Pos{r.file, f.line} }

func (r *reader) fail(f field, format string, args ...any) { r.problems.add(r.pos(f), format, args...) }

// ok reports whether err is nil, and notes it against f if not.
func (r *reader) ok(f field, err error) bool {
	if err != nil {
		r.fail(f, "%s: %v%s", f.key, err, wideAdvice(f.value.Value))
	}
	return err == nil
}

func (r *reader) mismatch(f field, want string) {
	found := strconv.Quote(f.value.Value) + wideAdvice(f.value.Value)
	switch {
	case f.is(yaml.MappingNode):
		found = "keys with values"
	case f.is(yaml.SequenceNode):
		found = "a list"
	case f.value.Value == "":
		found = "nothing"
	}
	r.fail(f, "%s: expected %s, found %s", f.key, want, found)
}

// mapping returns f's keys and values, with those that << merges in.
func (r *reader) mapping(f field) fields {
	if f.empty() {
		return nil
	}
	if !f.is(yaml.MappingNode) {
		r.fail(f, "%s: expected keys with values, each as key: value%s", f.key, wideAdvice(f.value.Value))
		return nil
	}
	content := f.value.Content
	all, lines := make(fields, 0, len(content)/2), map[string]int{}
	var merges []field
	for i := 0; i < len(content); i += 2 {
		key := content[i]
		entry := field{resolve(key).Value, key.Line, resolve(content[i+1])}
		for ; f.value.Style&yaml.FlowStyle != 0 && i+2 < len(content) && cutShort(entry.value) && content[i+3].Tag == "!!null"; i += 2 {
			entry.value = &yaml.Node{Kind: yaml.ScalarNode, Value: entry.value.Value + "," + content[i+2].Value}
		}
		switch first := lines[entry.key]; {
		case key.Tag == "!!merge":
			merges = append(merges, r.list(entry)...)
		case first != 0:
			r.fail(entry, "%s is already stated on line %d", entry.key, first)
		default:
			all, lines[entry.key] = append(all, entry), entry.line
		}
	}
	for _, merge := range merges {
		for _, entry := range r.merge(merge) {
			if lines[entry.key] == 0 {
				all, lines[entry.key] = append(all, entry), entry.line
			}
		}
	}
	return all
}

// cutShort reports whether YAML has cut a value at a comma between parentheses, as in {type: decimal(15,2)}.
func cutShort(n *yaml.Node) bool {
	return n.Style == 0 && strings.Count(n.Value, "(") > strings.Count(n.Value, ")") && !strings.Contains(n.Value, "'")
}

// merge reads a merged mapping once, however often it is named, even by itself.
func (r *reader) merge(f field) fields {
	if _, seen := r.merged[f.value]; !seen {
		if r.merged == nil {
			r.merged = map[*yaml.Node]fields{}
		}
		r.merged[f.value] = nil
		r.merged[f.value] = r.mapping(f)
	}
	return r.merged[f.value]
}

// object returns the fields of a mapping that may have only the given keys.
func (r *reader) object(f field, known keys) fields {
	return slices.DeleteFunc(r.mapping(f), func(entry field) bool {
		if known.has(entry.key) {
			return false
		}
		advice := wideAdvice(entry.key)
		if advice == "" {
			advice = schema.DidYouMean(entry.key, known.names())
		}
		switch {
		case entry.empty() && f.value.Style&yaml.FlowStyle != 0:
			advice = "; between braces, write key: value and quote a value that has a comma"
		case known.has("load") && loadKeys.has(entry.key):
			advice = "; it belongs under load"
		case known.has("file") && jobKeys.has(entry.key):
			advice = "; it belongs beside " + f.key + ", not under it"
		case advice == "":
			advice = "; the keys are " + strings.Join(known.names(), ", ")
		}
		r.fail(entry, "unknown key %q in %s%s", entry.key, f.key, advice)
		return true
	})
}

// list returns the items of a list. Any other value is a list of one.
func (r *reader) list(f field) []field {
	if !f.is(yaml.SequenceNode) {
		if f.empty() {
			return nil
		}
		return []field{f}
	}
	items := make([]field, len(f.value.Content))
	for i, n := range f.value.Content {
		items[i] = field{f.key, n.Line, resolve(n)}
	}
	return items
}

// scalar returns a value as it is spelt, whatever type YAML would give it. It
// returns false if f is unstated or is not one value.
func (r *reader) scalar(f field, want string) (string, bool) {
	switch {
	case !f.stated():
	case !f.is(yaml.ScalarNode), f.empty() && f.value.Value == "":
		r.mismatch(f, want)
	case r.tagged(f.value):
		r.fail(f, "%s: YAML drops a ! at the start of a value; put the value in quotes", f.key)
	default:
		return f.value.Value, true
	}
	return "", false
}

// tagged reports whether n starts with a ! that is not one of YAML's own tags.
// The parser keeps no trace of a lone one, as in run: ! grep ERROR log.
func (r *reader) tagged(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 {
		return !strings.HasPrefix(n.Tag, "!!")
	}
	if r.bangs == nil {
		r.bangs = map[[2]int]bool{}
		number := 0
		for line := range bytes.Lines(r.data) {
			number++
			if before, _, found := bytes.Cut(line, []byte(" ! ")); found {
				r.bangs[[2]int{number, utf8.RuneCount(before) + 2}] = true
			}
		}
	}
	return r.bangs[[2]int{n.Line, n.Column}]
}

// text returns a value that must not be blank, or "" if f is unstated.
func (r *reader) text(f field) string {
	text, ok := r.scalar(f, "text")
	if ok && (f.empty() || strings.TrimSpace(text) == "") {
		r.mismatch(f, "text")
		return ""
	}
	return text
}

// words returns a list of names, which may also be written a, b.
func (r *reader) words(f field) []string {
	var words []string
	for _, item := range r.list(f) {
		for word := range strings.SplitSeq(r.text(item), ",") {
			if word = strings.TrimSpace(word); word != "" {
				words = append(words, strings.ToLower(word))
			}
		}
	}
	return words
}

// parsed sets *to from f's text, if f is stated and parse accepts it.
func parsed[T any](r *reader, f field, to *T, parse func(string) (T, error)) {
	if text := r.text(f); text != "" {
		if value, err := parse(text); r.ok(f, err) {
			*to = value
		}
	}
}

func (r *reader) date(f field, to *calendar.Date) { parsed(r, f, to, calendar.Parse) }

func (r *reader) flag(f field, to *bool) {
	text, ok := r.scalar(f, "true or false")
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		*to = true
	case "false", "no", "off":
		*to = false
	default:
		if ok {
			r.mismatch(f, "true or false")
		}
	}
}

func (r *reader) number(f field, to *int, least, most int) {
	text, ok := r.scalar(f, "a whole number")
	if n, err := strconv.Atoi(text); err == nil && least <= n && n <= most {
		*to = n
	} else if ok && most == math.MaxInt {
		r.mismatch(f, fmt.Sprintf("a whole number, %d or more", least))
	} else if ok {
		r.mismatch(f, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
}

var (
	wholeSyntax   = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	decimalSyntax = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)
)

// constant returns a parameter's or a part's value. It is text unless it is
// unquoted and has the plain spelling of another type, so 011 keeps its zero.
func (r *reader) constant(f field) (schema.Value, bool) {
	if f.empty() {
		r.mismatch(f, "a value")
		return schema.Value{}, false
	}
	text, ok := r.scalar(f, "a value")
	_, notDate := time.Parse(time.DateOnly, text)
	value := schema.TextValue(text)
	switch {
	case f.value.Style != 0:
	case wholeSyntax.MatchString(text):
		value.Kind = schema.BigInt
	case decimalSyntax.MatchString(text):
		value.Kind = schema.Decimal
	case f.value.Tag == "!!bool":
		value = schema.Value{Kind: schema.Boolean, Text: strings.ToLower(text)}
	case notDate == nil:
		value.Kind = schema.Date
	}
	return value, ok
}
