package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Moment is a time on the clock, some days after a business date.
type Moment struct {
	Days  Date
	Clock time.Duration // since midnight, as the clock shows it
}

var momentSyntax = regexp.MustCompile(`^(\d?\d):([0-5]\d)(?::([0-5]\d))? *([+-]\d{1,3})?$`)

// ParseMoment reads 18:30, or 02:00+1 for the day after the business date.
func ParseMoment(text string) (*Moment, error) {
	var n [5]int
	match := momentSyntax.FindStringSubmatch(strings.TrimSpace(text))
	for i := range match {
		n[i], _ = strconv.Atoi(match[i])
	}
	m := &Moment{Date(n[4]), time.Duration(n[1]*3600+n[2]*60+n[3]) * time.Second}
	if match == nil || m.Clock > 24*time.Hour {
		return nil, fmt.Errorf("%q is not a time; write 18:30, or 02:00+1 for the day after the business date", text)
	}
	return m, nil
}

// On returns when the clock first reaches the moment for a business date. A
// time that daylight saving leaves out comes as the clock jumps over it.
func (m Moment) On(d Date, zone *time.Location) time.Time {
	wall := (d + m.Days).Time().Add(m.Clock)
	for t := wall.Add(-24 * time.Hour).In(zone); ; {
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		at := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if at.Before(start) {
			return start
		}
		if end.IsZero() || at.Before(end) {
			return at
		}
		t = end
	}
}

// Latest returns the last business date whose moment has come.
func (m Moment) Latest(now time.Time) Date {
	d := Of(now) - m.Days
	for m.On(d, now.Location()).After(now) {
		d--
	}
	return d
}

// Window is the hours in which a job may start. It may wrap midnight.
type Window struct{ from, until Moment }

// ParseWindow reads 22:00-06:00, whose end is not part of it.
func ParseWindow(text string) (*Window, error) {
	first, second, _ := strings.Cut(text, "-")
	from, errFrom := ParseMoment(first)
	until, errUntil := ParseMoment(second)
	if errFrom != nil || errUntil != nil || from.Days != 0 || until.Days != 0 || *from == *until {
		return nil, fmt.Errorf("%q is not a span of hours, such as 22:00-06:00", text)
	}
	if until.Clock < from.Clock {
		until.Days = 1
	}
	return &Window{*from, *until}, nil
}

// Opens returns now if the window is open, and otherwise when it next will be.
func (w Window) Opens(now time.Time) time.Time {
	day := w.from.Latest(now)
	if now.Before(w.until.On(day, now.Location())) {
		return now
	}
	return w.from.On(day+1, now.Location())
}
