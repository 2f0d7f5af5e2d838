package scalar

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"dayend/internal/teradata/format"
)

// freeFormat is a NUMBER's: as many digits as the value has.
const (
	freeFormat = "FN9"
	freeWidth  = 40
)

// Picture returns the FORMAT of a type: the stated one, or else its default.
func (s Settings) Picture(t Type) string {
	if t.Format != "" {
		return t.Format
	}
	switch t.Kind {
	case ByteInt, Truth:
		return "-(3)9"
	case SmallInt:
		return "-(5)9"
	case Integer, Null:
		return "-(10)9"
	case BigInt:
		return "-(19)9"
	case Decimal:
		return "-(" + itoa(t.Precision-t.Scale+1) + ").9(" + itoa(t.Scale) + ")"
	case Number:
		return freeFormat
	case Float:
		return "-9.99999999999999E-999"
	case Date:
		if s.ANSIDate {
			return isoPictures[Date]
		}
		return "YY/MM/DD"
	case Time, Timestamp:
		return isoPictures[t.Kind]
	case Period:
		return s.Picture(t.bound())
	case Interval:
		return t.intervalPicture()
	}
	return "X(" + itoa(s.Width(t)) + ")"
}

var isoPictures = [...]string{Date: "YYYY-MM-DD", Time: "HH:MI:SS.S(F)Z", Timestamp: "YYYY-MM-DDBHH:MI:SS.S(F)Z"}

// picture is a type's FORMAT, read.
type picture struct {
	number format.Number
	moment format.Moment
	err    error
}

// pictures keeps each picture that has been read, as a report asks for it at every row.
var pictures sync.Map

func (s Settings) picture(t Type) *picture {
	type key struct {
		text            string
		number          bool
		whole, fraction int
	}
	k := key{text: s.Picture(t), number: !t.isMoment()}
	k.whole, k.fraction = t.digits()
	if p, ok := pictures.Load(k); ok {
		return p.(*picture)
	}
	p := &picture{}
	if k.number {
		p.number, p.err = format.ParseNumber(k.text, k.whole, k.fraction)
	} else {
		p.moment, p.err = format.ParseMoment(k.text, k.fraction)
	}
	pictures.Store(k, p)
	return p
}

func (s Settings) free(t Type) bool { return strings.EqualFold(s.Picture(t), freeFormat) }

// checkFormat fails the statement if a type's FORMAT is not one for its kind.
func (r *Rules) checkFormat(t Type) bool {
	if !t.IsNumber() && !t.isMoment() || r.free(t) {
		return true
	}
	err := r.picture(t).err
	if err != nil {
		r.fail(badFormat, "Invalid FORMAT string "+quote(t.Format)+" for "+t.String()+": "+err.Error())
	}
	return err == nil
}

// usable returns t with its FORMAT, or without it if that cannot be read.
func (s Settings) usable(t Type) Type {
	if t.Format != "" && (t.IsNumber() || t.isMoment()) && !s.free(t) && s.picture(t).err != nil {
		t.Format = ""
	}
	return t
}

func (s Settings) numberPicture(t Type) format.Number { return s.picture(t).number }

// momentPicture returns the picture by which text is read, which always allows a zone that the FORMAT has.
func (s Settings) momentPicture(t Type) format.Moment { return s.picture(t).moment }

// shownPicture is momentPicture without a zone that the type does not have.
func (s Settings) shownPicture(t Type) format.Moment {
	var shown format.Moment
	for _, p := range s.momentPicture(t) {
		if p.Field != format.Zone || t.Zoned {
			shown = append(shown, p)
		}
	}
	return shown
}

// Width returns the number of characters in which Display spells a type, or 0 for text of no known length.
func (s Settings) Width(t Type) int {
	switch t = s.usable(t); {
	case t.IsText(), t.isBytes():
		if xs, err := format.Expand(t.Format, 0, 0); err == nil && xs != "" && strings.Trim(xs, "X") == "" {
			return len(xs)
		}
		if t.isBytes() {
			return min(2*t.Length, maxLength)
		}
		return min(t.Length, maxLength)
	case t.isMoment():
		return s.shownPicture(t).Width()
	case t.Kind == Interval:
		return t.intervalWidth()
	case t.Kind == Period:
		return 2*s.Width(t.bound()) + len("('', '')")
	case t.Kind == Unknown:
		return 0
	case s.free(t):
		return freeWidth
	}
	return s.numberPicture(t).Width()
}

// Display spells a value, given as an engine's row has it, as Teradata's field mode does: by its FORMAT, Width wide, with stars on overflow.
func (s Settings) Display(t Type, text string) string {
	t = s.usable(t)
	width := s.Width(t)
	if text = s.spelling(t, text); width == 0 {
		return text
	}
	return padRight(cut(text, width), width)
}

// spelling is Display, before anything is added or cut on the right.
func (s Settings) spelling(t Type, text string) string {
	switch {
	case t.isBytes():
		return strings.ToUpper(strings.TrimPrefix(text, `\x`))
	case t.isMoment():
		at, err := time.Parse(rowLayouts[t.Kind], text)
		if err != nil {
			return strings.Repeat("*", s.Width(t))
		}
		return s.shownPicture(t).Spell(at.In(time.FixedZone("", 60*t.Offset)))
	case t.Kind == Interval:
		return t.spellInterval(text)
	case t.Kind == Period:
		begin, end, _ := strings.Cut(text, periodComma)
		return "('" + s.spelling(t.bound(), begin) + "', '" + s.spelling(t.bound(), end) + "')"
	case t.Kind == Truth:
		return s.spelling(Type{Kind: ByteInt}, map[bool]string{false: "0", true: "1"}[text == "true"])
	case t.IsNumber():
		return s.spellNumber(t, text)
	}
	return text
}

func (s Settings) spellNumber(t Type, text string) string {
	if strings.ContainsAny(text, "NI") { // NaN or an infinity, from a table that is not Teradata's
		return strings.Repeat("*", s.Width(t))
	}
	if s.free(t) {
		text, _ = format.Numeral(text)
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if whole, fraction := format.Digits(text); whole == 0 && fraction > 0 {
			text = strings.Replace(text, "0", "", 1)
		}
		return padLeft(text, freeWidth)
	}
	p := s.numberPicture(t)
	how := s.rounding(Type{Kind: max(t.Kind, Decimal)})
	if p.Exponent == 0 && t.Kind != Float {
		return p.Spell(format.Round(text, p.Scale, how))
	}
	f, _ := strconv.ParseFloat(text, 64)
	if p.Exponent > 0 {
		return p.SpellFloat(f)
	}
	return p.Spell(floatDecimal(f, p.Scale, how))
}
