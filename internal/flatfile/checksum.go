package flatfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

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
	for _, path := range withMemos(paths) {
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
