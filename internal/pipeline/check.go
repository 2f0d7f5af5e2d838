package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"dayend/internal/apply"
	"dayend/internal/ledger"
	"dayend/internal/quality"
)

// errUnplaced ends a load whose rows fail a check where their files and lines
// are not known. It is made again, more slowly, with their places.
var errUnplaced = errors.New("rows fail a check")

// needsPlaces reports whether to stage the rows with their places. A file that
// can stream into its table does so, in the hope that it is as clean as the last.
func (r *run) needsPlaces(ctx context.Context) (bool, error) {
	rules, mode := r.Table.Rules, r.Table.Rule.Mode
	switch {
	case r.placed || len(r.Files) == 0 || r.Table.Extract != nil: // whose file is its archive
		return r.placed || rules.Drops(), nil
	case rules.Dedupe != nil || len(rules.Fixes) > 0:
		return true, nil
	case !slices.ContainsFunc(rules.Checks, quality.Check.OfRows):
		return false, nil
	case mode != apply.Full && mode != apply.Append:
		return true, nil
	}
	return ledger.RowsFailed(ctx, r.session, r.entry)
}

// reject removes from the staged table the rows that fail a check with that action.
func (r *run) reject(ctx context.Context, rows quality.Rows, staged string) error {
	found, err := r.judge(ctx, rows, "dayend_rejected", func(c quality.Check) bool { return c.Action == quality.Reject })
	if err != nil || found == nil {
		return err
	}
	if r.files != nil {
		if err := r.files.recall(found.places, found.reasons); err != nil {
			return err
		}
	}
	r.entry.Rejected = r.dossier.Rejected
	return r.remove(ctx, staged, found.table)
}

// check applies the other checks to the rows that are left, and stops the load if any check so far says to.
func (r *run) check(ctx context.Context, rows quality.Rows) error {
	if _, err := r.judge(ctx, rows, "dayend_failed", func(c quality.Check) bool { return c.Action != quality.Reject && c.OfRows() }); err != nil {
		return err
	}
	if err := r.counts(ctx); err != nil || len(r.faults) == 0 {
		return err
	}
	return fmt.Errorf("%s. Nothing was loaded. See: dayend quality %s --date %s --rows", strings.Join(r.faults, ".\n"), r.Job, r.Date)
}

// judge applies the chosen checks, and records how they went. If any rows fail,
// it puts them in a temporary table, and returns them on record.
func (r *run) judge(ctx context.Context, rows quality.Rows, table string, chosen func(quality.Check) bool) (*failures, error) {
	checks := slices.DeleteFunc(slices.Clone(r.Table.Checks), func(c quality.Check) bool { return !chosen(c) })
	found := &failures{run: r, table: table, rows: rows, files: r.fileNames(), failed: map[string]int64{}, examples: map[string][]string{}}
	var err error
	switch found.checks, err = r.screen(ctx, rows, checks); {
	case err != nil:
		return nil, err
	case len(found.checks) == 0:
		return nil, found.conclude(checks)
	case r.files != nil && !r.placed:
		return nil, errUnplaced
	}
	if err := found.gather(ctx); err != nil {
		return nil, err
	}
	return found, found.conclude(checks)
}

// screen returns the checks that some row fails.
func (r *run) screen(ctx context.Context, rows quality.Rows, checks []quality.Check) (failed []quality.Check, err error) {
	if len(checks) == 0 {
		return nil, nil
	}
	query, err := rows.Screen(checks)
	if err != nil {
		return nil, err
	}
	for _, c := range checks {
		if c.Kind != quality.Unique && c.Kind != quality.NotNull {
			alone, _ := rows.Judged(c) // Screen has made it too
			if _, err := r.vet(ctx, rows, c.Lookup, c.Columns, alone); err != nil {
				return nil, fmt.Errorf("check %s: %w", c.Name, err)
			}
		}
	}
	fails, err := r.row(ctx, query)
	for n, value := range fails {
		if value.String == "true" {
			failed = append(failed, checks[n])
		}
	}
	return failed, err
}

// conclude records how each check went.
func (f *failures) conclude(checks []quality.Check) error {
	for _, c := range checks {
		result, over := quality.Result{Rule: c.Name, Action: c.Action, Checked: f.run.entry.Loaded(), Failed: f.failed[c.Name]}, ""
		if c.Limit.Exceeded(result.Failed, result.Checked) {
			result.Fault, over = "it is over its limit", ", which is over its limit"
		}
		if err := f.run.conclude(result, fmt.Sprintf("%s of %s rows fail %s%s: %s",
			humanize.Comma(result.Failed), humanize.Comma(result.Checked), c.Name, over, quality.List(f.examples[c.Name], result.Failed))); err != nil {
			return err
		}
	}
	return nil
}

// conclude records a result, and the fault too if the result stops the load.
func (r *run) conclude(result quality.Result, fault string) error {
	if result.Action == quality.Warn {
		r.entry.Warned += result.Failed
	}
	if result.Stopped() {
		r.faults = append(r.faults, fault)
	}
	return r.dossier.Conclude(result)
}
