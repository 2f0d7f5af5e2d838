package calendar

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	monthNames = strings.Fields("- jan feb mar apr may jun jul aug sep oct nov dec")
	dayNames   = strings.Fields("sun mon tue wed thu fri sat")
)

// ParseCron reads crontab's five fields, with L for a month's last day. A sixth,
// such as +1, says how many days after the business date it fires.
func ParseCron(text string) (Every, *Moment, error) {
	fields := strings.Fields(strings.ToLower(text))
	lag := 0
	if len(fields) == 6 && strings.ContainsAny(fields[5][:1], "+-") {
		if n, err := strconv.Atoi(fields[5]); err == nil && n > -1000 && n < 1000 {
			lag, fields = n, fields[:5]
		}
	}
	if len(fields) != 5 {
		return Every{}, nil, fmt.Errorf(`%q is not minute, hour, day, month and weekday, as in "30 2 * * mon-fri"`, text)
	}
	var sets [5]uint64
	for i, f := range []struct {
		least, most int
		names       []string
	}{{0, 59, nil}, {0, 23, nil}, {1, 31, []string{"l"}}, {1, 12, monthNames}, {0, 7, dayNames}} {
		var ok bool
		if sets[i], ok = cronField(fields[i], f.least, f.most, f.names); !ok {
			return Every{}, nil, fmt.Errorf("%q is not a list of numbers and ranges from %d to %d", fields[i], f.least, f.most)
		}
	}
	if bits.OnesCount64(sets[0]) != 1 || bits.OnesCount64(sets[1]) != 1 {
		return Every{}, nil, errors.New("a job runs once for a business date, so give one minute and one hour; for several batches a day, define several jobs")
	}
	e := Every{monthDays: uint32(sets[2]), months: uint16(sets[3]), weekdays: uint8(sets[4]|sets[4]>>7) & Day.weekdays, lag: Date(lag)}
	if fields[2] == "*" {
		e.monthDays = 0
	} else if fields[4] == "*" {
		e.weekdays = 0
	}
	if fields[3] == "*" {
		e.months = 0
	}
	if e.months == 0 && e.monthDays == 0 { // so that it equals the same days in other words
		n := (lag%7 + 7) % 7
		e = Every{weekdays: (e.weekdays>>n | e.weekdays<<(7-n)) & Day.weekdays}
	}
	if e.Next(On(2000, 1, 1)) == Never {
		return Every{}, nil, fmt.Errorf("%q never fires", text)
	}
	return e, &Moment{Date(lag), time.Duration(bits.TrailingZeros64(sets[1])*60+bits.TrailingZeros64(sets[0])) * time.Minute}, nil
}

func cronField(text string, least, most int, names []string) (set uint64, ok bool) {
	ok = true
	number := func(word string) int {
		if n := slices.Index(names, word); n >= 0 {
			return n
		}
		n, err := strconv.Atoi(word)
		ok = ok && err == nil && n >= least && n <= most
		return n
	}
	for item := range strings.SplitSeq(text, ",") {
		span, by, stepped := strings.Cut(item, "/")
		from, through, step := least, most, 1
		if stepped {
			step = number(by)
		}
		if first, last, isRange := strings.Cut(span, "-"); isRange {
			from, through = number(first), number(last)
		} else if span != "*" {
			from, through = number(span), number(span)
		}
		if !ok || step == 0 || from > through {
			return 0, false
		}
		for n := from; n <= through; n += step {
			set |= 1 << n
		}
	}
	return set, true
}

func (e Every) cronWords() (text string) {
	for month, name := range monthNames {
		if e.months&(1<<month) != 0 {
			text += " " + name
		}
	}
	if text != "" {
		text = " of" + text
	}
	if e.lag != 0 {
		text += fmt.Sprintf(", %+d days", -e.lag)
	}
	return text
}
