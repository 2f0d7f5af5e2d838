package calendar

import "errors"

// Calendar says which days are working days.
type Calendar struct {
	Name  string
	week  Every
	days  map[Date]bool // those that differ from the week
	years map[int]bool  // in which it lists any
}

// New returns a calendar whose working days are those of the week, less the
// holidays, and the extra days. With a zero week it is a plain list of dates.
func New(name string, week Every, holidays, extra []Date) (*Calendar, error) {
	if _, taken := parseWord(name); taken {
		return nil, errors.New("that word is a frequency already; choose another name")
	}
	c := &Calendar{name, week, map[Date]bool{}, map[int]bool{}}
	for _, d := range holidays {
		c.days[d], c.years[d.Time().Year()] = false, true
	}
	for _, d := range extra {
		if works, listed := c.days[d]; listed && !works {
			return nil, errors.New(d.String() + " is both a holiday and a working day")
		}
		c.days[d], c.years[d.Time().Year()] = true, true
	}
	return c, nil
}

// Works reports whether d is a working day.
func (c *Calendar) Works(d Date) bool {
	if works, listed := c.days[d]; listed {
		return works
	}
	return c.week.Due(d)
}

// Covers reports whether the calendar has been kept up for d's year.
func (c *Calendar) Covers(d Date) bool { return len(c.years) == 0 || c.years[d.Time().Year()] }

// place returns which of its month's working days d is.
func (c *Calendar) place(d Date) (nth int, last bool) {
	start := d.MonthStart()
	for day := start; day.MonthStart() == start; day++ {
		if works := c.Works(day); works && day > d {
			return nth, false
		} else if works {
			nth++
		}
	}
	return nth, true
}
