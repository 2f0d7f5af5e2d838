package profile

import (
	"fmt"
	"regexp"
	"strings"
)

// A mask is the form that all values share, such as AA-9999, if they share one.
type mask struct {
	form   []byte // 9, A or a mark; Z is a digit or a capital
	broken bool
}

const longestCode = 40

func (m *mask) add(text string) {
	first := m.form == nil
	if m.broken = m.broken || text == "" || len(text) > longestCode || !first && len(text) != len(m.form); m.broken {
		return
	}
	for i := range len(text) {
		class := text[i]
		switch {
		case class >= '0' && class <= '9':
			class = '9'
		case class >= 'A' && class <= 'Z':
			class = 'A'
		case class != '-' && class != '_' && class != '.' && class != '/':
			m.broken = true
			return
		}
		switch {
		case first:
			m.form = append(m.form, class)
		case class == m.form[i]:
		case classes[class] != "" && classes[m.form[i]] != "":
			m.form[i] = 'Z'
		default:
			m.broken = true
		}
	}
}

var classes = [256]string{'9': `\d`, 'A': "[A-Z]", 'Z': "[0-9A-Z]"}

// pattern returns a regular expression for the form, or "".
func (m *mask) pattern() string {
	var b strings.Builder
	for form := string(m.form); form != "" && !m.broken; {
		rest := strings.TrimLeft(form, form[:1])
		if class := classes[form[0]]; class != "" {
			b.WriteString(class)
		} else {
			b.WriteString(regexp.QuoteMeta(form[:1]))
		}
		if n := len(form) - len(rest); n > 1 {
			fmt.Fprintf(&b, "{%d}", n)
		}
		form = rest
	}
	return b.String()
}
