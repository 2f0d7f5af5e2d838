package flatfile

import (
	"strings"
	"time"

	"dayend/internal/schema"
)

const microsPerDay = 24 * 60 * 60 * 1_000_000

// moment is a date and a time of day as they were written.
type moment struct {
	year, month, day, hour, minute, second int

	micros   int
	finer    bool // digits past the microseconds are not all zero
	meridiem byte // 'a', 'p' or 0
}

// parseTemporal returns days or microseconds, as Arrow counts them for the type.
func parseTemporal(text []byte, t *schema.Type, format *timeFormat) (int64, fault) {
	m, c := moment{year: 1970, month: 1, day: 1}, cursor{text: text}
	switch {
	case format.allowsISO(len(text)) && t.Kind != schema.Time && m.scanISO(text):
		return m.value(t)
	case format != nil:
		format.scan(&c, &m)
	case t.Kind == schema.Time:
		c.clock(&m)
	default:
		if f := c.date(&m); f != noFault {
			return 0, f
		}
		if !c.done() {
			_ = c.blanks() || c.take("T") || c.take("-") || c.take(":")
			c.clock(&m)
		}
	}
	if c.failed {
		return 0, malformed
	}
	if !c.done() {
		if c.blanks(); t.Kind != schema.Date && (c.take("Z") || c.take("+") || c.take("-") || c.take("UTC") || c.take("GMT")) {
			return 0, hasZone
		}
		return 0, malformed
	}
	return m.value(t)
}

// scanISO is the short way for 20260102, 2026-01-02 and 2026-01-02 15:04:05.
func (m *moment) scanISO(text []byte) bool {
	bad := false
	two := func(at int) int {
		tens, ones := text[at]-'0', text[at+1]-'0'
		if tens > 9 || ones > 9 {
			bad = true
		}
		return int(tens)*10 + int(ones)
	}
	var read moment
	switch {
	case len(text) == 8:
		read.year, read.month, read.day = two(0)*100+two(2), two(4), two(6)
	case len(text) == 19 && text[10] == ' ' && text[13] == ':' && text[16] == ':':
		read.hour, read.minute, read.second = two(11), two(14), two(17)
		fallthrough
	case len(text) == 10:
		read.year, read.month, read.day = two(0)*100+two(2), two(5), two(8)
		bad = bad || text[4] != '-' || text[7] != '-'
	default:
		return false
	}
	if !bad {
		*m = read
	}
	return !bad
}

var (
	monthLengths = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysBefore   = [...]int{0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275} // in a year that starts in March
)

func (m *moment) value(t *schema.Type) (int64, fault) {
	if m.meridiem != 0 {
		if m.hour > 12 || m.hour == 0 {
			return 0, noSuchTime
		}
		if m.hour %= 12; m.meridiem == 'p' {
			m.hour += 12
		}
	}
	if m.year < 1 || m.month < 1 || m.month > 12 || m.day < 1 || m.day > monthLengths[m.month] ||
		m.day == 29 && m.month == 2 && (m.year%4 != 0 || m.year%100 == 0 && m.year%400 != 0) ||
		m.hour > 23 || m.minute > 59 || m.second > 59 {
		return 0, noSuchTime
	}
	year := uint(m.year)
	if m.month <= 2 {
		year--
	}
	const epoch = 719468 // days from 0000-03-01 to 1970-01-01
	days := int64(year*365+year/4-year/100+year/400) + int64(daysBefore[m.month]+m.day-1) - epoch
	micros := int64((m.hour*60+m.minute)*60+m.second)*1_000_000 + int64(m.micros)
	switch {
	case t.Kind == schema.Date && (micros != 0 || m.finer):
		return 0, hasTime
	case t.Kind == schema.Date:
		return days, noFault
	case m.finer || m.micros != 0 && uint64(m.micros)%powersOfTen[schema.MaxFraction-t.Scale] != 0:
		return 0, tooFine
	}
	return days*microsPerDay + micros, noFault
}

// cursor reads a date or time from left to right. Once it has failed, what it
// returns means nothing.
type cursor struct {
	text   []byte
	at     int
	failed bool
}

func (c *cursor) done() bool { return c.at == len(c.text) }

// run returns the number of digits ahead.
func (c *cursor) run() int {
	text := c.text[c.at:]
	for i, b := range text {
		if !isDigit(b) {
			return i
		}
	}
	return len(text)
}

// number reads from least to most digits.
func (c *cursor) number(least, most int) int {
	text, n, value := c.text[c.at:], 0, 0
	for ; n < most && n < len(text) && isDigit(text[n]); n++ {
		value = value*10 + int(text[n]-'0')
	}
	if c.at += n; n < least {
		c.failed = true
	}
	return value
}

// take reads word if it is next.
func (c *cursor) take(word string) bool {
	if len(c.text)-c.at < len(word) || string(c.text[c.at:c.at+len(word)]) != word {
		return false
	}
	c.at += len(word)
	return true
}

// takeFold is take without regard to case.
func (c *cursor) takeFold(word string) bool {
	if len(c.text)-c.at < len(word) || !strings.EqualFold(string(c.text[c.at:c.at+len(word)]), word) {
		return false
	}
	c.at += len(word)
	return true
}

func (c *cursor) need(found bool) { c.failed = c.failed || !found }

func (c *cursor) blanks() bool {
	from := c.at
	for c.at < len(c.text) && c.text[c.at] == ' ' {
		c.at++
	}
	return c.at > from
}

// separator reads one of the bytes in set, and returns it or 0.
func (c *cursor) separator(set string) byte {
	for i := range len(set) {
		if c.at < len(c.text) && c.text[c.at] == set[i] {
			c.at++
			return set[i]
		}
	}
	return 0
}

// monthName reads an English month, whole or in three letters, or returns 0.
func (c *cursor) monthName() int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); c.takeFold(name[:3]) {
			c.takeFold(name[3:])
			return int(month)
		}
	}
	return 0
}

// date reads a date whose order is beyond doubt: the year is first, or the month has a name.
func (c *cursor) date(m *moment) fault {
	switch c.run() {
	case 8, 14, 17:
		m.year, m.month, m.day = c.number(4, 4), c.number(2, 2), c.number(2, 2)
	case 4:
		m.year = c.number(4, 4)
		if sep := c.separator("-/."); sep != 0 {
			m.month = c.number(1, 2)
			c.need(c.separator("-/.") == sep)
			m.day = c.number(1, 2)
		} else {
			c.need(c.take("年"))
			m.month = c.number(1, 2)
			c.need(c.take("月"))
			m.day = c.number(1, 2)
			c.need(c.take("日") || c.take("号"))
			return noFault
		}
		c.need(c.run() == 0)
	case 1, 2:
		m.day = c.number(1, 2)
		sep := c.separator("-/. ")
		if m.month = c.monthName(); m.month == 0 && sep != 0 && c.run() > 0 {
			return ambiguousOrder
		}
		c.separator("-/. ")
		if m.month != 0 && c.run() == 2 {
			return ambiguousOrder
		}
		m.year = c.number(4, 4)
		c.need(m.month != 0 && c.run() == 0)
	default:
		m.month = c.monthName()
		c.need(m.month != 0 && c.blanks())
		m.day = c.number(1, 2)
		c.take(",")
		c.need(c.blanks())
		m.year = c.number(4, 4)
		c.need(c.run() == 0)
	}
	return noFault
}

// clock reads 150405, 15:04, 15:04:05.25, 15.04.05, 3:04 PM or 15时04分05秒.
func (c *cursor) clock(m *moment) {
	run := c.run()
	if run == 6 || run == 8 || run == 9 {
		m.hour, m.minute, m.second = c.number(2, 2), c.number(2, 2), c.number(2, 2)
		if run > 6 || c.take(".") {
			c.fraction(m)
		}
		return
	}
	m.hour = c.number(1, 2)
	if sep := c.separator(":."); sep != 0 {
		m.minute = c.number(1, 2)
		if c.separator(":.") == sep {
			if m.second = c.number(1, 2); c.separator(".,") != 0 {
				c.fraction(m)
			}
		} else {
			c.need(sep == ':' && c.run() == 0 && c.at > 0 && isDigit(c.text[c.at-1]))
		}
		if !c.done() {
			c.blanks()
			c.meridiem(m)
		}
		return
	}
	c.need(c.take("时") || c.take("点") || c.take("時"))
	m.minute = c.number(1, 2)
	if c.need(c.take("分")); !c.done() {
		m.second = c.number(1, 2)
		c.need(c.take("秒"))
	}
}

func (c *cursor) fraction(m *moment) {
	n := min(c.run(), schema.MaxFraction)
	m.micros = c.number(1, n) * int(powersOfTen[schema.MaxFraction-n])
	for range c.run() {
		m.finer = c.number(1, 1) != 0 || m.finer
	}
}

func (c *cursor) meridiem(m *moment) bool {
	if c.takeFold("AM") {
		m.meridiem = 'a'
	} else if c.takeFold("PM") {
		m.meridiem = 'p'
	}
	return m.meridiem != 0
}
