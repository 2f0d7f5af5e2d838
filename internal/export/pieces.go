package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"math"
	"os"
	"path/filepath"
	"sort"

	"dayend/internal/marker"
	"dayend/internal/project"
	"dayend/internal/whole"
)

// pieces are an export's files, under their hidden names.
type pieces struct {
	order *Order
	done  []*piece // the last may still be open
}

// piece is one file. It counts what is written to it.
type piece struct {
	marker.Item
	file *whole.File
	sum  hash.Hash // nil if no marker asks for it
}

func (ps *pieces) add() (*piece, error) {
	if len(ps.done) == project.MaxPieces {
		return nil, fmt.Errorf("there would be more than %d pieces; raise split", project.MaxPieces)
	}
	o := ps.order
	path := filepath.Join(o.Folder, o.PieceFor(o.Date, len(ps.done)+1))
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is there, and is not a plain file", path)
	}
	file, err := whole.Create(path, 0o666)
	if err != nil {
		return nil, err
	}
	p := &piece{Item: marker.Item{Name: filepath.Base(path)}, file: file}
	if ps.done = append(ps.done, p); marker.HasSums(o.MarkerFor(o.Date)) {
		p.sum = sha256.New()
	}
	return p, nil
}

func (ps *pieces) discard() {
	for _, p := range ps.done {
		p.file.Discard()
	}
	ps.done = nil
}

func (p *piece) Write(b []byte) (int, error) {
	if p.Size += int64(len(b)); p.sum != nil {
		p.sum.Write(b)
	}
	return p.file.Write(b)
}

// A form is a format's way of filling one piece at a time.
type form interface {
	// open starts a piece, and returns the bytes that it needs beside its rows.
	open(p *piece) (overhead int, err error)

	// close ends it, after the row with the given number.
	close(p *piece, row int64) error
}

// splitter deals rows out to pieces.
type splitter struct {
	*pieces
	form
	maxBytes, maxRows int
	progress          func(rows, bytes int64)

	current *piece
	room    int   // bytes left in it
	rows    int64 // in all the pieces
}

func newSplitter(o *Order, files *pieces, f form) *splitter {
	return &splitter{pieces: files, form: f, progress: o.Progress,
		maxBytes: cmp.Or(o.Split.Bytes, math.MaxInt), maxRows: cmp.Or(o.Split.Rows, math.MaxInt)}
}

// deal writes rows in runs that each fit a piece. Row i ends at ends[i] bytes.
func (s *splitter) deal(ends []int, write func(from, to int) error) error {
	for from, at := 0, 0; from < len(ends); {
		if s.current == nil {
			if err := s.next(); err != nil {
				return err
			}
		}
		n := sort.Search(min(len(ends)-from, s.maxRows-int(s.current.Rows)), func(i int) bool { return ends[from+i]-at > s.room })
		if n == 0 && s.current.Rows == 0 {
			return fmt.Errorf("row %d does not fit in a piece of %d bytes; raise split", s.rows+1, s.maxBytes)
		} else if n == 0 {
			if err := s.end(); err != nil {
				return err
			}
			continue
		}
		if err := write(from, from+n); err != nil {
			return err
		}
		from += n
		s.room, at = s.room-(ends[from-1]-at), ends[from-1]
		s.rows, s.current.Rows = s.rows+int64(n), s.current.Rows+int64(n)
	}
	if s.progress != nil {
		s.progress(int64(len(ends)), 0)
	}
	return nil
}

func (s *splitter) next() (err error) {
	if s.current, err = s.add(); err != nil {
		return err
	}
	overhead, err := s.open(s.current)
	s.room = s.maxBytes - overhead
	return err
}

// end closes the current piece. With no rows at all, there is still one.
func (s *splitter) end() error {
	if len(s.done) == 0 {
		if err := s.next(); err != nil {
			return err
		}
	}
	p := s.current
	s.current = nil
	if err := s.close(p, s.rows); err != nil {
		return err
	}
	if p.Size > int64(s.maxBytes) {
		return fmt.Errorf("%s came to %d bytes, and a piece has at most %d; raise split", p.Name, p.Size, s.maxBytes)
	}
	if p.sum != nil {
		p.Sum = hex.EncodeToString(p.sum.Sum(nil))
	}
	return nil
}
