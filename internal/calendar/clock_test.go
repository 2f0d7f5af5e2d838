package calendar_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dayend/internal/calendar"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dueDays lists the due dates in some months of 2026, as month/day.
func dueDays(e calendar.Every, from, through time.Month) string {
	var days []string
	for d := e.Next(calendar.On(2026, from, 1)); d < calendar.On(2026, through+1, 1); d = e.Next(d + 1) {
		days = append(days, d.Time().Format("1/2"))
	}
	return strings.Join(days, " ")
}

func TestMomentsAcrossDaylightSaving(t *testing.T) {
	zone := must(time.LoadLocation("America/New_York"))
	for _, c := range []struct{ moment, date, want string }{
		{"02:00", "2026-03-08", "03-08 03:00 EDT"},
		{"02:30+1", "2026-03-07", "03-08 03:00 EDT"},
		{"03:30", "2026-03-08", "03-08 03:30 EDT"},
		{"01:30", "2026-11-01", "11-01 01:30 EDT"},
		{"02:00", "2026-11-01", "11-01 02:00 EST"},
		{"24:00", "2026-06-01", "06-02 00:00 EDT"},
	} {
		m, date := must(calendar.ParseMoment(c.moment)), must(calendar.Parse(c.date))
		at := m.On(date, zone)
		if got := at.Format("01-02 15:04 MST"); got != c.want {
			t.Errorf("%s on %s is %s, want %s", c.moment, c.date, got, c.want)
		}
		for minutes := -120; minutes <= 120; minutes += 10 { // it comes once, and stays come
			if latest := m.Latest(at.Add(time.Duration(minutes) * time.Minute)); (latest == date) != (minutes >= 0) {
				t.Errorf("%d minutes after %s, the latest date is %s", minutes, c.want, latest)
			}
		}
	}
}

func TestWindows(t *testing.T) {
	for _, c := range []struct {
		window    string
		hour      int
		wantOpens string
	}{{"22:00-06:00", 23, "2 23"}, {"22:00-06:00", 5, "2 05"}, {"22:00-06:00", 6, "2 22"}, {"08:00-18:00", 18, "3 08"}, {"00:00-24:00", 0, "2 00"}} {
		if got := must(calendar.ParseWindow(c.window)).Opens(time.Date(2026, 1, 2, c.hour, 0, 0, 0, time.UTC)).Format("2 15"); got != c.wantOpens {
			t.Errorf("at %d, %s opens on %s, want %s", c.hour, c.window, got, c.wantOpens)
		}
	}
}

func TestWorkingDays(t *testing.T) {
	var holidays []calendar.Date
	for day := 1; day <= 7; day++ {
		holidays = append(holidays, calendar.On(2026, 10, day))
	}
	calendars := map[string]*calendar.Calendar{
		"cn":   must(calendar.New("cn", calendar.Weekdays, holidays, []calendar.Date{calendar.On(2026, 10, 10)})),
		"list": must(calendar.New("list", calendar.Every{}, nil, holidays[:2])),
	}
	for words, want := range map[string]string{
		"cn:1": "10/8 11/2", "cn:3": "10/10 11/4", "cn:last": "10/30 11/30", "15 cn:1": "10/8 10/15 11/2 11/15", "list": "10/1 10/2",
	} {
		e := must(calendar.ParseEvery(calendars, strings.Fields(words)...))
		if got := dueDays(e, 10, 11); got != want || e.String() != strings.ReplaceAll(words, " ", ", ") {
			t.Errorf("%s is due on %s, want %s", e, got, want)
		}
	}
}

func TestCron(t *testing.T) {
	for text, want := range map[string]string{
		"30 2 * feb sat":    "2h30m0s +0: 2/7 2/14 2/21 2/28",
		"0 2 1 * * +1":      "2h0m0s +1: 1/31 2/28",
		"0 2 L,15 * *":      "2h0m0s +0: 1/15 1/31 2/15 2/28",
		"5 0 * * 7 +1":      "5m0s +1: 1/3 1/10 1/17 1/24 1/31 2/7 2/14 2/21 2/28",
		"0 0 1-20/10 2 mon": "0s +0: 2/1 2/2 2/9 2/11 2/16 2/23",
		"*/5 * * * *":       "once for a business date",
		"0 2 30 2 *":        "never fires",
		"0 25 * * *":        "from 0 to 23",
	} {
		e, m, err := calendar.ParseCron(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %+d: %s", m.Clock, m.Days, dueDays(e, 1, 2))
		}
		if err == nil && got != want || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
