package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/schedule"
)

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// jsonList prints an array as its items come, each on a line.
type jsonList struct {
	w     *bufio.Writer
	begun bool
}

func (l *jsonList) add(item any) error {
	l.w.WriteString(map[bool]string{false: "[", true: ","}[l.begun])
	l.begun = true
	encoder := json.NewEncoder(l.w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(item)
}

func (l *jsonList) end() error {
	_, err := l.w.WriteString(map[bool]string{false: "[]\n", true: "]\n"}[l.begun])
	return err
}

// printColumns writes rows in columns, as wide as a terminal shows them. Those for which right is true align right.
func printColumns(w io.Writer, rows [][]string, right func(column int) bool) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = runewidth.FillRight(cell, widths[i]); right != nil && right(i) {
				cells[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// listing makes a command print the runs that its request gives.
func listing(cmd *cobra.Command, req *batch.Request) {
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, p, err := ask(cmd, *req)
		if err != nil {
			return err
		}
		if req.Action == batch.ActTrigger && !reply.Serving {
			p.Note("serve is not running, so this waits for it, or for: dayend run")
		}
		return showStatuses(cmd.OutOrStdout(), reply.Statuses, *asJSON)
	}
}

func showStatuses(w io.Writer, statuses []batch.Status, asJSON bool) error {
	if asJSON {
		return printJSON(w, append([]batch.Status{}, statuses...))
	}
	return printStatuses(w, statuses)
}

func printStatuses(w io.Writer, statuses []batch.Status) error {
	rows := make([][]string, len(statuses))
	for i, s := range statuses {
		detail, _, _ := strings.Cut(s.Detail, "\n")
		rows[i] = []string{string(s.State), s.Date.String(), s.Job, detail}
	}
	return printColumns(w, rows, nil)
}

// mostWaiting is how many waiting runs a summary lists, roots first.
const mostWaiting = 20

// conclude prints how a request ended, and returns its exit status.
func conclude(w io.Writer, summary batch.Summary, p *progress, asJSON bool) (err error) {
	p.stop()
	if asJSON {
		summary.Open = append([]batch.Status{}, summary.Open...)
		err = printJSON(w, summary)
	} else {
		err = printSummary(w, summary, time.Since(p.began))
	}
	switch {
	case err != nil:
		return err
	case summary.Count(schedule.Failed)+summary.Count(schedule.Running) > 0:
		return exitError(exitFailed)
	case len(summary.Open) > 0:
		return exitError(exitWaiting)
	}
	return nil
}

func printSummary(w io.Writer, summary batch.Summary, took time.Duration) error {
	var faults, roots, others []batch.Status
	for _, s := range summary.Open {
		switch {
		case s.State != schedule.Waiting:
			faults = append(faults, s)
		case !s.Blocked:
			roots = append(roots, s)
		default:
			others = append(others, s)
		}
	}
	waiting := slices.Concat(roots, others)
	if err := printStatuses(w, append(faults, waiting[:min(len(waiting), mostWaiting)]...)); err != nil {
		return err
	}
	if more := len(waiting) - mostWaiting; more > 0 {
		fmt.Fprintf(w, "and %d more that wait. See: dayend status\n", more)
	}
	counts := []string{fmt.Sprintf("%d done", summary.Done)}
	for _, count := range []struct {
		n    int
		what string
	}{
		{summary.Count(schedule.Failed), "failed"}, {summary.Count(schedule.Running), "in doubt"}, {len(waiting), "waiting"},
		{summary.Count(schedule.Stale), "stale"}, {summary.Skipped, "skipped"}, {summary.Before, "settled before"},
	} {
		if count.n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count.n, count.what))
		}
	}
	_, err := fmt.Fprintf(w, "%s, in %s\n", strings.Join(counts, ", "), duration(took))
	return err
}
