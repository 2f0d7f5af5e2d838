package script

import (
	"regexp"
	"strings"

	"dayend/internal/teradata/syntax"
)

// lonePlaceholder is a line that a wrapper replaces by whole commands, as with ${LOGON_STR}.
var lonePlaceholder = regexp.MustCompile(`^(\$\w+|\$\w*\{[^{}]+\}|%%\w+%%|\{\{[^{}]+\}\})\s*$`)

// request is the state of a request that is being read.
type request struct {
	text        strings.Builder
	quote       byte // the quote that is open
	parentheses int
	body        syntax.Bodies
	end         int // the length of text, if the last thing in it but comments is a semicolon that could end it; else 0
}

func (r *Reader) request() Item {
	item := Item{Line: r.line}
	if strings.ContainsAny(r.rest[:1], "$%{") && lonePlaceholder.MatchString(r.rest) {
		item.Text, r.rest = strings.TrimRight(r.rest, blanks), ""
		return item
	}
	var q request
	for !r.requestLine(&q) && r.nextLine() {
		if q.text.Len() > MaxItem {
			r.tooLong(item.Line)
		}
		if r.fresh = false; q.end > 0 && startsWithDot(strings.TrimLeft(r.rest, blanks)) {
			break
		}
		q.text.WriteByte('\n')
	}
	if item.Text, item.Unended = q.text.String(), q.end == 0; !item.Unended {
		item.Text = item.Text[:q.end]
	}
	item.Text = strings.TrimRight(item.Text, blanks+"\n")
	return item
}

// requestLine adds the rest of the line to q, or less if q ends in it, and reports whether q has ended.
func (r *Reader) requestLine(q *request) bool {
	for r.rest != "" {
		var n int
		switch c := r.rest[0]; {
		case q.quote != 0:
			if n = strings.IndexByte(r.rest, q.quote) + 1; n > 0 {
				q.quote = 0
			} else {
				n = len(r.rest)
			}
		case c == '-' && strings.HasPrefix(r.rest, "--"):
			q.text.WriteString(r.rest)
			return false
		case c == '/' && strings.HasPrefix(r.rest, "/*"):
			r.comment(&q.text)
			continue
		case c <= ' ' || c >= 0x80 && strings.TrimLeft(r.rest[:min(3, len(r.rest))], blanks) != r.rest[:min(3, len(r.rest))]:
			n = max(1, len(r.rest)-len(strings.TrimLeft(r.rest, blanks)))
		default:
			n = q.pass(r.rest)
		}
		q.text.WriteString(r.rest[:n])
		if r.rest = r.rest[n:]; q.end > 0 && r.dialect != BTEQ {
			return true
		}
	}
	return q.end > 0
}

// pass takes note of the word or symbol that s starts with, and returns its length.
func (q *request) pass(s string) int {
	n := max(1, wordLength(s))
	q.end = 0
	switch s[0] {
	case '\'', '"':
		q.quote = s[0]
	case '(':
		q.parentheses++
	case ')':
		q.parentheses--
	case ';':
		if q.parentheses <= 0 && !q.body.Open() {
			q.end, q.body = q.text.Len()+1, syntax.Bodies{}
			return n
		}
	}
	if q.body.Possible() {
		q.body.Pass(strings.ToUpper(s[:n]))
	}
	return n
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// wordLength returns the length of the ASCII word that s starts with.
func wordLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || s[n]-'0' < 10 || s[n] == '_') {
		n++
	}
	return n
}
