// Package calendar holds business dates and the frequencies that jobs run at.
package calendar

import (
	"fmt"
	"time"
)

// Date is a business date. It has no time zone. Dates order and subtract as
// numbers of days, and the zero Date is "no date", before every real one.
type Date int32

const (
	epoch      Date = 719163 // 1970-01-01, counting 0001-01-01 as day 1
	secondsDay      = 24 * 60 * 60
)

// On returns the date with the given parts, normalised as time.Date does.
func On(year int, month time.Month, day int) Date {
	return epoch + Date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsDay)
}

// Of returns the date that t's own clock shows.
func Of(t time.Time) Date { return On(t.Date()) }

// Parse reads YYYY-MM-DD or YYYYMMDD.
func Parse(text string) (Date, error) {
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() > 0 {
			return Of(t), nil
		}
	}
	return 0, fmt.Errorf("%q is not a date; write YYYY-MM-DD or YYYYMMDD", text)
}

// Time returns the start of d in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d-epoch)*secondsDay, 0).UTC() }

// Weekday returns d's day of the week.
func (d Date) Weekday() time.Weekday { return time.Weekday(d % 7) } // day 1 was a Monday

// MonthStart returns the first day of d's month.
func (d Date) MonthStart() Date { return d - Date(d.Time().Day()-1) }

// String returns YYYY-MM-DD, or "" for the zero Date.
func (d Date) String() string {
	if d == 0 {
		return ""
	}
	return d.Time().Format(time.DateOnly)
}

// Compact returns YYYYMMDD.
func (d Date) Compact() string { return d.Time().Format("20060102") }

// MarshalText implements encoding.TextMarshaler.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. Empty text is the zero Date.
func (d *Date) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*d = 0
		return nil
	}
	*d, err = Parse(string(text))
	return err
}
