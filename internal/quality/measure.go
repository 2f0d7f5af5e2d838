package quality

import (
	"fmt"
	"math/big"
	"regexp"

	"dayend/internal/schema"
)

var number = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)

// Number reads a plain decimal exactly.
func Number(text string) (*big.Rat, bool) {
	if !number.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Spell writes a sum of decimals exactly.
func Spell(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

// Result is how one rule went for one date.
type Result struct {
	Rule    string `json:"rule"`
	Action  Action `json:"action"`
	Checked int64  `json:"checked"` // rows; 1 for a check of the date as a whole
	Failed  int64  `json:"failed"`

	// For a check of the date as a whole.
	Measured string `json:"measured,omitempty"` // the rows, or the sum
	Expected string `json:"expected,omitempty"` // the last date's rows, or the control file's figure

	Fault string `json:"fault,omitempty"` // how that failed, or that a check of rows is over its limit
}

// Stopped reports whether the result stopped its load.
func (r Result) Stopped() bool {
	return r.Failed > 0 && (r.Action == Stop || r.Fault != "" && r.Measured == "")
}

// Weigh applies a check of the date as a whole to what was measured. Expected
// is "" for a RowCount, and otherwise where there is nothing to compare with.
func (c Check) Weigh(measured, expected string) Result {
	r := Result{Rule: c.Name, Action: c.Action, Checked: 1, Measured: measured, Expected: expected}
	got, exact := Number(measured)
	want, stated := Number(expected)
	switch {
	case c.Kind == RowCount:
		if beyond := c.beyond(got, ""); beyond != "" {
			r.Fault = fmt.Sprintf("there are %s rows, %s", measured, beyond)
		}
	case c.Kind == RowChange:
		if !stated || want.Sign() == 0 {
			break
		}
		change := got.Sub(got, want)
		change.Mul(change.Quo(change, want), big.NewRat(100, 1))
		if beyond := c.beyond(change, "%"); beyond != "" {
			r.Fault = fmt.Sprintf("there are %s rows, and the last date had %s: a change of %s%%, %s", measured, expected, change.FloatString(2), beyond)
		}
	case !stated:
		r.Fault = fmt.Sprintf("no control file or marker has a number as figure %d after the size and the rows of each file", c.Figure)
	case !exact || got.Cmp(want) != 0:
		r.Fault = fmt.Sprintf("the rows add up to %s, but the control file says %s", measured, expected)
	}
	if r.Fault != "" {
		r.Failed = 1
	}
	return r
}

// beyond says which of the check's bounds a number is past, if any.
func (c Check) beyond(n *big.Rat, unit string) string {
	for i, bound := range []schema.Value{c.Min, c.Max} {
		if limit, ok := Number(bound.Text); ok && n.Cmp(limit) == 2*i-1 {
			return fmt.Sprintf("and the %s is %s%s", []string{"least", "most"}[i], bound.Text, unit)
		}
	}
	return ""
}
