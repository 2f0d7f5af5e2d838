package automation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/importer"
)

// days is a set of the dates in a period. Frequencies, data calendars, timers
// and streams all narrow or widen when a job runs. As sets they combine freely,
// and the result is put into words once, at the end.
type days [(periodYears*366 + 63) / 64]uint64

const periodYears = 10

func (d days) and(other days) days {
	for i := range d {
		d[i] &= other[i]
	}
	return d
}

func (d days) or(other days) days {
	for i := range d {
		d[i] |= other[i]
	}
	return d
}

func (d days) none() bool { return d == days{} }

// A period is the whole years around a site's date.
type period struct {
	first, last calendar.Date
	all         days
	words       []word // Monday to Sunday, the days of the month, and its end
	worded      map[days]importer.List
	calendars   importer.Names
}

// A word is one of those that every takes.
type word struct {
	text any // a name, or a day of the month
	code int // in a Frequency
	days days
}

const (
	monthEndCode = -1
	mondayCode   = 41
)

func newPeriod(around calendar.Date) period {
	year := around.Time().Year() - 2
	p := period{first: calendar.On(year, 1, 1), last: calendar.On(year+periodYears, 1, 0), worded: map[days]importer.List{}, calendars: importer.Names{}}
	p.all = p.where(calendar.Day.Due)
	for n, name := range strings.Fields("mon tue wed thu fri sat sun") {
		p.words = append(p.words, word{name, mondayCode + n, p.where(func(d calendar.Date) bool { return d.Weekday() == time.Weekday((n+1)%7) })})
	}
	for n := 1; n <= 31; n++ {
		p.words = append(p.words, word{n, n, p.where(func(d calendar.Date) bool { return d.Time().Day() == n })})
	}
	p.words = append(p.words, word{"month_end", monthEndCode, p.where(calendar.MonthEnd.Due)})
	p.worded[days{}], p.worded[p.all] = importer.List{"manual"}, importer.List{"day"}
	p.worded[p.where(calendar.Weekdays.Due)] = importer.List{"weekdays"}
	return p
}

func (p *period) where(wanted func(calendar.Date) bool) (set days) {
	for d := p.first; d <= p.last; d++ {
		if wanted(d) {
			p.add(&set, d)
		}
	}
	return set
}

func (p *period) add(set *days, d calendar.Date) {
	if d >= p.first && d <= p.last {
		set[(d-p.first)/64] |= 1 << ((d - p.first) % 64)
	}
}

func (p *period) has(set *days, d calendar.Date) bool {
	return d >= p.first && d <= p.last && set[(d-p.first)/64]&(1<<((d-p.first)%64)) != 0
}

// seek returns the set's nearest date from d on, going by step, or 0.
func (p *period) seek(set *days, d, step calendar.Date) calendar.Date {
	if step > 0 {
		d = max(d, p.first)
	}
	for ; d >= p.first && d <= p.last; d += step {
		if p.has(set, d) {
			return d
		}
	}
	return 0
}

// coded returns the days that one number of a Frequency stands for.
func (p *period) coded(code int) (days, bool) {
	if i := slices.IndexFunc(p.words, func(w word) bool { return w.code == code }); i >= 0 {
		return p.words[i].days, true
	}
	return p.all, code == 0
}

func (c *conversion) frequency(row importer.Row) (set days) {
	codes := strings.Fields(strings.ReplaceAll(row.Text("Frequency"), ",", " "))
	for _, text := range codes {
		code, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		more, ok := c.period.coded(code)
		if set = set.or(more); err != nil || !ok {
			row.Refuse("Frequency", "a list of 0, -1, 1 to 31 and 41 to 47")
		}
	}
	if len(codes) == 0 {
		return c.period.all
	}
	return set
}

func (c *conversion) readCalendars() {
	listed := c.readDates(importer.Layout{Table: "DataCalendar", Ignored: "SeqNum CheckFlag"}, "CalendarYear", "CalendarMonth", "CalendarDay")
	c.tables.Read(importer.Layout{Table: "DataCalendarYear", Ignored: jobKeys + "CalendarYear"})
	for _, j := range c.jobs {
		if j.byCalendar {
			var set days
			for _, d := range listed[j] {
				c.period.add(&set, d)
			}
			j.allowed = j.allowed.and(set)
		}
	}
}

// readDates reads a table that lists dates for jobs in three columns.
func (c *conversion) readDates(layout importer.Layout, year, month, day string) map[*job][]calendar.Date {
	listed := map[*job][]calendar.Date{}
	layout.Keys = year + " " + month + " " + day
	c.each(layout, func(j *job, row importer.Row) {
		n := row.Number(day, 1, 31, 0)
		if d := calendar.On(row.Number(year, 1, 9999, 1), time.Month(row.Number(month, 1, 12, 1)), n); d.Time().Day() == n {
			listed[j] = append(listed[j], d)
		}
	})
	return listed
}

var unfitForCalendar = regexp.MustCompile(`[^a-z0-9_-]`)

// every puts a job's dates into words. Where there are none for them, it makes a
// calendar, which all jobs with those dates share.
func (c *conversion) every(j *job) importer.List {
	p := &c.period
	if words, ok := p.worded[j.due]; ok {
		return words
	}
	var words importer.List
	var said days
	for _, w := range slices.Backward(p.words) { // so that month_end makes 31 needless
		if w.days.and(j.due) == w.days && said.or(w.days) != said {
			words, said = slices.Insert(words, 0, w.text), said.or(w.days)
		}
	}
	if said != j.due {
		name := p.calendars.Take("dates_" + unfitForCalendar.ReplaceAllString(j.Name, "_"))
		c.set("calendars", name, map[string]any{"week": "none", "workdays": p.spans(&j.due)})
		c.Notes.Add(calendarEnds, name, "%s", p.seek(&j.due, p.last, -1))
		words = importer.List{name}
	}
	p.worded[j.due] = words
	return words
}

// spans writes a set as dates and FIRST..LAST, each within a month.
func (p *period) spans(set *days) (spans importer.List) {
	for from := p.seek(set, p.first, 1); from != 0; {
		through := from
		for p.has(set, through+1) && !calendar.MonthEnd.Due(through) {
			through++
		}
		span := from.String()
		if through > from {
			span += ".." + through.String()
		}
		spans, from = append(spans, span), p.seek(set, through+1, 1)
	}
	return spans
}
