package flatfile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most memory that a zstd file may ask for, as the zstd program has it.
const maxWindow = 128 << 20

var bzip2Magic = regexp.MustCompile(`^BZh[1-9]1AY&SY`)

// Uncompressed returns the content of gzip, zstd or bzip2 data, which are known
// by their first bytes, and any other as it is.
func Uncompressed(r *bufio.Reader) (*bufio.Reader, error) {
	magic, _ := r.Peek(10) // reading gives the error again
	var u unpacker
	switch {
	case bytes.HasPrefix(magic, []byte("\x1F\x8B\x08")):
		u.method = "gzip"
		u.from, u.err = gzip.NewReader(r)
	case bytes.HasPrefix(magic, []byte("\x28\xB5\x2F\xFD")):
		u.method = "zstd"
		u.from, u.err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)) // so it has nothing to close
	case bzip2Magic.Match(magic):
		u.method, u.from = "bzip2", bzip2.NewReader(r)
	default:
		return r, nil
	}
	if u.err != nil {
		return nil, u.explain(u.err)
	}
	return bufio.NewReaderSize(&u, sampleSize), nil
}

// unpacker keeps a damaged stream from passing for a short one.
type unpacker struct {
	method string
	from   io.Reader
	err    error
}

func (u *unpacker) Read(b []byte) (n int, _ error) {
	if u.err == nil {
		if n, u.err = u.from.Read(b); u.err != nil && !errors.Is(u.err, io.EOF) {
			u.err = u.explain(u.err)
		}
	}
	return n, u.err
}

func (u *unpacker) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the %s data is truncated; have the file sent again", u.method)
	}
	return fmt.Errorf("the %s data is damaged: %w", u.method, err)
}
