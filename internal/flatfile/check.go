package flatfile

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"dayend/internal/schema"
)

// recordCeiling keeps a block's decoded text within Arrow's 32-bit offsets.
const recordCeiling = 256 << 20

// KeyError is a mistake in a layout.
type KeyError struct {
	Key string // the load key at fault, or columns.NAME
	Msg string
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Msg }

type mistakes []error

func (m *mistakes) add(key, format string, args ...any) {
	*m = append(*m, &KeyError{key, fmt.Sprintf(format, args...)})
}

// Check returns every mistake in the layout and in the columns' formats and
// widths, each a *KeyError. The columns may be empty if they are not yet known.
func (l Layout) Check(columns schema.Columns) []error {
	var m mistakes
	switch l.Format {
	case Delimited:
		l.checkDelimited(&m)
	case Fixed:
		l.checkFixed(&m, columns)
	case Mainframe:
		l.checkMainframe(&m, columns)
	case DBase, XLSX, JSONLines, Parquet:
	default:
		m.add("format", "%q is not a format; write delimited, fixed, mainframe, dbase, xlsx, jsonl or parquet", l.Format)
	}
	l.checkKeys(&m)
	switch cs, err := charsetNamed(l.Encoding); {
	case l.Encoding == "" && l.Format == DBase:
	case l.Encoding == "":
		m.add("encoding", "a mainframe file needs one, such as ibm037, or ibm1388 for Chinese")
	case err != nil:
		m.add("encoding", "%v", err)
	case cs.family == familyEBCDIC && l.Format != Mainframe, cs.family == familyUTF16 && l.Format == Mainframe:
		m.add("encoding", "EBCDIC needs format: mainframe, and UTF-16 any other")
	case cs.family == familyUTF16 && l.Format == DBase, cs.family != familyUTF8 && (l.Format == XLSX || l.Format == Parquet):
		m.add("encoding", "a file of the format %s cannot be in %s", l.Format, cs.name)
	default:
		marks := [][2]string{{"delimiter", l.Delimiter}, {"record_end", l.RecordEnd}, {"quote", l.Quote}, {"escape", l.Escape}}
		for _, text := range l.NullText {
			marks = append(marks, [2]string{"null_text", text})
		}
		for _, mark := range marks {
			if _, ok := cs.encode(mark[1]); !ok {
				m.add(mark[0], "%q cannot be written in %s", mark[1], cs.name)
			}
		}
	}
	if l.Skip < 0 {
		m.add("skip", "%d is not a number of lines", l.Skip)
	}
	if l.MaxRecord < 1 || l.MaxRecord > recordCeiling {
		m.add("max_record", "%d is not from 1 to %d bytes", l.MaxRecord, recordCeiling)
	}
	for _, c := range columns {
		if _, err := compileFormat(c); err != nil {
			m.add("columns."+c.Name, "%v", err)
		}
		if l.Format != Fixed && l.Format != Mainframe && c.Width != 0 {
			m.add("columns."+c.Name, "a width needs format: fixed")
		}
		if l.Format != Mainframe && c.Field != nil {
			m.add("columns."+c.Name, "a storage needs format: mainframe")
		}
	}
	return m
}

// checkKeys finds keys that the format has no use for, and those that several formats share.
func (l Layout) checkKeys(m *mistakes) {
	named := l.Format == DBase || l.Format == JSONLines || l.Format == Parquet
	typed := named || l.Format == XLSX
	lineless := l.Format == DBase || l.Format == Parquet
	for _, key := range []struct {
		name   string
		unused bool
	}{
		{"delimiter", typed && l.Delimiter != ""}, {"quote", typed && l.Quote != ""}, {"escape", typed && l.Escape != ""},
		{"record_end", typed && l.RecordEnd != ""}, {"trailing_delimiter", typed && l.TrailingDelimiter}, {"header", named && !l.Header},
		{"skip", lineless && l.Skip != 0}, {"trailer", lineless && l.Trailer != 0}, {"count", typed && l.Count != nil},
		{"sheet", l.Format != XLSX && l.Sheet != ""}, {"decimal_comma", l.Format == Mainframe && l.DecimalComma},
	} {
		if key.unused {
			m.add(key.name, "it does not go with format: %s", l.Format)
		}
	}
	if _, err := path.Match(l.Members, ""); err != nil {
		m.add("members", "%q is not a pattern, such as *.csv", l.Members)
	}
	if l.Format != Mainframe && (l.LengthWord != "" || l.Size != 0 || l.SkipBytes != 0 || l.TrailerBytes != 0) {
		m.add("format", "length_word, record_size, skip_bytes and trailer_bytes need format: mainframe")
	} else if l.SkipBytes < 0 || l.TrailerBytes < 0 || max(l.SkipBytes, l.TrailerBytes) > recordCeiling {
		m.add("skip_bytes", "it and trailer_bytes are from 0 to %d", recordCeiling)
	}
	if l.Trailer < 0 || l.Trailer > MaxTrailer {
		m.add("trailer", "%d is not from 0 to %d", l.Trailer, MaxTrailer)
	}
	switch {
	case l.Count == nil && l.CountAll:
		m.add("count_all", "it needs count")
	case l.Count == nil || typed:
	case l.Format != Mainframe && l.Count.Storage != schema.Zoned:
		m.add("count", "a storage needs format: mainframe")
	case l.Skip+l.Trailer == 0:
		m.add("count", "it is a field of a trailer, or of a header that skip passes over, and neither is stated")
	case l.CountField > 0 && l.Format != Delimited:
		m.add("count", "only a delimited file numbers its fields; state at and width")
	case l.Format != Mainframe && (l.CountField > 0) == (l.Count.Size > 0):
		m.add("count", "state either its field, as in {field: 2}, or its bytes, as in {at: 3, width: 10}")
	}
}

// MaxTrailer is the most records in a trailer.
const MaxTrailer = 100

func (l Layout) checkDelimited(m *mistakes) {
	switch {
	case l.Delimiter == "":
		m.add("delimiter", "a delimited file needs a delimiter")
	case l.Delimiter == `\t` || strings.HasPrefix(l.Delimiter, `\x`):
		m.add("delimiter", `'%s' is a backslash and letters; for a control character, write "%[1]s" in double quotes`, l.Delimiter)
	case l.RecordEnd == "" && strings.ContainsAny(l.Delimiter, "\r\n"), l.RecordEnd != "" && strings.Contains(l.Delimiter, l.RecordEnd):
		m.add("delimiter", "%q holds the record end", l.Delimiter)
	}
	if l.RecordEnd == NoRecordEnd {
		m.add("record_end", "only a file with format: fixed can do without one")
	}
	for _, mark := range [][2]string{{"quote", l.Quote}, {"escape", l.Escape}} {
		switch key, char := mark[0], mark[1]; {
		case char == "":
		case utf8.RuneCountInString(char) != 1:
			m.add(key, "%q is not one character; write none if the file has no %s", char, key)
		case strings.Contains(l.Delimiter+l.RecordEnd+"\r\n", char):
			m.add(key, "%q is also in the delimiter or the record end; write none if the file has no %s", char, key)
		}
	}
}

func (l Layout) checkFixed(m *mistakes, columns schema.Columns) {
	for _, key := range []struct {
		name string
		set  bool
	}{{"delimiter", l.Delimiter != ""}, {"quote", l.Quote != ""}, {"escape", l.Escape != ""}, {"trailing_delimiter", l.TrailingDelimiter}} {
		if key.set {
			m.add(key.name, "a fixed-width file has none")
		}
	}
	if len(columns) == 0 {
		m.add("columns", "a fixed-width file needs columns, each with its width in bytes")
	}
	cs, _ := charsetNamed(l.Encoding)
	size := 0
	for _, c := range columns {
		if c.Width < 1 {
			m.add("columns."+c.Name, "a column of a fixed-width file needs its width in bytes")
		} else if cs != nil && c.Width%cs.unit() != 0 {
			m.add("columns."+c.Name, "width %d is odd, but counts bytes, and %s has two to a character", c.Width, cs.name)
		}
		size += min(max(c.Width, 0), recordCeiling+1)
	}
	if size > l.MaxRecord {
		m.add("max_record", "the columns' widths add up to more than %d bytes", l.MaxRecord)
	}
}

func (l Layout) checkMainframe(m *mistakes, columns schema.Columns) {
	if l.Delimiter+l.Quote+l.Escape != "" || l.TrailingDelimiter || l.Header {
		m.add("format", "a mainframe file has no delimiter, quote, escape or header of names; skip passes over records")
	}
	if len(columns) == 0 {
		m.add("columns", "a mainframe file needs a copybook, a dds, or columns with their widths")
	}
	if l.LengthWord != "" && l.LengthWord != Inclusive && l.LengthWord != Exclusive {
		m.add("length_word", "%q is not inclusive or exclusive", l.LengthWord)
	}
	if l.Size > l.MaxRecord {
		m.add("max_record", "a record has %d bytes", l.Size)
	}
	storable := func(key string, f *schema.Field) {
		switch {
		case f == nil || f.Size < 1:
			m.add(key, "it needs its width in bytes")
		case f.Storage == schema.Whole && f.Size > 8, f.Storage == schema.HexFloat && f.Size != 4 && f.Size != 8:
			m.add(key, "a %s number cannot have %d bytes", f.Storage, f.Size)
		case f.Storage == schema.National:
			if _, err := charsetNamed("utf-16be"); err != nil {
				m.add(key, "%v", err)
			}
		}
	}
	for _, c := range columns {
		storable("columns."+c.Name, c.Field)
	}
	if l.Count != nil {
		storable("count", l.Count)
	}
}
