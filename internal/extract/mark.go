package extract

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"dayend/internal/schema"
)

// Overlap is how far below its mark a job starts to read, to catch rows that were
// committed after others with higher values. The zero value is the default for the column's type.
type Overlap struct {
	Stated bool
	Count  int64         // for a number
	Span   time.Duration // for a date or a timestamp
}

// The default overlaps.
const (
	usualCount = 10_000
	usualSpan  = time.Hour
)

// Vet returns the reason, if any, why a column of type t cannot be a watermark with this overlap.
func (o Overlap) Vet(t schema.Type) error {
	switch number := t.IsInteger() || t.Kind == schema.Decimal; {
	case !number && !t.HasDate() && !t.IsText():
		return fmt.Errorf("it is %s; choose a whole number, a decimal, a date, a timestamp or text", t)
	case number && o.Span != 0:
		return errors.New("it is a number, so its overlap is one too, such as 10000")
	case t.HasDate() && o.Count != 0:
		return fmt.Errorf("it is a %s, so its overlap needs a unit, as in 2h or 3d", t)
	case t.IsText() && (!o.Stated || o.Count != 0 || o.Span != 0):
		return errors.New("it is text, so there can be no overlap to catch rows that commit late; " +
			"cast it to a number or a timestamp in a query, or say overlap: 0")
	}
	return nil
}

// Below returns the value to read from, given a mark as a warehouse spells it.
func (o Overlap) Below(mark schema.Value) (schema.Value, error) {
	if !o.Stated {
		o.Count, o.Span = usualCount, usualSpan
	}
	if t := (schema.Type{Kind: mark.Kind}); t.IsText() {
		return mark, nil
	} else if n, ok := new(big.Rat).SetString(mark.Text); ok && t.IsNumber() {
		_, fraction, _ := strings.Cut(mark.Text, ".")
		return schema.Value{Kind: mark.Kind, Text: n.Sub(n, big.NewRat(o.Count, 1)).FloatString(len(fraction))}, nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"} {
		if t, err := time.Parse(layout, mark.Text); err == nil {
			// Whole seconds suit every source, and reading a little more does no harm.
			if layout = time.DateTime; mark.Kind == schema.Date {
				layout = time.DateOnly
			}
			return schema.Value{Kind: mark.Kind, Text: t.Add(-o.Span).UTC().Format(layout)}, nil
		}
	}
	return mark, fmt.Errorf("the watermark stands at %q, which cannot be read", mark.Text)
}
