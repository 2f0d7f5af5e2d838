package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// typing finds a column's type. Every reading that could hold is tried on
// every value, until too many fail.
type typing struct {
	numerals
	readings  []*reading // in order of preference
	pending   []string
	comma     bool // numbers are written as 1.234,50
	clocked   bool // a value has a time of day
	unsettled bool // it is text only until someone answers its note, so checks on text would not last
}

var (
	aDate      = schema.Type{Kind: schema.Date}
	aTime      = schema.Type{Kind: schema.Time, Scale: schema.MaxFraction}
	aTimestamp = schema.Type{Kind: schema.Timestamp, Scale: schema.MaxFraction}
	aNumber    = schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision}
)

func newTyping(c schema.Column) (t typing) {
	try := func(as schema.Type, format string) {
		t.readings = append(t.readings, &reading{Column: schema.Column{Name: c.Name, Type: as, Format: format}})
	}
	switch kind := c.Type.Kind; {
	case c.Type == schema.Text:
	case c.Type.IsInteger() || kind == schema.Decimal:
		try(aNumber, "")
		return t
	case c.Type.IsText() || kind == schema.Other || kind == schema.Binary:
		return t
	default:
		try(c.Type, "")
		return t
	}
	try(aDate, "")
	try(aTimestamp, "")
	try(aNumber, "")
	try(aTime, "")
	try(schema.Type{Kind: schema.Boolean}, "")
	for _, order := range []string{"DD/MM/YYYY", "MM/DD/YYYY"} {
		for _, mark := range []string{"/", "-", "."} {
			date := strings.ReplaceAll(order, "/", mark)
			try(aDate, date)
			for _, clock := range []string{" HH:MI", " HH:MI:SS", " HH:MI:SS.FF", " HH12:MI:SS AM"} {
				try(aTimestamp, date+clock)
			}
		}
	}
	return t
}

// add takes a value with no blanks around it, which must stay valid until judge is called.
func (t *typing) add(text string) {
	t.numerals.add(t.pointed(text))
	if len(t.readings) > 0 {
		t.pending, t.clocked = append(t.pending, text), t.clocked || strings.IndexByte(text, ':') >= 0
	}
}

var marksSwapped = strings.NewReplacer(",", ".", ".", ",")

// pointed spells a number with a decimal point.
func (t *typing) pointed(text string) string {
	if t.comma {
		return marksSwapped.Replace(text)
	}
	return text
}

func (t *typing) judge() {
	for _, r := range t.readings {
		if scale := min(t.scale, schema.MaxPrecision); r.Type.Kind == schema.Decimal && scale > r.Type.Scale {
			if r.Type.Scale = scale; t.grouped != "" {
				r.judge([]string{t.grouped})
			}
		}
		values := t.pending
		if t.comma && r.Type.Kind == schema.Decimal {
			values = make([]string, len(values))
			for i, text := range t.pending {
				values[i] = t.pointed(text)
			}
		}
		r.judge(values)
	}
	clear(t.pending)
	t.readings, t.pending = slices.DeleteFunc(t.readings, (*reading).hopeless), t.pending[:0]
}

// declared returns the reading of a column that came with a type, if it has an order other than text's.
func (t *typing) declared() *reading {
	if len(t.readings) == 1 && t.readings[0].holds() {
		return t.readings[0]
	}
	return nil
}

var (
	codeName  = regexp.MustCompile(`(^|_)(cd|tel|mobile|fax|zip|card_?no|id_?card)$|(code|phone|电话|電話|手机|手機|传真|身份证|邮编|[码碼]|[话話机機卡证證件账帐帳][号號])$`)
	keyName   = regexp.MustCompile(`(^|_)(id|no|nbr|key|code)$|[号號码碼]$`)
	likelyDay = regexp.MustCompile(`^(19|20|21|0001|1800|1899|2999|3000|4712|9999)`)
)

// choose returns the reading that changes no value, or else says why the column stays text if that is not plain.
func (t *typing) choose(o *observer) (_ *reading, note string) {
	digits := t.bare == t.count
	if digits && t.count > 0 && codeName.MatchString(o.Name) {
		return nil, "its name says that it is a code"
	}
	for i, r := range t.readings {
		switch kind := r.Type.Kind; {
		case r.fits == 0,
			kind == schema.Date && t.clocked,
			kind == schema.Time && !t.clocked && !strings.ContainsAny(r.least, "时時点"),
			kind == schema.Boolean && (len(r.greatest) < len("true") || len(r.least) < len("false") && r.least != r.greatest),
			(kind == schema.Date || kind == schema.Timestamp) && t.bare > 0 && !t.calendrical(r, o.Name):
		case !r.holds():
			if note == "" && (r.fits >= int64(len(r.misfits)) || r.Format == "" && kind == schema.Decimal && strings.Contains(r.reason, "spreadsheet")) {
				note, t.unsettled = t.nearMiss(r), true
			}
		case kind == schema.Decimal && t.coded != "":
			return nil, cmp.Or(note, fmt.Sprintf("a number would not keep %q as it is", t.coded))
		case kind == schema.Decimal && t.identifiers():
			return nil, cmp.Or(note, "these look like identifiers, not amounts")
		case kind == schema.Decimal && note != "":
			return nil, note
		default:
			for _, other := range t.readings[i+1:] {
				if r.Format != "" && other.holds() && other.Format[0] != r.Format[0] {
					t.unsettled = true
					return nil, fmt.Sprintf("no day is above 12, so the order is unknown: write {type: %s, format: %s} or %s", r.Type, r.Format, other.Format)
				}
			}
			return r, ""
		}
	}
	if o.values == o.blanks {
		return nil, "it has no values to judge by"
	}
	return nil, note
}

// calendrical reports whether runs of digits that parse as dates are likely to be dates.
func (t *typing) calendrical(r *reading, name string) bool {
	likely := func(text string) bool { return strings.Trim(text, "0123456789") != "" || likelyDay.MatchString(text) }
	return likely(r.least) && likely(r.greatest) && !keyName.MatchString(name) && (r.holds() || r.fits > 2*int64(len(r.misfits)) || strings.Trim(r.misfits[0], "09") == "")
}

func (t *typing) nearMiss(r *reading) string {
	switch {
	case r.Type.Kind != schema.Decimal:
		return "text, because " + r.reason
	case t.comma:
		return fmt.Sprintf("text, because %q is not a number with a decimal comma", t.pointed(r.misfits[0]))
	}
	return "text, because " + strings.ReplaceAll(r.reason, r.Type.String(), "number")
}

// roomy returns a reading's type, with room for a number a thousand times greater.
func (t *typing) roomy(r *reading) schema.Type {
	switch digits := t.whole + 3; {
	case r.Type.Kind != schema.Decimal:
		return r.Type
	case t.scale == 0 && digits <= 9:
		return schema.Type{Kind: schema.Integer}
	case t.scale == 0 && digits <= 18:
		return schema.Type{Kind: schema.BigInt}
	case t.scale > 0 && digits+max(t.scale, 2) <= 18: // 12.5 today may be 12.55 tomorrow
		return schema.Type{Kind: schema.Decimal, Precision: 18, Scale: max(t.scale, 2)}
	}
	return r.Type
}
