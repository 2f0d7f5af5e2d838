package flatfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// maxHeld is the most that is held in memory of something that must be read out of order.
const maxHeld = 1 << 30

// stream is the content of a file, or of a member of an archive, uncompressed.
type stream struct {
	*bufio.Reader
	name   string
	parcel *parcel
	whole  *io.SectionReader // the same bytes, if they can be read in any order
}

// sample returns the next bytes without consuming them.
func (s *stream) sample() ([]byte, error) {
	b, err := s.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return b, nil
}

// random returns all of a stream that has not been read yet, for reading in any order.
func (s *stream) random() (*io.SectionReader, error) {
	if s.whole == nil {
		data, err := io.ReadAll(io.LimitReader(s, maxHeld+1))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		} else if len(data) > maxHeld {
			return nil, fmt.Errorf("%s must be read out of order, and is over %d MB; unpack it to a file of its own", s.name, maxHeld>>20)
		}
		s.whole = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	return s.whole, nil
}

// parcel is a file on disk. It holds one stream or, if it is an archive, several.
type parcel struct {
	path     string
	fellows  []string // all the files of the input
	layout   Layout
	content  *stream
	members  *members // nil unless it is an archive
	taken    bool     // of one that is not
	unpacked allowance
	opened   []*os.File
}

// openParcel copies the file's bytes to seen, all of them by the time that next returns io.EOF.
func openParcel(path string, l Layout, seen io.Writer) (*parcel, error) {
	p := &parcel{path: path, layout: l, unpacked: l.allowance()}
	f, whole, err := p.open(path)
	if err != nil {
		return nil, err
	}
	if p.content, err = p.stream(filepath.Base(path), io.TeeReader(f, seen), whole); err == nil {
		p.members, err = p.list()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// open opens a file until the parcel is closed. A pipe has no whole.
func (p *parcel) open(path string) (f *os.File, whole *io.SectionReader, err error) {
	if f, err = os.Open(path); err != nil {
		return nil, nil, err
	}
	p.opened = append(p.opened, f)
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		whole = io.NewSectionReader(f, 0, info.Size())
	}
	return f, whole, nil
}

func (p *parcel) stream(name string, from io.Reader, whole *io.SectionReader) (*stream, error) {
	s := &stream{bufio.NewReaderSize(from, sampleSize), name, p, whole}
	if u, err := p.uncompress(s.Reader); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if u != nil {
		s.Reader, s.whole = bufio.NewReaderSize(u, sampleSize), nil
	}
	return s, nil
}

// next returns the next stream of records, or io.EOF. Earlier ones can no longer be read.
func (p *parcel) next() (*stream, error) {
	if p.members != nil {
		if s, err := p.members.next(); !errors.Is(err, io.EOF) {
			return s, err
		}
	} else if !p.taken && !p.layout.passesOver(p.content.name) {
		p.taken = true
		return p.content, nil
	}
	if _, err := io.Copy(io.Discard, p.content); err != nil {
		return nil, fmt.Errorf("%s: %w", p.content.name, err)
	}
	return nil, io.EOF
}

func (p *parcel) Close() (err error) {
	for _, f := range p.opened {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Unpack calls each with the content of a file, uncompressed, or with that of
// each member of an archive. Only the layout's Members and MaxUnpacked count.
func Unpack(path string, l Layout, each func(io.Reader) error) error {
	l.Format = XLSX // so that a workbook is content too
	p, err := openParcel(path, l, io.Discard)
	if err != nil {
		return err
	}
	defer p.Close()
	for {
		s, err := p.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
}
