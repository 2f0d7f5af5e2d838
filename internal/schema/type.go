// Package schema describes tables, columns and their types, the same way for
// files and for every engine.
package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Other is any type that only an engine knows; it travels as text.
const (
	Other Kind = iota
	Boolean
	SmallInt
	Integer
	BigInt
	Decimal
	Double
	Char
	Varchar
	Date
	Time
	Timestamp
	Binary
)

// Limits that hold on every engine.
const (
	MaxPrecision = 38 // digits in a decimal
	MaxFraction  = 6  // digits in a fraction of a second
)

// Type is a column's type.
type Type struct {
	Kind      Kind
	Length    int // Char and Varchar: the most characters; 0 is no limit
	Precision int // Decimal: all digits
	Scale     int // Decimal: digits after the point; Time and Timestamp: digits of a second

	// Native is the engine's name for a type that the fields above do not
	// describe exactly. Kind is then the nearest that holds all its values.
	Native string
}

// Text is the type of a column that nothing is known about.
var Text = Type{Kind: Varchar}

var kindNames = map[string]Kind{
	"boolean": Boolean, "bool": Boolean,
	"smallint": SmallInt, "tinyint": SmallInt, "byteint": SmallInt,
	"integer": Integer, "int": Integer, "bigint": BigInt,
	"decimal": Decimal, "numeric": Decimal, "number": Decimal,
	"double": Double, "double precision": Double, "float": Double,
	"char": Char, "character": Char,
	"varchar": Varchar, "character varying": Varchar, "varchar2": Varchar, "text": Varchar, "string": Varchar,
	"date": Date, "time": Time, "timestamp": Timestamp, "datetime": Timestamp,
}

var typeSyntax = regexp.MustCompile(`^([a-z][a-z2 ]*?) ?(?:\( ?(\d{1,9}) ?(?:, ?(\d{1,9}) ?)?\))?$`)

// ParseType reads a type as a job's definition writes it, such as decimal(15,2).
func ParseType(text string) (Type, error) {
	m := typeSyntax.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if m == nil || kindNames[m[1]] == Other {
		return Type{}, fmt.Errorf("%q is not a type; write text, varchar(n), char(n), smallint, integer, bigint, "+
			"decimal(p,s), double, boolean, date, time or timestamp", text)
	}
	t, sized, scaled := Type{Kind: kindNames[m[1]]}, m[2] != "", m[3] != ""
	size, _ := strconv.Atoi(m[2])
	scale, _ := strconv.Atoi(m[3])
	switch t.Kind {
	case Decimal:
		if size < 1 || size > MaxPrecision || scale > size {
			return Type{}, fmt.Errorf("%q: a decimal needs its digits, as in decimal(15,2): 1 to %d in all, "+
				"and no more than that after the point", text, MaxPrecision)
		}
		t.Precision, t.Scale = size, scale
	case Char, Varchar:
		if scaled || sized && size == 0 {
			return Type{}, fmt.Errorf("%q: the length is one number, 1 or more", text)
		}
		if t.Length = size; t.Kind == Char && !sized {
			t.Length = 1
		}
	case Time, Timestamp:
		if scaled || size > MaxFraction {
			return Type{}, fmt.Errorf("%q: a second has 0 to %d decimals", text, MaxFraction)
		}
		if t.Scale = size; !sized {
			t.Scale = MaxFraction
		}
	default:
		if sized {
			return Type{}, fmt.Errorf("%q: %s takes no size", text, m[1])
		}
	}
	return t, nil
}

// String returns the type as ParseType reads it, or the engine's name for it.
func (t Type) String() string {
	name := [...]string{"unknown", "boolean", "smallint", "integer", "bigint", "decimal", "double",
		"char", "varchar", "date", "time", "timestamp", "binary"}[t.Kind]
	switch {
	case t.Native != "":
		return t.Native
	case t == Text:
		return "text"
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.IsText():
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case (t.Kind == Time || t.Kind == Timestamp) && t.Scale != MaxFraction:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	}
	return name
}

// IsText reports whether t is Char or Varchar.
func (t Type) IsText() bool { return t.Kind == Char || t.Kind == Varchar }

// IsZoned reports whether t is a timestamp with a time zone.
func (t Type) IsZoned() bool {
	return strings.HasPrefix(t.Native, "timestamp") && strings.HasSuffix(t.Native, " with time zone")
}

// HasDate reports whether the values of t fall on a date.
func (t Type) HasDate() bool { return t.Kind == Date || t.Kind == Timestamp || t.IsZoned() }

// IsInteger reports whether t is SmallInt, Integer or BigInt.
func (t Type) IsInteger() bool { return t.Kind >= SmallInt && t.Kind <= BigInt }

// IsNumber reports whether t is an integer, a decimal or a double.
func (t Type) IsNumber() bool { return t.Kind >= SmallInt && t.Kind <= Double }

// Holds reports whether every value of type from is, unchanged, a value of t.
func (t Type) Holds(from Type) bool {
	switch {
	case t == from:
		return true
	case t.Native != "" || from.Kind == Other:
		return false
	case t.IsText() && from.IsText():
		return t.Length == 0 || from.Length != 0 && from.Length <= t.Length
	case t.IsInteger() && from.IsInteger():
		return from.Kind <= t.Kind
	case t.Kind == Decimal && from.Kind == Decimal:
		return from.Scale <= t.Scale && from.Precision-from.Scale <= t.Precision-t.Scale
	}
	return t.Kind == from.Kind && from.Scale <= t.Scale
}

// Arrow returns the type that values of t have in a record batch.
func (t Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case SmallInt:
		return arrow.PrimitiveTypes.Int16
	case Integer:
		return arrow.PrimitiveTypes.Int32
	case BigInt:
		return arrow.PrimitiveTypes.Int64
	case Decimal:
		if t.Precision <= 18 {
			return &arrow.Decimal64Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Double:
		return arrow.PrimitiveTypes.Float64
	case Date:
		return arrow.FixedWidthTypes.Date32
	case Time:
		return arrow.FixedWidthTypes.Time64us
	case Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case Binary:
		return arrow.BinaryTypes.Binary
	default:
		return arrow.BinaryTypes.String
	}
}
