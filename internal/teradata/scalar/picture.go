package scalar

import (
	"slices"
	"strings"
	"sync"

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

// picture is a type's FORMAT, read. One that cannot be read has err, and is otherwise the default.
type picture struct {
	width        int
	free         bool
	number       format.Number
	read, moment format.Moment // text may have a zone that the type does not show
	err          error
}

type pictureKey struct {
	Type
	ansiDate bool
}

// pictures keeps each picture that has been read, as a report asks for it at every row.
var pictures = struct {
	sync.RWMutex
	of map[pictureKey]*picture
}{of: map[pictureKey]*picture{}}

func (s Settings) picture(t Type) *picture {
	key := pictureKey{t, s.ANSIDate}
	pictures.RLock()
	p := pictures.of[key]
	pictures.RUnlock()
	if p != nil {
		return p
	}
	if p = s.readPicture(t); p.err != nil {
		err := p.err
		t.Format = ""
		p = s.readPicture(t)
		p.err = err
	}
	pictures.Lock()
	defer pictures.Unlock()
	pictures.of[key] = p
	return p
}

func (s Settings) readPicture(t Type) *picture {
	p := &picture{}
	switch {
	case t.IsText(), t.isBytes():
		if p.width = min(t.Length, maxLength); t.isBytes() {
			p.width = min(2*t.Length, maxLength)
		}
		if xs, err := format.Expand(t.Format, 0, 0); err == nil && xs != "" && strings.Trim(xs, "X") == "" {
			p.width = len(xs)
		}
	case t.isMoment():
		p.read, p.err = format.ParseMoment(s.Picture(t), t.Scale)
		p.moment = slices.DeleteFunc(slices.Clone(p.read), func(part format.Part) bool { return part.Field == format.Zone && !t.Zoned })
		p.width = p.moment.Width()
	case t.Kind == Interval:
		p.width = t.intervalWidth()
	case t.Kind == Period:
		p.width = 2*s.Width(t.bound()) + len("('', '')")
	case t.Kind == Unknown:
	case strings.EqualFold(s.Picture(t), freeFormat):
		p.free, p.width = true, freeWidth
	default:
		whole, fraction := t.digits()
		p.number, p.err = format.ParseNumber(s.Picture(t), whole, fraction)
		p.width = p.number.Width()
	}
	return p
}

// checkFormat fails the statement if a type's FORMAT is not one for its kind.
func (r *Rules) checkFormat(t Type) bool {
	err := r.picture(t).err
	if err != nil {
		r.fail(badFormat, "Invalid FORMAT string "+quote(t.Format)+" for "+t.String()+": "+err.Error())
	}
	return err == nil
}
