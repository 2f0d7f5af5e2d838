package pipeline

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"dayend/internal/intake"
	"dayend/internal/ledger"
	"dayend/internal/quality"
	"dayend/internal/schema"
)

// weigh applies the checks of some kinds that are of the date as a whole.
func (r *run) weigh(kinds []quality.Kind, measure func(quality.Check) (quality.Result, error)) error {
	for _, c := range r.Table.Checks {
		if !slices.Contains(kinds, c.Kind) {
			continue
		}
		result, err := measure(c)
		if err == nil && r.explain == nil {
			err = r.conclude(result, c.Name+" fails: "+result.Fault)
		}
		if err != nil {
			return fmt.Errorf("check %s: %w", c.Name, err)
		}
	}
	return nil
}

func (r *run) counts(ctx context.Context) error {
	return r.weigh([]quality.Kind{quality.RowCount, quality.RowChange}, func(c quality.Check) (_ quality.Result, err error) {
		var before string
		if c.Kind == quality.RowChange {
			before, err = ledger.MeasuredBefore(ctx, r.session, r.entry, c.Name)
		}
		return c.Weigh(strconv.FormatInt(r.entry.Loaded(), 10), before), err
	})
}

// totals compares sums over the rows as they were read with the sender's figures.
func (r *run) totals(ctx context.Context, relation string) error {
	return r.weigh([]quality.Kind{quality.Total}, func(c quality.Check) (result quality.Result, err error) {
		summed, err := r.describe(ctx, fmt.Sprintf("SELECT (%s\n) FROM %s AS r", c.SQL, relation))
		if err != nil {
			return result, err
		} else if len(summed) > 0 && !summed[0].Type.IsInteger() && summed[0].Type.Kind != schema.Decimal {
			return result, fmt.Errorf("it is %s, which has no exact sum; declare the column a decimal, or cast it to one", summed[0].Type)
		}
		sum, err := r.row(ctx, fmt.Sprintf("SELECT COALESCE(sum(%s\n), 0) FROM %s AS r", c.SQL, relation))
		if err != nil || r.explain != nil {
			return result, err
		}
		stated, err := r.stated(ctx, c)
		if result = c.Weigh(sum[0].String, stated); result.Failed > 0 && stated != "" && r.dossier.Rejected > 0 {
			result.Fault += fmt.Sprintf("; the sum lacks the records that could not be read (%s)", humanize.Comma(r.dossier.Rejected))
		}
		return result, err
	})
}

// stated returns the sum of the files' figures for a check, or "" if one is no number.
// If a file came with none, they are held to what was stated for their date before.
func (r *run) stated(ctx context.Context, c quality.Check) (string, error) {
	files, err := intake.Figures(r.Files)
	if err != nil {
		return "", err
	}
	all := new(big.Rat)
	for _, figures := range files {
		if len(figures) < c.Figure {
			return ledger.ExpectedBefore(ctx, r.session, r.entry, c.Name)
		}
		n, ok := quality.Number(figures[c.Figure-1])
		if !ok {
			return "", nil
		}
		all.Add(all, n)
	}
	return quality.Spell(all), nil
}
