package flatfile

import (
	"errors"
	"io"

	"dayend/internal/schema"
)

// Place is where a record starts, as one number. Places sort in the order of the input.
type Place int64

// PlaceColumn is the last column of a read that is Placed.
var PlaceColumn = schema.Column{Name: "dayend_place", Type: schema.Type{Kind: schema.BigInt}}

// LinesPerFile is what a file's number counts for in a Place.
const LinesPerFile = 1 << 40

// File returns the record's index in Reader.Files.
func (p Place) File() int { return int(p / LinesPerFile) }

// Line returns the record's line, as a Reject has it.
func (p Place) Line() int64 { return int64(p % LinesPerFile) }

// Recall reads the input again for the original bytes of some of its rows. It
// gives in.OnReject each record for which reason returns one, in file order.
func Recall(in Input, reason func(Place) string) error {
	in.Placed, in.OnProgress, in.recall = false, nil, reason
	_, err := walk(in, blockSize)
	return err
}

// Count returns the number of records in the input, good and bad, and that with
// all else that a sender might count: headers, trailers and deleted records.
// It reads no values, and needs no columns for a file that does not place them.
func Count(in Input) (records, all int64, err error) {
	l := in.Layout
	if in.AllowNew = true; l.Format == Delimited && !l.Header && len(in.Columns) == 0 {
		in.Columns = schema.Columns{{Name: "a"}, {Name: "b"}} // two, so that a blank line is no record
	}
	in.recall = func(Place) string {
		records++
		return ""
	}
	r, err := walk(in, blockSize)
	if err != nil {
		return 0, 0, err
	}
	others := l.Skip + l.Trailer
	if l.Header && (l.Format == Delimited || l.Format == Fixed || l.Format == XLSX) {
		others++
	}
	return records, records + int64(others*len(r.names)) + r.deleted.Load(), nil
}

// walk makes a read that gives no rows.
func walk(in Input, readSize int) (*Reader, error) {
	r, err := open(in, readSize)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if _, err = r.Next(); errors.Is(err, io.EOF) {
		return r, nil
	}
	return nil, err
}

func (p *parser) place() Place { return Place(int64(p.block.file.number)*LinesPerFile + p.lineNo) }

// take makes a row of the record on p.lineNo, whose values add appends, or says why it is a reject.
func (p *parser) take(add func() (column, reason string)) (column, reason string) {
	in := &p.reader.in
	if in.recall != nil {
		return "", in.recall(p.place())
	}
	if column, reason = add(); in.survey != nil {
		return "", ""
	} else if reason == "" {
		if p.rows++; in.Placed {
			p.places.words = append(p.places.words, int64(p.place()))
		}
	}
	return column, reason
}
