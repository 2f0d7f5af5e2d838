// Package scorecard turns the results of checks and fixes into pass rates and trends.
package scorecard

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/quality"
)

// Rate returns the share that passed, from 0 to 1.
func Rate(r quality.Result) float64 {
	if r.Checked == 0 {
		return 1
	}
	return float64(r.Checked-r.Failed) / float64(r.Checked)
}

// Percent spells Rate, rounded down, so that 100% means all.
func Percent(r quality.Result) string {
	if r.Failed == 0 {
		return "100%"
	}
	hundredths := 10000 * (r.Checked - r.Failed) / r.Checked
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}

// trend is one rule of one job over the period.
type trend struct {
	Job            string
	quality.Result // summed
	Dates          []ledger.Result
}

func (t trend) Last() ledger.Result { return t.Dates[len(t.Dates)-1] }

// bar is one date in a trend's chart, which is 100 wide and 100 high.
type bar struct {
	X, Width, Height float64
	Class, Title     string
}

type card struct {
	From, Through  calendar.Date
	Tables         []table
	Unloaded       []*unloaded
	Rules, Failing int
}

// unloaded is an attempt that did not commit, with the checks that stopped it, if any did.
type unloaded struct {
	ledger.Result
	Causes []ledger.Result
}

type table struct {
	Name   string
	Trends []*trend
}

func (c *card) noteUnloaded(r ledger.Result) {
	if n := len(c.Unloaded); n == 0 || c.Unloaded[n-1].Attempt != r.Attempt {
		c.Unloaded = append(c.Unloaded, &unloaded{Result: r})
	}
	if u := c.Unloaded[len(c.Unloaded)-1]; r.Stopped() {
		u.Causes = append(u.Causes, r)
	}
}

// Bars charts the share of failures or, for a check of whole dates, what was measured.
func (c card) Bars(t *trend) []bar {
	bars, most, width := make([]bar, len(t.Dates)), 0.0, 100/float64(c.Through-c.From+1)
	for i, r := range t.Dates {
		b := bar{X: width * float64(r.Date-c.From), Width: 0.8 * width, Height: 1 - Rate(r.Result), Class: "pass",
			Title: fmt.Sprintf("%s: %s of %s", r.Date, humanize.Comma(r.Failed), humanize.Comma(r.Checked))}
		if measured, err := strconv.ParseFloat(strings.TrimPrefix(r.Measured, "-"), 64); err == nil {
			b.Height, b.Title = measured, fmt.Sprintf("%s: %s", r.Date, cmp.Or(r.Fault, r.Measured))
		}
		if r.Failed > 0 {
			b.Class = string(r.Action)
		}
		bars[i], most = b, max(most, b.Height)
	}
	for i := range bars {
		bars[i].Height = 8 + 92*bars[i].Height/cmp.Or(most, 1)
	}
	return bars
}

//go:embed page.html
var pageText string

// WriteHTML writes a page that needs no other file. The results are in order of date and job.
func WriteHTML(w io.Writer, results []ledger.Result) error {
	var c card
	byTable, trends := map[string][]*trend{}, map[[3]string]*trend{}
	for _, r := range results {
		key := [3]string{r.Job, r.Rule, string(r.Action)}
		t := trends[key]
		if t == nil {
			t = &trend{Job: r.Job, Result: quality.Result{Rule: r.Rule, Action: r.Action}}
			trends[key], byTable[r.Table] = t, append(byTable[r.Table], t)
		}
		if t.Failed == 0 && r.Failed > 0 {
			c.Failing++
		}
		t.Checked, t.Failed, t.Dates = t.Checked+r.Checked, t.Failed+r.Failed, append(t.Dates, r)
		if c.From, c.Through = cmp.Or(c.From, r.Date), r.Date; !r.Loaded {
			c.noteUnloaded(r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byTable)) {
		c.Tables = append(c.Tables, table{name, byTable[name]})
	}
	c.Rules = len(trends)
	page, err := template.New("").Funcs(template.FuncMap{"percent": Percent, "comma": humanize.Comma}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, c)
}
