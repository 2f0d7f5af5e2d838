package schema

// Field is where and how a mainframe record stores a column.
type Field struct {
	Name     string // as the copybook has it
	At, Size int    // bytes, when every table before it is full
	Storage  Storage
	Digits   int  // of a packed number, which may have room for one more; 0 if unknown
	Scale    int  // places after the assumed point; negative if the point is to the right of the digits
	Signed   bool // Binary: two's complement. A packed or zoned number always shows its own sign

	// For a zoned number.
	SignLeading, SignSeparate bool

	// When says in which records the field is there. All must hold.
	When []Condition

	// After are the tables before it whose length varies, and so moves it.
	After []*Occurs
}

// Storage is the way that a value is written.
type Storage string

// The kinds of storage.
const (
	Characters Storage = "text"     // in the file's encoding; an edited number too
	Graphic    Storage = "graphic"  // double bytes with no shift bytes
	National   Storage = "national" // UTF-16, high byte first
	Zoned      Storage = "zoned"    // a digit to a byte
	Packed     Storage = "packed"   // two digits to a byte, and the sign last
	Whole      Storage = "binary"   // high byte first
	HexFloat   Storage = "float"    // IBM's hexadecimal floating point
)

// Condition holds if another field has one of some values or, with an Occurs, if that has at least Nth entries.
type Condition struct {
	Field  *Field
	Values []string

	// Known, for a choice among REDEFINES, lists the values of all the choices. Any other is a mistake.
	Known []string

	Occurs *Occurs
	Nth    int
}

// Occurs is a table of entries whose number another field holds.
type Occurs struct {
	Count       *Field
	Least, Most int
	Size        int // of an entry
}
