package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/ledger"
	"dayend/internal/quality"
	"dayend/internal/scorecard"
	"dayend/internal/whole"
)

// reportDays is the period of a page for which none is given.
const reportDays = 31

func qualityCommand() *cobra.Command {
	var period batch.Period
	cmd := &cobra.Command{
		Use:   "quality [JOB|TABLE...]",
		Short: "Show how checks and fixes went",
		Long: `Show pass rates by table, rule and date, for the last attempt at each date. With no date, it is each job's latest.
JOB may be a pattern.`,
		Example: `  dayend quality
  dayend quality stg.txn --date 2026-01-02 --rows
  dayend quality --date 2026-01-31 --days 31 --html reports/quality.html`,
		ValidArgsFunction: completeJobs,
	}
	flags := cmd.Flags()
	flags.Var(dateFlag{&period.From}, "date", "the business date")
	flags.Var(dateFlag{&period.Through}, "through", "the last of several dates")
	flags.IntVar(&period.Days, "days", 0, "this many days, ending with the date")
	listRows := flags.Bool("rows", false, "list each row that failed, was fixed or was dropped")
	page := flags.String("html", "", "write a report with trends to this `file`; by default of 31 days")
	asJSON := jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("html", "json")
	cmd.MarkFlagsMutuallyExclusive("html", "rows")
	cmd.MarkFlagsMutuallyExclusive("days", "through")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case period.Through != 0 && (period.From == 0 || period.Through < period.From):
			return errors.New("--through needs a --date on or before it")
		case flags.Changed("days") && (period.Days < 1 || period.Days > 36600):
			return fmt.Errorf("--days is from 1 to 36600, not %d", period.Days)
		case *page != "" && period.Through == 0:
			period.Days = cmp.Or(period.Days, reportDays)
		}
		period.Through = cmp.Or(period.Through, period.From)
		return nil
	}
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, args []string, home *batch.Home, p *progress) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		list := jsonList{w: out}
		var each func(ledger.Finding) error
		if *listRows && *asJSON {
			each = func(f ledger.Finding) error { return list.add(f) }
		} else if *listRows {
			each = func(f ledger.Finding) error { return printFinding(out, f) }
		}
		results, err := home.Quality(cmd.Context(), args, period, each)
		switch {
		case err != nil:
		case *page != "":
			var text bytes.Buffer
			if err = scorecard.WriteHTML(&text, results); err == nil {
				err = whole.WriteFile(*page, text.Bytes(), 0o640)
			}
		case *asJSON && *listRows:
			err = list.end()
		case *asJSON:
			for _, r := range results {
				err = cmp.Or(err, list.add(resultJSON{r, scorecard.Rate(r.Result)}))
			}
			err = cmp.Or(err, list.end())
		case len(results) == 0:
			p.Note("no check or fix has been applied")
		default:
			err = printResults(out, results)
		}
		return errors.Join(err, out.Flush())
	})
	return cmd
}

type resultJSON struct {
	ledger.Result
	PassRate float64 `json:"pass_rate"`
}

func printResults(w io.Writer, results []ledger.Result) error {
	rows := [][]string{{"date", "job", "rule", "action", "checked", "found", "passed"}}
	for _, r := range results {
		remark := cmp.Or(r.Fault, r.Measured)
		if r.Stopped() {
			remark = strings.TrimSuffix("stopped the load: "+remark, ": ")
		} else if !r.Loaded {
			remark = strings.TrimSuffix("not loaded: "+remark, ": ")
		}
		rows = append(rows, []string{r.Date.String(), r.Job, oneLine(r.Rule), string(r.Action),
			humanize.Comma(r.Checked), humanize.Comma(r.Failed), scorecard.Percent(r.Result), remark})
	}
	return printColumns(w, rows, func(column int) bool { return column >= 4 && column <= 6 })
}

func printFinding(w io.Writer, f ledger.Finding) error {
	where, what := f.Job+" "+f.Date.String(), string(f.Record)
	if f.File != "" {
		where = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	switch f.Action {
	case quality.Change:
		what = fmt.Sprintf("%s became %s in row %s", quoteOrNull(f.Old), quoteOrNull(f.New), oneLine(f.Key))
	case quality.Discard:
		what = "dropped a repeat of " + oneLine(f.Key)
	}
	_, err := fmt.Fprintf(w, "%s: %s: %s\n", oneLine(where), oneLine(f.Rule), what)
	return err
}

func quoteOrNull(value *string) string {
	if value == nil {
		return "NULL"
	}
	return strconv.Quote(*value)
}
