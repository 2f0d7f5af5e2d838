package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"dayend/internal/apply"
	"dayend/internal/intake"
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
	case r.placed || len(r.Files) == 0:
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
	if r.entry.Rejected = r.dossier.Rejected; len(found.faults) > 0 {
		return r.stop(found.faults)
	}
	return r.remove(ctx, staged, found.table)
}

// check applies the other checks to the rows that are left. It adds what stops the load to the given faults.
func (r *run) check(ctx context.Context, rows quality.Rows, faults []string) error {
	found, err := r.judge(ctx, rows, "dayend_failed", func(c quality.Check) bool { return c.Action != quality.Reject && c.OfRows() })
	if err != nil {
		return err
	} else if found != nil {
		faults = append(faults, found.faults...)
	}
	counts, err := r.counts(ctx)
	if faults = append(faults, counts...); err != nil || len(faults) == 0 {
		return err
	}
	return r.stop(faults)
}

func (r *run) stop(faults []string) error {
	return fmt.Errorf("%s. Nothing was loaded. See: dayend quality %s --date %s --rows", strings.Join(faults, ".\n"), r.Job, r.Date)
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

// conclude records how each check went, and notes which stop the load.
func (f *failures) conclude(checks []quality.Check) error {
	for _, c := range checks {
		result := quality.Result{Rule: c.Name, Action: c.Action, Checked: f.run.entry.Loaded(), Failed: f.failed[c.Name]}
		stops, err := f.run.conclude(c, result)
		if err != nil {
			return err
		} else if stops {
			over := ""
			if c.Limit != nil {
				over = ", which is over its limit"
			}
			f.faults = append(f.faults, fmt.Sprintf("%s of %s rows fail %s%s: %s",
				humanize.Comma(result.Failed), humanize.Comma(result.Checked), c.Name, over, quality.List(f.examples[c.Name], result.Failed)))
		}
	}
	return nil
}

func (r *run) conclude(c quality.Check, result quality.Result) (stops bool, err error) {
	if c.Action == quality.Warn {
		r.entry.Warned += result.Failed
	}
	return c.Stops(result.Failed, result.Checked), r.dossier.Conclude(result)
}

// weigh applies each check of a kind that is of the date as a whole, and returns what stops the load.
func (r *run) weigh(kinds []quality.Kind, measure func(quality.Check) (measured, expected string, err error)) (faults []string, err error) {
	for _, c := range r.Table.Checks {
		if !slices.Contains(kinds, c.Kind) {
			continue
		}
		measured, expected, err := measure(c)
		if err != nil {
			return nil, fmt.Errorf("check %s: %w", c.Name, err)
		} else if r.explain != nil {
			continue
		}
		result := c.Weigh(measured, expected)
		if stops, err := r.conclude(c, result); err != nil {
			return nil, err
		} else if stops {
			faults = append(faults, c.Name+" fails: "+result.Fault)
		}
	}
	return faults, nil
}

func (r *run) counts(ctx context.Context) ([]string, error) {
	return r.weigh([]quality.Kind{quality.RowCount, quality.RowChange}, func(c quality.Check) (_, before string, err error) {
		if c.Kind == quality.RowChange {
			before, err = ledger.MeasuredBefore(ctx, r.session, r.entry, c.Name)
		}
		return strconv.FormatInt(r.entry.Loaded(), 10), before, err
	})
}

// totals compares sums over the rows as they were read with the sender's figures.
// Files that come without any are held to what was last stated for their date.
func (r *run) totals(ctx context.Context, relation string) ([]string, error) {
	return r.weigh([]quality.Kind{quality.Total}, func(c quality.Check) (measured, stated string, err error) {
		sum, err := r.row(ctx, fmt.Sprintf("SELECT COALESCE(sum(%s\n), 0) FROM %s AS r", c.SQL, relation))
		if err != nil || r.explain != nil {
			return "", "", err
		}
		all := new(big.Rat)
		for _, path := range r.Files {
			figures, announced, err := intake.Figures(path)
			if err == nil && !announced {
				stated, err = ledger.ExpectedBefore(ctx, r.session, r.entry, c.Name)
			}
			if len(figures) < c.Figure {
				return sum[0].String, stated, err
			}
			n, ok := quality.Number(figures[c.Figure-1])
			if !ok {
				return sum[0].String, "", nil
			}
			all.Add(all, n)
		}
		return sum[0].String, quality.Spell(all), nil
	})
}
