// Package flatfile reads delimited, fixed-width and mainframe files into record batches.
package flatfile

// Format is the way a record is divided into fields.
type Format string

// The formats.
const (
	Delimited Format = "delimited"
	Fixed     Format = "fixed"     // each column is Width bytes of the file's own encoding
	Mainframe Format = "mainframe" // each column has a Field
)

// NoRecordEnd is the RecordEnd of a fixed-width file whose records abut.
const NoRecordEnd = "none"

// Layout describes a file. Start from DefaultLayout.
type Layout struct {
	Format            Format
	Encoding          string
	Delimiter         string
	RecordEnd         string   // "" is a line end: LF or CRLF
	Quote             string   // one character; "" is none
	Escape            string   // one character that makes the next one plain text; "" is none
	Header            bool     // the first record names the columns
	Skip              int      // lines above the header
	TrailingDelimiter bool     // every record has one delimiter after its last field
	NullText          []string // unquoted fields that mean NULL, besides the empty one
	Trim              bool     // drop blanks around unquoted text
	MaxRecord         int      // bytes
	Framing
}

// DefaultLayout returns the layout that a format has where nothing else is said.
func DefaultLayout(format Format) Layout {
	l := Layout{Format: format, Encoding: "utf-8", MaxRecord: 16 << 20}
	switch format {
	case Fixed:
	case Mainframe:
		l.Encoding = "" // code pages look alike, so a guess would garble some text silently
	default:
		l.Delimiter, l.Quote, l.Header = ",", `"`, true
	}
	return l
}
