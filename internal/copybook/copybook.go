// Package copybook reads the layouts of mainframe records: COBOL copybooks, and AS/400 DDS listings.
package copybook

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/schema"
)

// Limits, past which a layout is refused.
const (
	MaxColumns = 10_000
	MaxRecord  = 16 << 20
)

// Error is a mistake in a layout.
type Error struct {
	Line int // 0 if it is in no one line
	Msg  string
}

func (e *Error) Error() string { return e.Msg }

func errorf(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// item is one entry of a copybook.
type item struct {
	line, level     int
	name, redefines string // in upper case; name is "" for FILLER
	picture, usage  string
	sign            sign
	least, most     int // occurrences; most is 0 without OCCURS
	dependsOn       string

	parent   *item
	children []*item

	field schema.Field // of an elementary item, without its place
	typ   schema.Type
	size  int // of one occurrence
}

// sign is a SIGN clause.
type sign struct{ stated, leading, apart bool }

// word is a token with its line. A sentence ends with the word ".".
type word struct {
	text string
	line int
}

var (
	sequenceArea = regexp.MustCompile(`^[A-Za-z0-9]{6}([ */-]|$)`)
	identArea    = regexp.MustCompile(`^(.{71}[ .])[A-Za-z0-9]{1,8}\s*$|(\. ) *[A-Za-z0-9-]{8}\s*$`) // Chinese text moves it
	token        = regexp.MustCompile(`[A-Za-z]?'[^']*'?\.?|[A-Za-z]?"[^"]*"?\.?|\S+`)
)

// words drops sequence numbers, comments and the identification in columns 73 to 80.
func words(text string) (all []word) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "").Replace(text), "\n") {
		if line = identArea.ReplaceAllString(line, "$1$2"); sequenceArea.MatchString(line) {
			line = "      " + line[6:]
		}
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "*") || strings.HasPrefix(start, "/") {
			continue
		}
		line = strings.TrimPrefix(line, "      -") // only a literal is continued, and literals are passed over
		for _, text := range token.FindAllString(line, -1) {
			if strings.HasPrefix(text, "*>") {
				break
			}
			bare, ends := strings.CutSuffix(text, ".")
			if bare = strings.ToUpper(strings.TrimRight(bare, ",;")); bare != "" && !slices.Contains([]string{"EJECT", "SKIP1", "SKIP2", "SKIP3"}, bare) {
				all = append(all, word{bare, i + 1})
			}
			if ends {
				all = append(all, word{".", i + 1})
			}
		}
	}
	return all
}

// parse returns the copybook's items as the children of one root.
func parse(text string) (*item, error) {
	root := &item{}
	last := root
	for rest := words(text); len(rest) > 0; {
		end := slices.IndexFunc(rest, func(w word) bool { return w.text == "." })
		if end < 0 {
			end, rest = len(rest), append(rest, word{})
		}
		it, err := entry(rest[:end])
		if rest = rest[end+1:]; err != nil {
			return nil, err
		} else if it == nil {
			continue
		}
		for last.level >= it.level {
			last = last.parent
		}
		if last.picture != "" {
			return nil, errorf(it.line, "%s has a PIC, so nothing can stand under it", last.name)
		}
		if it.level == 1 && len(root.children) > 0 { // records share their storage
			it.redefines = root.children[0].name
		}
		it.parent, last.children, last = last, append(last.children, it), it
	}
	if len(root.children) == 0 {
		return nil, errorf(0, "it describes no record")
	}
	return root, root.measure()
}

var usages = map[string]string{
	"DISPLAY": "", "DISPLAY-1": "DISPLAY-1", "NATIONAL": "NATIONAL", "BINARY": "COMP", "COMP": "COMP", "COMP-4": "COMP", "COMP-5": "COMP-5",
	"COMP-3": "COMP-3", "PACKED-DECIMAL": "COMP-3", "COMP-1": "COMP-1", "COMP-2": "COMP-2",
}

func usageOf(text string) (string, bool) {
	usage, ok := usages[strings.Replace(text, "COMPUTATIONAL", "COMP", 1)]
	return usage, ok
}

func isClause(text string) bool {
	_, isUsage := usageOf(text)
	return isUsage || slices.Contains([]string{"PIC", "PICTURE", "USAGE", "REDEFINES", "OCCURS", "SIGN", "LEADING", "TRAILING", "VALUE", "VALUES",
		"JUST", "JUSTIFIED", "BLANK", "SYNC", "SYNCHRONIZED", "DEPENDING"}, text)
}

const noPeriod = "this entry does not end with a period"

// entry reads one sentence. It returns nil for one that takes no storage.
func entry(sentence []word) (*item, error) {
	if len(sentence) == 0 {
		return nil, nil
	}
	it, at := &item{line: sentence[0].line}, 1
	peek := func() string {
		if at < len(sentence) {
			return sentence[at].text
		}
		return ""
	}
	next := func(noise ...string) string {
		for peek() != "" && slices.Contains(noise, peek()) {
			at++
		}
		text := peek()
		at++
		return text
	}
	var err error
	switch it.level, err = strconv.Atoi(sentence[0].text); {
	case it.level == 66 || it.level == 88:
		if slices.ContainsFunc(sentence, func(w word) bool { return w.text == "PIC" || w.text == "PICTURE" }) {
			return nil, errorf(it.line, noPeriod)
		}
		return nil, nil
	case sentence[0].text == "COPY":
		return nil, errorf(it.line, "paste in what this COPY names")
	case err != nil || it.level < 1 || it.level > 49:
		return nil, errorf(it.line, "expected a level from 01 to 49, found %.40q", sentence[0].text)
	}
	if !isClause(peek()) {
		if it.name = next(); it.name == "FILLER" {
			it.name = ""
		}
	}
	for at < len(sentence) {
		line := sentence[at].line
		clause := next("USAGE", "IS", "SIGN", "CHARACTER", "TIMES", "RIGHT", "GLOBAL", "EXTERNAL", "JUST", "JUSTIFIED", "BLANK", "WHEN", "ZERO", "ZEROS", "ZEROES")
		switch usage, isUsage := usageOf(clause); {
		case clause == "":
		case isUsage:
			it.usage = usage
		case clause == "PIC", clause == "PICTURE":
			it.picture = next("IS")
		case clause == "REDEFINES":
			it.redefines = next()
		case clause == "LEADING", clause == "TRAILING":
			it.sign.stated, it.sign.leading = true, clause == "LEADING"
		case clause == "SEPARATE":
			it.sign.stated, it.sign.apart = true, true
		case clause == "DEPENDING":
			it.dependsOn = next("ON")
		case clause == "OCCURS":
			if it.most, err = strconv.Atoi(next()); peek() == "TO" && err == nil {
				it.least = it.most
				it.most, err = strconv.Atoi(next("TO"))
			}
			if err != nil || it.most < max(1, it.least) || it.least < 0 || it.most > MaxRecord {
				return nil, errorf(line, "expected OCCURS n, or OCCURS m TO n")
			}
		case slices.Contains([]string{"VALUE", "VALUES", "INDEXED", "ASCENDING", "DESCENDING", "OF", "IN"}, clause):
			for peek() != "" && !isClause(peek()) && (sentence[at].line == line || !levelNumber.MatchString(peek())) {
				at++
			}
		case clause == "SYNC", clause == "SYNCHRONIZED":
			return nil, errorf(line, "SYNC adds slack bytes that differ by compiler; write them as FILLER instead")
		case levelNumber.MatchString(clause):
			return nil, errorf(it.line, noPeriod)
		default:
			return nil, errorf(line, "%.40q is not a clause that dayend knows", clause)
		}
	}
	return it, nil
}

var levelNumber = regexp.MustCompile(`^\d\d?$`)

// measure works out each item's size and type.
func (it *item) measure() error {
	if p := it.parent; p != nil {
		it.usage, it.sign = cmp.Or(it.usage, p.usage), cmp.Or(it.sign, p.sign)
	}
	if len(it.children) == 0 {
		return it.describe()
	}
	start := 0
	for i, child := range it.children {
		if err := child.measure(); err != nil {
			return err
		}
		if child.redefines == "" {
			start = it.size
		} else if !slices.ContainsFunc(it.children[it.original(i):i], func(other *item) bool { return other.name == child.redefines }) {
			return errorf(child.line, "%s redefines %s, which is not the item before it", child.name, child.redefines)
		}
		if it.size = max(it.size, start+child.size*max(1, child.most)); it.size > MaxRecord {
			return errorf(child.line, "the record is longer than %d bytes", MaxRecord)
		}
	}
	return nil
}

// original returns the index of the child that the ith redefines, or i.
func (it *item) original(i int) int {
	for i > 0 && it.children[i].redefines != "" {
		i--
	}
	return i
}
