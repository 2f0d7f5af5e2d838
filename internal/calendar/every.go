package calendar

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Every says which dates a job is due on. Two values are == when they name the
// same dates. The zero Every means that none was stated.
type Every struct {
	weekdays  uint8  // bit n: time.Weekday n
	monthDays uint32 // bit n: day n of the month; bit 0: its last day
	event     string

	calendar *Calendar
	workdays uint32 // bit n: the calendar's nth working day of the month; bit 0: its last

	// From cron, which names the day of firing and not the business date.
	months uint16 // bit n: month n; none means all
	lag    Date   // the fields above apply to the date this many days later
}

const everyWorkday = math.MaxUint32

// Never is later than every date.
const Never Date = math.MaxInt32

// farthest is how far Latest and Next look: from one February 29 to the next.
const farthest = 8 * 366

// The frequencies that have a name of their own.
var (
	Day      = Every{weekdays: 0b1111111}
	Weekdays = Every{weekdays: 0b0111110}
	MonthEnd = Every{monthDays: 1}
	Arrival  = Every{event: "arrival"} // the dates that a file comes for
	Manual   = Every{event: "manual"}  // the dates that an operator asks for
)

// ParseEvery reads a frequency as the union of its words: day, weekdays, a
// day's name (mon or monday), a day of the month (1 to 31), month_end, a
// calendar's name, or one of its working days in each month (cn:1, cn:last); or
// arrival or manual alone. A month that lacks a stated day has no date for it.
func ParseEvery(calendars map[string]*Calendar, words ...string) (Every, error) {
	var all Every
	for _, word := range words {
		one, ok := parseWord(word)
		if !ok {
			one, ok = parseWorkday(calendars, word)
		}
		switch {
		case !ok:
			return Every{}, fmt.Errorf("%q is not a frequency; write day, weekdays, month_end, "+
				"days such as [mon, thu] or [1, 15], a calendar in dayend.yaml, arrival or manual", word)
		case one.event != "" && len(words) > 1:
			return Every{}, fmt.Errorf("%s cannot be combined with other frequencies", one.event)
		case one.calendar != nil && all.calendar != nil && one.calendar != all.calendar:
			return Every{}, fmt.Errorf("the calendars %s and %s cannot be combined", all.calendar.Name, one.calendar.Name)
		}
		all = Every{weekdays: all.weekdays | one.weekdays, monthDays: all.monthDays | one.monthDays, event: one.event,
			calendar: cmp.Or(all.calendar, one.calendar), workdays: all.workdays | one.workdays}
	}
	if all.weekdays == Day.weekdays {
		return Day, nil
	}
	return all, nil
}

func parseWorkday(calendars map[string]*Calendar, word string) (Every, bool) {
	name, which, picks := strings.Cut(word, ":")
	e := Every{calendar: calendars[name]}
	switch n, _ := strconv.Atoi(which); {
	case !picks:
		e.workdays = everyWorkday
	case which == "last":
		e.workdays = 1
	case n >= 1 && n <= 31:
		e.workdays = 1 << n
	}
	return e, e.calendar != nil && e.workdays != 0
}

func parseWord(word string) (Every, bool) {
	word = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(word))
	for name, every := range map[string]Every{
		"day": Day, "weekday": Weekdays, "weekdays": Weekdays, "month_end": MonthEnd, "arrival": Arrival, "manual": Manual,
	} {
		if word == name {
			return every, true
		}
	}
	for day := range time.Saturday + 1 {
		if name := strings.ToLower(day.String()); word == name || word == name[:3] {
			return Every{weekdays: 1 << day}, true
		}
	}
	if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= 31 {
		return Every{monthDays: 1 << n}, true
	}
	return Every{}, false
}

// Regular reports whether the calendar alone decides the dates. Latest and
// Next need a regular frequency.
func (e Every) Regular() bool { return e.weekdays != 0 || e.monthDays != 0 || e.workdays != 0 }

// Calendar returns the named calendar that e follows, or nil.
func (e Every) Calendar() *Calendar { return e.calendar }

// Due reports whether the calendar makes d a due date.
func (e Every) Due(d Date) bool {
	switch d += e.lag; {
	case e.months != 0 && e.months&(1<<d.Time().Month()) == 0:
		return false
	case e.weekdays&(1<<d.Weekday()) != 0:
		return true
	case e.monthDays != 0 && (e.monthDays&(1<<d.Time().Day()) != 0 || e.monthDays&1 != 0 && (d+1).Time().Day() == 1):
		return true
	case e.workdays == 0 || !e.calendar.Works(d):
		return false
	case e.workdays == everyWorkday:
		return true
	}
	nth, last := e.calendar.place(d)
	return e.workdays&(1<<nth) != 0 || e.workdays&1 != 0 && last
}

// Latest returns the last due date on or before d, or 0.
func (e Every) Latest(d Date) Date {
	for limit := max(0, d-farthest); d > limit; d-- {
		if e.Due(d) {
			return d
		}
	}
	return 0
}

// Next returns the first due date on or after d, or Never.
func (e Every) Next(d Date) Date {
	for limit := d + farthest; d < limit; d++ {
		if e.Due(d) {
			return d
		}
	}
	return Never
}

// String returns the words that ParseEvery reads, joined by commas.
func (e Every) String() string {
	if e == Day {
		return "day"
	}
	var words []string
	if e.weekdays == Weekdays.weekdays {
		words, e.weekdays = append(words, "weekdays"), 0
	}
	for day := range time.Saturday + 1 {
		if e.weekdays&(1<<day) != 0 {
			words = append(words, strings.ToLower(day.String()[:3]))
		}
	}
	for n := 1; n <= 31; n++ {
		if e.monthDays&(1<<n) != 0 {
			words = append(words, strconv.Itoa(n))
		}
	}
	if e.monthDays&1 != 0 {
		words = append(words, "month_end")
	}
	return e.event + strings.Join(append(words, e.workdayWords()...), ", ") + e.cronWords()
}

func (e Every) workdayWords() (words []string) {
	if e.workdays == everyWorkday {
		return []string{e.calendar.Name}
	}
	for n := 1; n <= 31; n++ {
		if e.workdays&(1<<n) != 0 {
			words = append(words, fmt.Sprint(e.calendar.Name, ":", n))
		}
	}
	if e.workdays&1 != 0 {
		words = append(words, e.calendar.Name+":last")
	}
	return words
}
