package calendar

import (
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
}

// The frequencies that have a name of their own.
var (
	Day      = Every{weekdays: 0b1111111}
	Weekdays = Every{weekdays: 0b0111110}
	MonthEnd = Every{monthDays: 1}
	Arrival  = Every{event: "arrival"} // the dates that a file comes for
	Manual   = Every{event: "manual"}  // the dates that an operator asks for
)

// ParseEvery reads a frequency as the union of its words: day, weekdays, a
// day's name (mon or monday), a day of the month (1 to 31) or month_end; or
// arrival or manual alone. A month that lacks a stated day has no date for it.
func ParseEvery(words ...string) (Every, error) {
	var all Every
	for _, word := range words {
		one, ok := parseWord(word)
		switch {
		case !ok:
			return Every{}, fmt.Errorf("%q is not a frequency; write day, weekdays, month_end, "+
				"days such as [mon, thu] or [1, 15], arrival or manual", word)
		case one.event != "" && len(words) > 1:
			return Every{}, fmt.Errorf("%s cannot be combined with other frequencies", one.event)
		}
		all = Every{all.weekdays | one.weekdays, all.monthDays | one.monthDays, one.event}
	}
	if all.weekdays == Day.weekdays {
		return Day, nil
	}
	return all, nil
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
func (e Every) Regular() bool { return e.weekdays != 0 || e.monthDays != 0 }

// Due reports whether the calendar makes d a due date.
func (e Every) Due(d Date) bool {
	if e.weekdays&(1<<(d%7)) != 0 { // day 1 was a Monday
		return true
	}
	if e.monthDays == 0 {
		return false
	}
	return e.monthDays&(1<<d.Time().Day()) != 0 || e.monthDays&1 != 0 && (d+1).Time().Day() == 1
}

// Latest returns the last due date on or before d.
func (e Every) Latest(d Date) Date {
	for d > 0 && !e.Due(d) {
		d--
	}
	return d
}

// Next returns the first due date on or after d.
func (e Every) Next(d Date) Date {
	for d < math.MaxInt32 && !e.Due(d) {
		d++
	}
	return d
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
	return e.event + strings.Join(words, ", ")
}
