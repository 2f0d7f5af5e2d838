package project

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/schema"
)

var (
	ageKeys = keys{
		{name: "age", shape: aText, doc: "Such as 90 days, 13 months or 7 years, counted back from the business date."},
		{name: "by", shape: aText, doc: "full, upsert and compare: the column that dates a row."},
	}
	ageShape  = either(aText, ageKeys.shape())
	ageSyntax = regexp.MustCompile(`^([1-9]\d{0,4}) ?(day|month|year)s?$`)
)

// Age is how long a table's rows stay. The zero Age is for ever.
type Age struct {
	Days, Months int
	By           string // the column that dates a row, unless the mode does
}

// Horizon returns the earliest date that the load of a date keeps, or 0 if it keeps all.
func (a Age) Horizon(date calendar.Date) calendar.Date {
	if a.Days+a.Months == 0 {
		return 0
	}
	year, month, day := date.Time().Date()
	month -= time.Month(a.Months)
	return max(0, min(calendar.On(year, month, day), calendar.On(year, month+1, 0))-calendar.Date(a.Days))
}

func parseAge(text string) (Age, error) {
	m := ageSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return Age{}, fmt.Errorf("%q is not an age; write a number and days, months or years, as in 13 months", text)
	}
	n, _ := strconv.Atoi(m[1])
	return map[string]Age{"day": {Days: n}, "month": {Months: n}, "year": {Months: 12 * n}}[m[2]], nil
}

func (r *jobReader) age(f field, t *Table) (a Age) {
	age, by := f, field{}
	if f.is(yaml.MappingNode) {
		stated := r.object(f, ageKeys)
		if age, by = stated.get("age"), stated.get("by"); !age.stated() {
			r.fail(f, "keep: say how long, as in {age: 13 months, by: closed_on}")
		}
	}
	parsed(&r.reader, age, &a, parseAge)
	parsed(&r.reader, by, &a.By, parseColumnName)
	switch dated := t.Rule.Mode == apply.Append || t.Rule.Mode == apply.History; {
	case a == Age{}:
	case dated && by.stated():
		r.fail(by, "by: mode %s dates its rows itself; leave this out", t.Rule.Mode)
	case !dated && !by.stated():
		r.fail(f, "keep: the rows of mode %s have no date of their own; name their column, as in {age: %s, by: closed_on}", t.Rule.Mode, age.value.Value)
	case a.By != "" && len(t.Columns) > 0 && t.Select == "" && !t.Columns.Has(a.By):
		r.fail(by, "by: there is no column %q%s", a.By, schema.DidYouMean(a.By, t.Columns.Names()))
	}
	return a
}
