package automation

import (
	"fmt"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/importer"
)

// A timer starts a job for some business dates.
type timer struct {
	at     string
	offset int
	dates  days
}

// moment reads a time of day, and the days that it is after the business date.
func moment(row importer.Row, hour, minute string) (text string, offset int) {
	text = fmt.Sprintf("%02d:%02d", row.Number(hour, 0, 23, 0), row.Number(minute, 0, 59, 0))
	if offset = row.Number("OffsetDay", -366, 366, 0); offset != 0 {
		text += fmt.Sprintf("%+d", offset)
	}
	return text, offset
}

// ticks reads Timing, a Y or an N for each of count days.
func ticks(row importer.Row, count int) func(day int) bool {
	timing := strings.ToUpper(row.Text("Timing"))
	if len(timing) > count || strings.Trim(timing, "YN") != "" {
		row.Refuse("Timing", fmt.Sprintf("%d of Y and N", count))
	}
	return func(day int) bool { return day < len(timing) && timing[day] == 'Y' }
}

func (c *conversion) readTimers() {
	type firing = func(calendar.Date) bool
	weekly, monthly := map[*job]firing{}, map[*job]firing{}
	c.each(importer.Layout{Table: "ETL_TimeTrigger_Weekly", Keys: "Timing"}, func(j *job, row importer.Row) {
		ticked := ticks(row, 7)
		weekly[j] = func(d calendar.Date) bool { return ticked(int(d.Weekday())) }
	})
	c.each(importer.Layout{Table: "ETL_TimeTrigger_Monthly", Keys: "Timing", Columns: "EndOfMonth"}, func(j *job, row importer.Row) {
		ticked, atEnd := ticks(row, 31), row.Flag("EndOfMonth", false)
		monthly[j] = func(d calendar.Date) bool { return ticked(d.Time().Day()-1) || atEnd && calendar.MonthEnd.Due(d) }
	})
	listed := c.readDates(importer.Layout{Table: "ETL_TimeTrigger_Calendar", Ignored: "Seq"}, "YearNum", "MonthNum", "DayNum")

	c.each(importer.Layout{Table: "ETL_TimeTrigger", Keys: "StartHour", Columns: "StartMin OffsetDay TriggerType", Ignored: "LastRunDate LastRunTime"},
		func(j *job, row importer.Row) {
			if !j.timed {
				return
			}
			if j.timer != nil {
				c.Notes.Add(importer.Repeated, row.Place(), "the timer of %s", j.Name)
				return
			}
			kind := j.jobType
			if !slices.Contains([]string{"D", "W", "M"}, kind) {
				kind = strings.ToUpper(row.Text("TriggerType"))
			}
			at, offset := moment(row, "StartHour", "StartMin")
			j.timer = &timer{at: at, offset: offset}
			switch fires := map[string]firing{"W": weekly[j], "M": monthly[j]}[kind]; {
			case fires != nil:
				j.timer.dates = c.period.where(func(d calendar.Date) bool { return fires(d + calendar.Date(offset)) })
			case listed[j] != nil:
				for _, d := range listed[j] {
					c.period.add(&j.timer.dates, d-calendar.Date(offset))
				}
			case kind != "W" && kind != "M":
				j.timer.dates = c.period.all
			default:
				j.timer = nil
				c.Notes.Add(timerDropped, j.Name, "its type is %s, and that table lists no days for it", kind)
			}
		})
}

func (c *conversion) readWindows() {
	c.each(importer.Layout{Table: "ETL_Job_TimeWindow", Keys: "BeginHour EndHour", Columns: "Allow"}, func(j *job, row importer.Row) {
		from, until := row.Number("BeginHour", 0, 23, 0), (min(row.Number("EndHour", 0, 24, 23), 23)+1)%24
		allow := row.Flag("Allow", true)
		if !allow {
			from, until = until, from
		}
		switch {
		case j.Window != "":
			c.Notes.Add(importer.Repeated, row.Place(), "the window of %s", j.Name)
		case from != until:
			j.Window = fmt.Sprintf("%02d:00-%02d:00", from, until)
		case !allow:
			j.Disabled = true
			c.Notes.Add(neverStarts, j.Name, "its window allows no hour, so it is disabled")
		}
	})
}
