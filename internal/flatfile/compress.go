package flatfile

import (
	"bufio"
	"bytes"
	"cmp"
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

// uncompress returns the content of gzip, zstd or bzip2 data, which are known
// by their first bytes, and nil for any other.
func (p *parcel) uncompress(r *bufio.Reader) (*unpacker, error) {
	magic, _ := r.Peek(10) // reading gives the error again
	u := &unpacker{within: &p.unpacked}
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
		return nil, nil
	}
	if u.err != nil {
		return nil, damaged(u.method, u.err)
	}
	return u, nil
}

// allowance counts what a file has unpacked to.
type allowance struct{ limit, spent uint64 }

func (l Layout) allowance() allowance {
	return allowance{limit: uint64(cmp.Or(l.MaxUnpacked, DefaultMaxUnpacked))}
}

func (a *allowance) spend(bytes uint64) error {
	if bytes > a.limit-a.spent {
		return unpackError(fmt.Sprintf("it unpacks to more than max_unpacked, %d bytes", a.limit))
	}
	a.spent += bytes
	return nil
}

// unpacker keeps a damaged stream from passing for a short one.
type unpacker struct {
	method string
	from   io.Reader
	within *allowance // nil if its size was known, and has been spent
	err    error
}

func (u *unpacker) Read(b []byte) (n int, _ error) {
	if u.err != nil {
		return 0, u.err
	}
	if n, u.err = u.from.Read(b); u.err != nil && !errors.Is(u.err, io.EOF) {
		u.err = damaged(u.method, u.err)
	} else if u.within != nil {
		if err := u.within.spend(uint64(n)); err != nil {
			n, u.err = 0, err
		}
	}
	return n, u.err
}

// unpackError wraps nothing, so that no reader takes it for the end of its input.
type unpackError string

func (e unpackError) Error() string { return string(e) }

// damaged explains an error in unpacking, unless an outer layer has.
func damaged(method string, err error) error {
	if explained, ok := errors.AsType[unpackError](err); ok {
		return explained
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return unpackError(fmt.Sprintf("the %s data is truncated; have the file sent again", method))
	}
	return unpackError(fmt.Sprintf("the %s data is damaged: %v", method, err))
}
