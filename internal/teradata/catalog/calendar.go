package catalog

import (
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
)

// days gives each date from 1900 to 2100 as d. Day 1 was a Monday, so w counts from 0 on Sunday.
const days = `(SELECT d, n, n % 7 AS w, EXTRACT(YEAR FROM d) AS y, EXTRACT(MONTH FROM d) AS m, EXTRACT(DAY FROM d) AS dm, EXTRACT(DOY FROM d) AS dy
FROM (SELECT DATE '1899-12-31' + CAST(n AS integer) AS d, n FROM generate_series(1, 73414) AS numbers(n)) AS dates) AS days`

// calendarColumns follow calendar_date. A week starts on Sunday, and the days before the first Sunday are week 0.
var calendarColumns = [][2]string{
	{"day_of_week", "w + 1"},
	{"day_of_month", "dm"},
	{"day_of_year", "dy"},
	{"day_of_calendar", "n"},
	{"weekday_of_month", "(dm + 6) / 7"},
	{"week_of_month", "(dm - w + 6) / 7"},
	{"week_of_year", "(dy - w + 6) / 7"},
	{"week_of_calendar", "n / 7"},
	{"month_of_quarter", "(m - 1) % 3 + 1"},
	{"month_of_year", "m"},
	{"month_of_calendar", "(y - 1900) * 12 + m"},
	{"quarter_of_year", "(m + 2) / 3"},
	{"quarter_of_calendar", "(y - 1900) * 4 + (m + 2) / 3"},
	{"year_of_calendar", "y"},
}

// calendarTable returns a table of sys_calendar, or nil.
func calendarTable(name schema.Table) *Table {
	date := scalar.Type{Kind: scalar.Date}
	switch name.Name {
	case "caldates":
		return &Table{Name: name, Kind: System, Relation: "(SELECT d AS cdate FROM " + days + ")",
			Columns: []Column{{Name: "cdate", Stored: "cdate", Type: date, NotNull: true}}}
	case "calendar", "calendar_td1310":
		t := &Table{Name: name, Kind: System, Columns: []Column{{Name: "calendar_date", Stored: "calendar_date", Type: date, NotNull: true}}}
		items := []string{"d AS calendar_date"}
		for _, c := range calendarColumns {
			t.Columns = append(t.Columns, Column{Name: c[0], Stored: c[0], Type: integer, NotNull: true})
			items = append(items, "CAST(floor("+c[1]+") AS integer) AS "+c[0])
		}
		t.Relation = "(SELECT " + strings.Join(items, ", ") + " FROM " + days + ")"
		return t
	}
	return nil
}
