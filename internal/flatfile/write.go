package flatfile

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/calendar"
	"dayend/internal/schema"
)

// Output describes a file to be written. A Reader with the same Layout and
// Columns gives back the same rows: an Encoder refuses any that it would not.
type Output struct {
	Layout  Layout
	Columns schema.Columns
	BOM     bool          // start with a byte order mark, as utf-16 does anyway
	Date    calendar.Date // a dBASE file's last update

	// NoFormulas refuses delimited text that a spreadsheet would run. CSV has no
	// way to mark it as text, and a prefix would change it for every other reader.
	NoFormulas bool
}

// encoding is GBK for a dBASE file that states none, as that format has no mark for UTF-8.
func (o Output) encoding() string { return cmp.Or(o.Layout.Encoding, "gbk") }

// Check returns every mistake that shows without the rows, each a *KeyError.
// Columns may be empty, and their types unknown.
func (o Output) Check() []error {
	var m mistakes
	l := o.Layout
	cs, err := charsetNamed(o.encoding())
	if err != nil {
		m.add("encoding", "%v", err)
		return m
	}
	columns := slices.Clone(o.Columns)
	for i, c := range columns {
		if c.Type == (schema.Type{}) {
			columns[i].Format = "" // until the query has run
		}
		if columns[:i].Has(c.Name) {
			m.add("columns", "two are named %s; give one another name", c.Name)
		}
	}
	switch {
	case cs.family == familyEBCDIC && l.Format != Fixed:
		m.add("encoding", "EBCDIC needs format: fixed")
		return m
	case cs.family == familyEBCDIC:
		if l.Encoding = "utf-8"; l.Header || l.RecordEnd != "" && l.RecordEnd != NoRecordEnd {
			m.add("encoding", "an EBCDIC file has no header and no record_end")
		}
	}
	if o.BOM && (l.Format != Delimited && l.Format != Fixed || cs.family != familyUTF8 && cs.family != familyUTF16) {
		m.add("bom", "only a delimited or fixed-width file in UTF-8 or UTF-16 has one")
	}
	if len(l.NullText) > 0 && strings.ContainsAny(l.NullText[0], l.Delimiter+l.Quote+l.RecordEnd+"\r\n") && l.RecordEnd != NoRecordEnd {
		m.add("null_text", "%q has a character of the delimiter, the quote or the record end", l.NullText[0])
	} else if len(l.NullText) > 0 && l.Escape != "" && strings.HasSuffix(l.NullText[0], l.Escape) {
		m.add("null_text", "%q ends in the escape", l.NullText[0])
	}
	switch {
	case l.Format == Mainframe:
		m.add("format", "for records of EBCDIC text, write format: fixed with that encoding")
		return m
	case l.Format == JSONLines && cs.family != familyUTF8:
		m.add("encoding", "JSON Lines are written in UTF-8")
	case l.Format == DBase:
		m.dbaseColumns(columns, cs)
		for i := range columns {
			columns[i].Width = 0 // a reader takes them from the file
		}
	}
	if len(l.NullText) > 0 && l.Format != Delimited && l.Format != Fixed {
		m.add("null_text", "it does not go with format: %s", l.Format)
	}
	if l.Sheet != "" && CheckSheetName(l.Sheet) != nil {
		m.add("sheet", "%v", CheckSheetName(l.Sheet))
	}
	return append(m, l.Check(columns)...)
}

// Encoder turns batches into the records of a delimited, fixed-width, dBASE or
// JSON Lines file. It is safe for concurrent use.
type Encoder struct {
	Output
	charset *charset
	text    *transcoder
	header  []byte // the record, with its end

	// recorder prepares for a batch with these columns.
	recorder func([]outColumn) recorder
}

// A recorder appends row i as a record, or says which column it cannot write, and why.
type recorder func(out []byte, i int) (_ []byte, column int, reason string)

// NewEncoder checks an output and returns its encoder. The columns of a dBASE
// file must have been measured.
func NewEncoder(o Output) (*Encoder, error) {
	if err := errors.Join(o.Check()...); err != nil {
		return nil, err
	}
	cs, _ := charsetNamed(o.encoding())
	e := &Encoder{Output: o, charset: cs, text: newTranscoder(cs)}
	switch o.Layout.Format {
	case Delimited:
		e.recorder = newDelimiting(o, e.text).recorder
	case Fixed:
		e.recorder = newPadding(o, e.text).recorder
	case DBase:
		e.recorder = newDBasePadding(e.text).recorder
		return e, nil
	case JSONLines:
		e.recorder = jsonRecorder
		return e, nil
	default:
		return nil, fmt.Errorf("a %s file is not a run of records", o.Layout.Format)
	}
	if !o.Layout.Header {
		return e, nil
	}
	return e, e.encodeHeader()
}

// encodeHeader writes the names as a row of text.
func (e *Encoder) encodeHeader() error {
	columns, names := make(schema.Columns, len(e.Columns)), make([]sql.NullString, len(e.Columns))
	for i, c := range e.Columns {
		columns[i] = schema.Column{Name: c.Name, Type: schema.Text, Width: c.Width}
		names[i] = sql.NullString{String: cmp.Or(c.Title, c.Name), Valid: true}
	}
	g := NewGatherer(columns)
	if err := g.Add(names); err != nil {
		return fmt.Errorf("the header: %w", err)
	}
	header, c, reason := e.recorder(outColumns(columns, g.Batch()))(nil, 0)
	if e.header = header; reason != "" {
		return fmt.Errorf("the header: %s %s", quoted(names[c].String), reason)
	}
	return nil
}

// Records are rows in a file's own bytes.
type Records struct {
	Data []byte
	Ends []int // of each in Data
}

// Between returns the records from one up to another.
func (r *Records) Between(from, to int) []byte {
	if from == 0 {
		return r.Data[:r.Ends[to-1]]
	}
	return r.Data[r.Ends[from-1]:r.Ends[to-1]]
}

// Encode replaces the records with a batch's, which follows before other rows.
// An error names the first row and column that cannot be written.
func (e *Encoder) Encode(to *Records, batch arrow.RecordBatch, before int64) error {
	columns := outColumns(e.Columns, batch)
	record := e.recorder(columns)
	data, ends := to.Data[:0], to.Ends[:0]
	for i := range int(batch.NumRows()) {
		start := len(data)
		var column int
		var reason string
		switch data, column, reason = record(data, i); {
		case reason != "":
			return columns[column].refuse(before, i, reason)
		case len(data)-start > e.Layout.MaxRecord:
			return fmt.Errorf("row %d has %d bytes, and a record at most %d; raise max_record here and where the file is loaded",
				before+int64(i)+1, len(data)-start, e.Layout.MaxRecord)
		case len(columns) > 1 && bytes.Equal(data[start:], e.header):
			return columns[0].refuse(before, i, "starts a row that repeats the header, which a load would reject")
		}
		ends = append(ends, len(data))
	}
	to.Data, to.Ends = data, ends
	return nil
}

// Head returns what comes before the records. Only a dBASE file's tells their
// number, and its length is the same for any.
func (e *Encoder) Head(rows int64) []byte {
	if e.Layout.Format == DBase {
		return e.dbaseHead(rows)
	}
	if e.BOM || e.charset.name == "utf-16" {
		return append(e.charset.ascii("\uFEFF"), e.header...)
	}
	return e.header
}

// Tail returns what follows the records.
func (e *Encoder) Tail() []byte {
	if e.Layout.Format == DBase {
		return []byte{0x1A}
	}
	return nil
}

// CanEnd says why a record, which is the given row, cannot be the last of a file.
func (e *Encoder) CanEnd(record []byte, row int64) error {
	if e.Layout.Format != Delimited || len(e.Columns) > 1 || e.Layout.TrailingDelimiter || !(&syntax{charset: e.charset}).blank(record) {
		return nil
	}
	return fmt.Errorf("row %d: column %s: NULL would be a blank line at the end of the file, which is no record; set null_text",
		row, e.Columns[0].Name)
}

// meansNull reports whether a reader would take a value, written bare, for NULL.
func meansNull(nulls []string, value []byte, kind schema.Kind) bool {
	for _, null := range nulls {
		if string(value) == null || kind != schema.Varchar && string(bytes.Trim(value, " \t")) == null {
			return true
		}
	}
	return false
}

const (
	isNullText = "is in null_text, and would read back as NULL"
	startsBOM  = "starts with U+FEFF, which would read back as a byte order mark"
)
