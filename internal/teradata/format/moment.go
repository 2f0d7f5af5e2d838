package format

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Field is what one part of a date's or a time's picture stands for.
type Field uint8

// The fields.
const (
	Literal Field = iota
	Year
	ShortYear
	Month
	ShortMonth
	LongMonth
	Day
	YearDay
	ShortWeekday
	LongWeekday
	Hour
	Hour12
	Minute
	Second
	Fraction
	Meridiem
	Zone
	Computed // only its Word says what it is
)

// Part is one part of a [Moment].
type Part struct {
	Field Field
	Text  string // a Literal's one character, or the point before a Fraction
	Width int    // the most characters; of a Fraction, its digits
	Word  string // as a model of TO_CHAR's has it; "" in a FORMAT
}

// Moment is a picture for dates, times and timestamps, such as YYYY-MM-DDBHH:MI:SS.
type Moment []Part

// words are in the order in which they are tried.
var words = []struct {
	word  string
	field Field
	width int
}{
	{"YYYY", Year, 4}, {"Y4", Year, 4}, {"YY", ShortYear, 2},
	{"MMMM", LongMonth, 9}, {"M4", LongMonth, 9}, {"MMM", ShortMonth, 3}, {"M3", ShortMonth, 3}, {"MM", Month, 2},
	{"DDD", YearDay, 3}, {"D3", YearDay, 3}, {"DD", Day, 2},
	{"HH", Hour, 2}, {"MI", Minute, 2}, {"SS", Second, 2}, {"T", Meridiem, 2}, {"Z", Zone, 6},
	{"EEEE", LongWeekday, 9}, {"E4", LongWeekday, 9}, {"EEE", ShortWeekday, 3}, {"E3", ShortWeekday, 3},
}

// ParseMoment reads a picture for a type that has so many digits of a second.
func ParseMoment(picture string, fraction int) (Moment, error) {
	m := make(Moment, 0, 8)
	for p := strings.ToUpper(picture); p != ""; {
		part, size := nextPart(p, fraction)
		if size == 0 {
			return nil, errors.New(p + " has no meaning for a date or a time")
		}
		p = p[size:]
		if last := len(m) - 1; part.Field == Fraction && last >= 0 && m[last].Text == "." {
			m, part.Text = m[:last], "."
		}
		if part.Field != Literal && m.Has(part.Field) {
			return nil, errors.New("it has a field twice")
		}
		if part.Width > 0 {
			m = append(m, part)
		}
	}
	if len(m) == 0 {
		return nil, errors.New("it has no field")
	}
	for i := range m {
		if m[i].Field == Hour && m.Has(Meridiem) {
			m[i].Field = Hour12
		}
	}
	return m, nil
}

func nextPart(p string, fraction int) (Part, int) {
	if len(p) >= 4 && p[:2] == "S(" && p[3] == ')' {
		switch c := p[2]; {
		case c == 'F':
			return Part{Field: Fraction, Width: fraction}, 4
		case c >= '0' && c <= '6':
			return Part{Field: Fraction, Width: int(c - '0')}, 4
		}
	}
	for _, w := range words {
		if strings.HasPrefix(p, w.word) {
			return Part{Field: w.field, Width: w.width}, len(w.word)
		}
	}
	_, size := utf8.DecodeRuneInString(p)
	text := p[:size]
	switch c := p[0]; {
	case c == 'B':
		text = " "
	case c == 'D':
		text = "."
	case c == 'H', c == 'M', c == 'S': // as in HHhMImSSs
		text = strings.ToLower(text)
	case alphanumeric(c):
		size = 0
	}
	return Part{Text: text, Width: 1}, size
}

func alphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// Has reports whether the picture has any of these fields.
func (m Moment) Has(fields ...Field) bool {
	return slices.ContainsFunc(m, func(p Part) bool { return slices.Contains(fields, p.Field) })
}

// Width is the most characters that the picture gives.
func (m Moment) Width() (width int) {
	for _, p := range m {
		width += p.Width
		if p.Field == Fraction {
			width += len(p.Text)
		}
	}
	return width
}

// layouts are Go's, for the fields that most pictures do without.
var layouts = [...]string{
	ShortMonth: "Jan", LongMonth: "January", YearDay: "002", ShortWeekday: "Mon", LongWeekday: "Monday", Hour12: "03", Meridiem: "PM", Zone: "-07:00",
}

// Spell spells t.
func (m Moment) Spell(t time.Time) string {
	var n [Zone + 1]int
	var month time.Month
	n[Year], month, n[Day] = t.Date()
	n[Hour], n[Minute], n[Second] = t.Clock()
	n[ShortYear], n[Month], n[Fraction] = n[Year], int(month), t.Nanosecond()
	out := make([]byte, 0, 32)
	for _, p := range m {
		var room [10]byte
		digits := strconv.AppendInt(room[:0], int64(1e9+n[p.Field]), 10)[1:]
		switch out = append(out, p.Text...); {
		case layouts[p.Field] != "":
			out = t.AppendFormat(out, layouts[p.Field])
		case p.Field == Fraction:
			out = append(out, digits[:p.Width]...)
		case p.Field != Literal:
			out = append(out, digits[len(digits)-p.Width:]...)
		}
	}
	return string(out)
}
