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
	r, err := Open(in)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err = r.Next(); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (p *parser) place() Place { return Place(int64(p.block.file.number)*LinesPerFile + p.lineNo) }

// accept makes a row of the values that were added for the record on p.lineNo.
func (p *parser) accept() {
	if p.rows++; p.reader.in.Placed {
		p.places.words = append(p.places.words, int64(p.place()))
	}
}
