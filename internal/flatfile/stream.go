package flatfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/zeebo/xxh3"
)

// digest is the checksum and size of a date's files as they are on disk.
type digest struct {
	hash  xxh3.Hasher
	bytes int64
	files int
}

func (d *digest) Write(b []byte) (int, error) {
	d.bytes += int64(len(b))
	return d.hash.Write(b)
}

// nextFile makes the sum depend on where one file ends and the next begins.
func (d *digest) nextFile() {
	if d.files++; d.files == 1 {
		d.hash.Reset()
	} else {
		_, _ = d.hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(d.bytes)))
	}
}

func (d *digest) String() string { return fmt.Sprintf("xxh3:%x", d.hash.Sum128().Bytes()) }

// Checksum returns the Totals.Checksum that reading these files would give. It
// refuses a pipe, as it would leave nothing to read.
func Checksum(paths []string) (string, error) {
	var d digest
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return "", fmt.Errorf("%s can be read only once, so it cannot be compared with earlier loads; save it to a file", path)
		}
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		d.nextFile()
		_, err = io.Copy(&d, f)
		if err = errors.Join(err, f.Close()); err != nil {
			return "", err
		}
	}
	return d.String(), nil
}

// stream is a file's content, uncompressed.
type stream struct {
	*bufio.Reader
	io.Closer
	name string
}

// openStream copies the file's bytes to seen as they are read.
func openStream(path string, seen io.Writer) (*stream, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &stream{bufio.NewReaderSize(io.TeeReader(f, seen), sampleSize), f, filepath.Base(path)}
	if magic, _ := s.Peek(3); bytes.Equal(magic, []byte{0x1F, 0x8B, 8}) {
		z, err := gzip.NewReader(s.Reader)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("%s: %w", s.name, gzipError(err))
		}
		s.Reader = bufio.NewReaderSize(&gunzip{z: z}, sampleSize)
	}
	return s, nil
}

// sample returns the next bytes without consuming them.
func (s *stream) sample() ([]byte, error) {
	b, err := s.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return b, nil
}

// gunzip keeps a damaged stream from passing for a short one.
type gunzip struct {
	z   *gzip.Reader
	err error
}

func (g *gunzip) Read(b []byte) (n int, _ error) {
	if g.err == nil {
		if n, g.err = g.z.Read(b); g.err != nil && !errors.Is(g.err, io.EOF) {
			g.err = gzipError(g.err)
		}
	}
	return n, g.err
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the gzip data is truncated; have the file sent again")
	}
	return fmt.Errorf("the gzip data is damaged: %w", err)
}
