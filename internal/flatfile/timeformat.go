package flatfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"dayend/internal/schema"
)

// part is a piece of a date or time.
type part uint8

const (
	partLiteral part = iota
	partYear
	partMonth
	partDay
	partHour
	partMinute
	partSecond
	partFraction
	partMeridiem
)

var partNames = [...]string{"", "year", "month", "day", "hour", "minute", "second", "fraction", "AM or PM"}

// element is a word of a format, or a character between words.
type element struct {
	text        string
	part        part
	least, most int // digits; 0 for a name or a fraction
}

// formatWords has each word ahead of any that it starts with.
var formatWords = []element{
	{"YYYY", partYear, 4, 4}, {"YY", partYear, 2, 2},
	{"MONTH", partMonth, 0, 0}, {"MON", partMonth, 0, 0}, {"MMM", partMonth, 0, 0}, {"MM", partMonth, 1, 2},
	{"MI", partMinute, 1, 2}, {"M", partMonth, 1, 2}, {"DD", partDay, 1, 2}, {"D", partDay, 1, 2},
	{"HH24", partHour, 1, 2}, {"HH12", partHour, 1, 2}, {"HH", partHour, 1, 2}, {"SS", partSecond, 1, 2},
	{"FF3", partFraction, 0, 0}, {"FF6", partFraction, 0, 0}, {"FF9", partFraction, 0, 0}, {"FF", partFraction, 0, 0},
	{"AM", partMeridiem, 0, 0}, {"PM", partMeridiem, 0, 0},
}

// timeFormat is a column's Format, compiled. Nil accepts the usual spellings.
type timeFormat struct {
	elements []element
	iso      int // its length, if it is one that scanISO reads
}

var isoFormats = map[string]int{"YYYYMMDD": 8, "YYYY-MM-DD": 10, "YYYY-MM-DD HH:MI:SS": 19, "YYYY-MM-DD HH24:MI:SS": 19}

func (f *timeFormat) allowsISO(length int) bool { return f == nil || f.iso == length }

func compileFormat(c schema.Column) (*timeFormat, error) {
	kind := c.Type.Kind
	if c.Format == "" {
		return nil, nil
	}
	if kind != schema.Date && kind != schema.Time && kind != schema.Timestamp {
		return nil, fmt.Errorf("only a date, time or timestamp has a format, and this is %s", c.Type)
	}
	var format []element
	var has [len(partNames)]bool
	for rest := c.Format; rest != ""; {
		e := firstElement(rest)
		if letter := e.text[0] | 0x20; e.part == partLiteral && letter >= 'a' && letter <= 'z' && e.text != "T" {
			return nil, fmt.Errorf("format %q has %q; build it from YYYY, YY, MM, MON, DD, HH, MI, SS, FF and AM", c.Format, rest)
		}
		if e.part != partLiteral && has[e.part] {
			return nil, fmt.Errorf("format %q has the %s twice; MM is the month, MI the minute, FF the fraction", c.Format, partNames[e.part])
		}
		// Numbers that touch must be written in full.
		if last := len(format) - 1; last >= 0 && format[last].most > 0 && (e.most > 0 || e.part == partFraction) {
			format[last].least, e.least = format[last].most, e.most
		}
		format, has[e.part], rest = append(format, e), true, rest[len(e.text):]
	}
	switch {
	case kind == schema.Time && (has[partYear] || has[partMonth] || has[partDay] || !has[partHour]):
		return nil, fmt.Errorf("format %q is not a time's: it needs HH, and no year, month (MI is the minute) or day", c.Format)
	case kind != schema.Time && (!has[partYear] || !has[partMonth] || !has[partDay]):
		return nil, fmt.Errorf("format %q needs a year, a month and a day, as in DD/MM/YYYY", c.Format)
	case strings.Contains(strings.ToUpper(c.Format), "HH12") && !has[partMeridiem]:
		return nil, fmt.Errorf("format %q has HH12 without AM", c.Format)
	}
	return &timeFormat{format, isoFormats[strings.ToUpper(c.Format)]}, nil
}

func firstElement(format string) element {
	for _, word := range formatWords {
		if len(format) >= len(word.text) && strings.EqualFold(format[:len(word.text)], word.text) {
			return word
		}
	}
	_, n := utf8.DecodeRuneInString(format)
	return element{text: format[:n]}
}

func (f *timeFormat) scan(c *cursor, m *moment) {
	for i := range f.elements {
		e := &f.elements[i]
		value := c.number(e.least, e.most)
		switch e.part {
		case partLiteral:
			if c.done() && i == len(f.elements)-2 && f.elements[i+1].part == partFraction {
				return // a whole second
			}
			c.need(c.take(e.text))
		case partYear:
			if m.year = value; e.most == 2 {
				m.year = 1950 + (value+50)%100
			}
		case partMonth:
			if m.month = value; e.most == 0 {
				m.month = c.monthName()
			}
		case partDay:
			m.day = value
		case partHour:
			m.hour = value
		case partMinute:
			m.minute = value
		case partSecond:
			m.second = value
		case partFraction:
			c.fraction(m)
		case partMeridiem:
			c.need(c.meridiem(m))
		}
	}
}
