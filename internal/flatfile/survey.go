package flatfile

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"dayend/internal/schema"
)

// survey finds the columns of a format whose values have types, but whose
// columns have none. It takes a read of its own, of all the input.
type survey struct {
	sheet   bool
	columns []surveyed
	index   map[string]int
}

// surveyed is what has been seen of one column.
type surveyed struct {
	name         string
	kind         schema.Kind // Other while all is NULL
	whole, scale int         // the most digits before and after the point
}

// needsSurvey reports whether the columns depend on all of the input.
func (in *Input) needsSurvey() bool {
	if in.recall != nil || in.survey != nil {
		return false
	}
	return in.Layout.Format == JSONLines && (len(in.Columns) == 0 || in.AllowNew || len(in.Optional) > 0) ||
		in.Layout.Format == XLSX && len(in.Columns) == 0
}

// surveyed returns the fields that the input has.
func (in Input) surveyed(readSize int) (fields schema.Columns, _ error) {
	for _, path := range in.Paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return nil, fmt.Errorf("%s can be read only once, so its columns cannot be found first; declare them, or save it to a file", path)
		}
	}
	s := &survey{sheet: in.Layout.Format == XLSX, index: map[string]int{}}
	in.survey, in.Columns, in.OnProgress, in.Placed = s, nil, nil, false
	r, err := walk(in, readSize)
	if err != nil {
		return nil, err
	}
	if s.sheet {
		for _, c := range r.columns {
			fields = append(fields, schema.Column{Name: c.Name, Type: s.typeOf(s.column(c.Name))})
		}
		return fields, nil
	}
	if len(s.columns) > maxFields {
		return nil, fmt.Errorf("%s has over %d different keys", in.Paths[0], maxFields)
	}
	for _, c := range s.columns {
		if len(c.name) <= schema.MaxName { // a longer one is left to be rejected
			fields = append(fields, schema.Column{Name: c.name, Type: s.typeOf(&c)})
		}
	}
	return fields, nil
}

func (s *survey) column(name string) *surveyed {
	name = strings.ToLower(name)
	i, ok := s.index[name]
	if !ok && len(s.columns) > maxFields {
		return &surveyed{}
	} else if !ok {
		i, s.index[name], s.columns = len(s.columns), len(s.columns), append(s.columns, surveyed{name: name})
	}
	return &s.columns[i]
}

// see notes a value. Any number has the kind Decimal, and NULL has Other.
func (s *survey) see(name string, kind schema.Kind, text []byte) {
	c := s.column(name)
	isMoment := func(k schema.Kind) bool { return k == schema.Date || k == schema.Timestamp }
	switch {
	case kind == schema.Other, kind == c.kind, len(text) == 0:
	case c.kind == schema.Other:
		c.kind = kind
	case isMoment(kind) && isMoment(c.kind):
		c.kind = schema.Timestamp
	default:
		c.kind = schema.Varchar
	}
	if kind == schema.Decimal {
		n, f := scanNumeral(text, false)
		if f != noFault || n.exponent >= 11 && n.exponent > len(n.fraction) { // no exact column would take it
			c.kind = schema.Varchar
		}
		c.whole = max(c.whole, len(bytes.TrimLeft(n.whole, "0"))+n.exponent)
		c.scale = max(c.scale, len(n.fraction)-n.exponent)
	}
}

// typeOf leaves room for the larger numbers of later dates.
func (s *survey) typeOf(c *surveyed) schema.Type {
	switch {
	case c.kind == schema.Other, c.kind == schema.Varchar:
		return schema.Text
	case c.kind == schema.Time, c.kind == schema.Timestamp:
		return schema.Type{Kind: c.kind, Scale: schema.MaxFraction}
	case c.kind != schema.Decimal:
		return schema.Type{Kind: c.kind}
	case c.scale == 0 && c.whole <= 18:
		return schema.Type{Kind: schema.BigInt}
	case s.sheet && c.scale > 9: // the results of division
		return schema.Type{Kind: schema.Double}
	case c.whole+c.scale > schema.MaxPrecision:
		return schema.Text
	case c.scale > 0 && c.scale <= 4 && c.whole <= 11:
		return schema.Type{Kind: schema.Decimal, Precision: 18, Scale: max(c.scale, 2)}
	}
	return schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: c.scale}
}
