// Package scalar is Teradata's types, and the SQL by which an engine converts,
// compares and computes their values as Teradata does. It knows nothing of queries.
package scalar

// Kind is a family of types.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota // only where a table's definition is not at hand, or only the engine knows the type
	Null                // of the bare word NULL
	Truth               // of a condition
	ByteInt
	SmallInt
	Integer
	BigInt
	Decimal
	Number
	Float
	Char
	Varchar // and CLOB
	Byte
	Varbyte // and BLOB
	Date
	Time
	Timestamp
	Interval
	Period
)

// Unit is a field of a date, a time or an interval.
type Unit uint8

// The units.
const (
	Year Unit = iota + 1
	Month
	Day
	Hour
	Minute
	Second
)

// Type is a type with the attributes that follow a value through a query.
type Type struct {
	Kind      Kind
	Length    int  // text and bytes; 0 is not known
	Precision int  // Decimal and Number: all digits, 0 for a Number with none stated. Interval: those of its first field
	Scale     int  // digits after the point, of a number or of a second
	From, To  Unit // Interval
	Of        Kind // Period: Date, Time or Timestamp
	Zoned     bool // WITH TIME ZONE

	CaseSpecific, Uppercase, Unicode bool

	Format string // as stated; "" is the type's default
}

// IsInteger reports whether t is one of the four integer types.
func (t Type) IsInteger() bool { return t.Kind >= ByteInt && t.Kind <= BigInt }

// IsNumber reports whether t is an integer, a Decimal, a Number or a Float.
func (t Type) IsNumber() bool { return t.Kind >= ByteInt && t.Kind <= Float }

// IsText reports whether t is Char or Varchar.
func (t Type) IsText() bool { return t.Kind == Char || t.Kind == Varchar }
