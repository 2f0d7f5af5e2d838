package export

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"dayend/internal/flatfile"
	"dayend/internal/warehouse"
)

// recordForm writes the formats that are a head and a run of records.
type recordForm struct {
	*flatfile.Encoder
	packed io.WriteCloser // the piece, through any compression
	to     io.Writer      // that, or spool
	last   []byte         // record

	// A dBASE file counts its records before the first, so they wait here.
	spool *os.File
}

func (o *Order) writeRecords(source warehouse.Source, files *pieces) error {
	encoder, err := flatfile.NewEncoder(o.Output)
	if err != nil {
		return err
	}
	f := &recordForm{Encoder: encoder}
	defer f.abandon()
	s := newSplitter(o, files, f)
	err = inOrder(source, o.Columns, func() stage {
		var records flatfile.Records
		write := func(from, to int) error { return f.write(&records, from, to) }
		return func(b numbered) (func() error, error) {
			return func() error { return s.deal(records.Ends, write) }, encoder.Encode(&records, b.RecordBatch, b.before)
		}
	})
	if err != nil {
		return err
	}
	return s.end()
}

func (f *recordForm) open(p *piece) (overhead int, err error) {
	head := f.Head(0)
	if f.packed, err = compress(p); err != nil {
		return 0, err
	}
	if f.to, f.last = f.packed, nil; f.Layout.Format != flatfile.DBase {
		_, err = f.to.Write(head)
	} else if f.spool, err = os.CreateTemp(filepath.Dir(p.file.Name()), ".spool"); err == nil {
		f.to, err = f.spool, os.Remove(f.spool.Name())
	}
	return len(head) + len(f.Tail()), err
}

func (f *recordForm) write(records *flatfile.Records, from, to int) error {
	f.last = append(f.last[:0], records.Between(to-1, to)...)
	_, err := f.to.Write(records.Between(from, to))
	return err
}

func (f *recordForm) close(p *piece, row int64) error {
	defer f.abandon()
	if p.Rows > 0 {
		if err := f.CanEnd(f.last, row); err != nil {
			return err
		}
	}
	rest := io.Reader(bytes.NewReader(f.Tail()))
	if f.spool != nil {
		rest = io.MultiReader(bytes.NewReader(f.Head(p.Rows)), io.NewSectionReader(f.spool, 0, math.MaxInt64), rest)
	}
	if _, err := io.Copy(f.packed, rest); err != nil {
		return err
	}
	packed := f.packed
	f.packed = nil
	return packed.Close()
}

// abandon lets go of whatever is still open.
func (f *recordForm) abandon() {
	if f.packed != nil {
		f.packed.Close()
	}
	if f.spool != nil {
		f.spool.Close()
	}
	f.packed, f.spool = nil, nil
}

// compress returns a writer that packs what it is given as the piece's name says.
func compress(p *piece) (io.WriteCloser, error) {
	switch ending := filepath.Ext(p.Name); strings.ToLower(ending) {
	case ".gz":
		return gzip.NewWriter(p), nil
	case ".zst":
		return zstd.NewWriter(p)
	case ".zip":
		archive := zip.NewWriter(p)
		member, err := archive.Create(strings.TrimSuffix(p.Name, ending))
		return closing{member, archive.Close}, err
	}
	return closing{p, func() error { return nil }}, nil
}

type closing struct {
	io.Writer
	close func() error
}

func (c closing) Close() error { return c.close() }
