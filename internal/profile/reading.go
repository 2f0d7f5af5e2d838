package profile

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

// A reading tries a column's values as one type, with the parser that a load uses.
type reading struct {
	schema.Column
	fits            int64
	misfits         []string // each once
	reason          string   // why the first of them is one
	least, greatest string
	negative        bool
}

// mostMisfits is how many stray values, such as NULL and N/A, leave a reading worth a mention.
const mostMisfits = 3

func (r *reading) hopeless() bool { return len(r.misfits) > mostMisfits }

func (r *reading) holds() bool { return r.fits > 0 && len(r.misfits) == 0 }

// judge reads more values. The extremes so far go through again with them, as a decimal's scale may have grown.
func (r *reading) judge(values []string) {
	if r.hopeless() || len(values) == 0 {
		return
	}
	g, row := flatfile.NewGatherer(schema.Columns{r.Column}), make([]sql.NullString, 1)
	var fitted []string
	try := func(text string) {
		row[0] = sql.NullString{String: text, Valid: true}
		if slices.Contains(r.misfits, text) {
			return
		} else if err := g.Add(row); err == nil {
			fitted = append(fitted, text)
			return
		} else if r.reason == "" {
			r.reason = strings.TrimPrefix(err.Error(), "column "+r.Name+": ")
		}
		r.misfits = append(r.misfits, excerpt(text))
	}
	for i := 0; i < len(values) && !r.hopeless(); i++ {
		try(values[i])
	}
	if r.fits += int64(len(fitted)); len(fitted) == 0 {
		return
	}
	if r.least != "" {
		try(r.least)
		try(r.greatest)
	}
	batch := g.Batch()
	defer batch.Release()
	least, greatest, negative := extremes(batch.Column(0))
	r.least, r.greatest, r.negative = strings.Clone(fitted[least]), strings.Clone(fitted[greatest]), negative
}

// extremes returns where the least and the greatest values are, and whether the least is below zero.
func extremes(values arrow.Array) (least, greatest int, negative bool) {
	switch a := values.(type) {
	case *array.Decimal128:
		for i, value := range a.Values() {
			if value.Less(a.Value(least)) {
				least = i
			} else if value.Greater(a.Value(greatest)) {
				greatest = i
			}
		}
		return least, greatest, a.Value(least).Sign() < 0
	case *array.Float64:
		return orderedExtremes(a.Values())
	case *array.Date32:
		return orderedExtremes(a.Values())
	case *array.Time64:
		return orderedExtremes(a.Values())
	case *array.Timestamp:
		return orderedExtremes(a.Values())
	}
	truths := make([]int, values.Len())
	for i := range truths {
		if values.(*array.Boolean).Value(i) {
			truths[i] = 1
		}
	}
	return orderedExtremes(truths)
}

func orderedExtremes[T cmp.Ordered](values []T) (least, greatest int, negative bool) {
	var zero T
	for i, value := range values {
		if cmp.Less(value, values[least]) {
			least = i
		} else if cmp.Less(values[greatest], value) {
			greatest = i
		}
	}
	return least, greatest, cmp.Less(values[least], zero)
}
