package docx

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"

	"dayend/internal/schema"
)

// Format is how a number or a time is to be written. The zero Format leaves it as it is.
type Format struct {
	number *numberFormat
	time   string
}

type numberFormat struct {
	before, after    string
	grouped, percent bool
	digits           int // the least before the point
	least, most      int // after it
}

var (
	numberSyntax = regexp.MustCompile(`^([^#0-9,.]*)([#,]*[0,]*0|[#,]*#)(?:\.(0*)(#*))?([^#0-9,.]*)$`)
	timeWord     = regexp.MustCompile(`(?i)YYYY|YY|MM|MI|M|DD|D|HH24|HH|SS`)
	timeLayouts  = map[string]string{"YYYY": "2006", "YY": "06", "MM": "01", "M": "1", "DD": "02", "D": "2", "HH": "15", "HH24": "15", "MI": "04", "SS": "05"}
	notTimeWord  = regexp.MustCompile(`[A-Za-z#0-9]`)
	monthAsClock = regexp.MustCompile(`(?i)HH(24)?[:：时時]?MM`)
)

func parseFormat(text string) (Format, error) {
	switch m := numberSyntax.FindStringSubmatch(text); {
	case text == "":
		return Format{}, nil
	case m != nil:
		return Format{number: &numberFormat{before: m[1], after: m[5], grouped: strings.Contains(m[2], ","), percent: strings.ContainsAny(m[5], "%％"),
			digits: strings.Count(m[2], "0"), least: len(m[3]), most: len(m[3]) + len(m[4])}}, nil
	case monthAsClock.MatchString(text):
		return Format{}, errors.New("MM is the month; the minute is MI")
	case timeWord.MatchString(text) && !notTimeWord.MatchString(timeWord.ReplaceAllString(text, "")):
		return Format{time: text}, nil
	}
	return Format{}, fmt.Errorf("%q is not a format; write one such as #,##0.00, 0.0%% or YYYY-MM-DD HH:MI", text)
}

// Check says why the format does not suit a type, if it does not.
func (f Format) Check(t schema.Type) error {
	switch {
	case f.number != nil && !t.IsNumber():
		return fmt.Errorf("its format is for a number, and the value is %s", t)
	case f.time != "" && !t.HasDate() && t.Kind != schema.Time:
		return fmt.Errorf("its format is for a date or a time, and the value is %s", t)
	case t.Kind == schema.Time && strings.ContainsAny(strings.ReplaceAll(strings.ToUpper(f.time), "MI", ""), "YMD"):
		return errors.New("its format has a date, and the value is a time of day")
	}
	return nil
}

// Apply writes a value, in its plain spelling, of a type that suits the format.
// One such as NaN or infinity stays as it is.
func (f Format) Apply(value string) string {
	if f.number != nil {
		if n, ok := new(big.Rat).SetString(value); ok {
			return f.number.apply(n)
		}
	} else if f.time != "" {
		for _, layout := range []string{time.DateOnly, time.DateTime, time.TimeOnly, time.DateTime + "-07", time.DateTime + "-07:00"} {
			if t, err := time.Parse(layout, value); err == nil {
				return timeWord.ReplaceAllStringFunc(f.time, func(word string) string { return t.Format(timeLayouts[strings.ToUpper(word)]) })
			}
		}
	}
	return value
}

// apply rounds a half away from zero, exactly.
func (f *numberFormat) apply(n *big.Rat) string {
	if f.percent {
		n.Mul(n, big.NewRat(100, 1))
	}
	digits, negative := strings.CutPrefix(n.FloatString(f.most), "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	whole = strings.Repeat("0", max(0, f.digits-len(whole))) + whole
	for at := len(whole) - 3; f.grouped && at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if fraction = fraction[:f.least] + strings.TrimRight(fraction[f.least:], "0"); fraction != "" {
		whole += "." + fraction
	}
	if negative && strings.ContainsAny(digits, "123456789") {
		return "-" + f.before + whole + f.after
	}
	return f.before + whole + f.after
}
