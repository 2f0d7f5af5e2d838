package calendar

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02": "2026-01-02", "20240229": "2024-02-29", "0001-01-01": "0001-01-01", "1969-12-31": "1969-12-31", "99991231": "9999-12-31",
		"": "", "20260229": "", "2026-1-2": "", "02/01/2026": "", "0000-01-01": "", "2026-01-02T00": "",
	} {
		if got, err := Parse(text); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("Parse(%q) = %v, %v", text, got, err)
		}
	}
}

func TestDate(t *testing.T) {
	d := Of(time.Date(2024, 3, 1, 0, 30, 0, 0, time.FixedZone("", 8*3600))) // still February in UTC
	if d.Compact() != "20240301" || (d-1).String() != "2024-02-29" || (d-1).MonthStart() != On(2024, 2, 1) {
		t.Errorf("got %v after %v, in the month from %v", d, d-1, (d - 1).MonthStart())
	}
	var back [2]Date
	data, _ := json.Marshal([]Date{d, 0})
	if err := json.Unmarshal(data, &back); err != nil || string(data) != `["2024-03-01",""]` || back != [2]Date{d, 0} {
		t.Errorf("%s came back as %v, %v", data, back, err)
	}
}

func TestEvery(t *testing.T) {
	for words, due := range map[string]func(time.Time) bool{
		"day":       func(time.Time) bool { return true },
		"Weekdays":  func(t time.Time) bool { return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday },
		"month end": func(t time.Time) bool { return t.AddDate(0, 0, 1).Month() != t.Month() },
		"31":        func(t time.Time) bool { return t.Day() == 31 },
		"sunday,15": func(t time.Time) bool { return t.Weekday() == time.Sunday || t.Day() == 15 },
	} {
		e, err := ParseEvery(nil, strings.Split(words, ",")...)
		if again, _ := ParseEvery(nil, strings.Split(e.String(), ", ")...); err != nil || !e.Regular() || again != e {
			t.Fatalf("%s is read as %v, %v, and that as %v", words, e, err, again)
		}
		var previous Date
		for d := On(2023, 12, 1); d < On(2025, 4, 1); d++ {
			if e.Due(d) != due(d.Time()) {
				t.Fatalf("%s: Due(%v) = %v", words, d, e.Due(d))
			}
			if !e.Due(d) {
				continue
			}
			if e.Latest(d) != d || previous != 0 && (e.Latest(d-1) != previous || e.Next(previous+1) != d) {
				t.Fatalf("%s: Latest and Next do not step between %v and %v", words, previous, d)
			}
			previous = d
		}
	}
}

func TestParseEvery(t *testing.T) {
	for words, want := range map[string]Every{
		"mon tue wed thu fri": Weekdays, "weekdays sat sun 1": Day, "arrival": Arrival, "manual": Manual,
		"0": {}, "32": {}, "hourly": {}, "arrival mon": {},
	} {
		if got, err := ParseEvery(nil, strings.Fields(words)...); got != want || (err != nil) != (want == Every{}) {
			t.Errorf("ParseEvery(nil, %s) = %v, %v", words, got, err)
		}
	}
	if Arrival.Regular() || Manual.Due(On(2026, 1, 1)) {
		t.Error("the calendar decides an irregular frequency")
	}
}
