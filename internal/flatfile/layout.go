// Package flatfile reads the files that source systems send into record batches.
package flatfile

import (
	"cmp"
	"path"
	"strings"
	"time"
)

// Format is the way a record is divided into fields.
type Format string

// The formats.
const (
	Delimited Format = "delimited"
	Fixed     Format = "fixed"     // each column is Width bytes of the file's own encoding
	Mainframe Format = "mainframe" // each column has a Field
	DBase     Format = "dbase"
	XLSX      Format = "xlsx"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

// Formats lists them all.
var Formats = []Format{Delimited, Fixed, Mainframe, DBase, XLSX, JSONLines, Parquet}

// FormatOf returns the format that a file's name, or a pattern of names, suggests.
func FormatOf(name string) Format {
	switch ending(name) {
	case ".dbf":
		return DBase
	case ".xlsx", ".xlsm":
		return XLSX
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".parquet":
		return Parquet
	}
	return Delimited
}

// ending returns a name's ending in lower case, or the one before those of compression and archives.
func ending(name string) string {
	switch last := strings.ToLower(path.Ext(name)); last {
	case ".gz", ".zst", ".bz2", ".zip", ".tar", ".tgz":
		return ending(stem(name))
	default:
		return last
	}
}

// LayoutOf is DefaultLayout for a file with a name, or the members of one: a .tsv has tabs.
func LayoutOf(format Format, name, members string) Layout {
	l := DefaultLayout(format)
	if format == Delimited && cmp.Or(ending(members), ending(name)) == ".tsv" {
		l.Delimiter = "\t"
	}
	return l
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// NoRecordEnd is the RecordEnd of a fixed-width file whose records abut.
const NoRecordEnd = "none"

// DefaultMaxUnpacked is the most bytes that one file may unpack to, where nothing else is said.
const DefaultMaxUnpacked = 256 << 30

// Layout describes a file. Start from DefaultLayout.
type Layout struct {
	Format            Format
	Encoding          string // "" leaves it to a dBASE file's own mark
	Delimiter         string
	RecordEnd         string         // "" is a line end: LF or CRLF
	Quote             string         // one character; "" is none
	Escape            string         // one character that makes the next one plain text; "" is none
	Header            bool           // the file names its columns: in text and in a sheet, by its first record
	Skip              int            // lines above the header
	TrailingDelimiter bool           // every record has one delimiter after its last field
	NullText          []string       // unquoted fields that mean NULL, besides the empty one
	Trim              bool           // drop blanks around unquoted text
	DecimalComma      bool           // numbers are written as 1.234,50
	MaxRecord         int            // bytes
	Sheet             string         // of a workbook; "" is the only one in use
	Members           string         // a pattern for the files to read in an archive; "" is all
	MaxUnpacked       int            // bytes; 0 is DefaultMaxUnpacked
	Zone              *time.Location // on whose clocks a Parquet instant becomes a timestamp; nil is UTC
	Framing
}

// DefaultLayout returns the layout that a format has where nothing else is said.
func DefaultLayout(format Format) Layout {
	l := Layout{Format: format, Encoding: "utf-8", MaxRecord: 16 << 20}
	switch format {
	case Fixed:
	case Mainframe:
		l.Encoding = "" // code pages look alike, so a guess would garble some text silently
	case DBase:
		l.Encoding, l.Header = "", true
	case XLSX, JSONLines, Parquet:
		l.Header = true
	default:
		l.Delimiter, l.Quote, l.Header = ",", `"`, true
	}
	return l
}
