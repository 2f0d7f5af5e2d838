package flatfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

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
	if s.Reader, err = Uncompressed(s.Reader); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", s.name, err)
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
