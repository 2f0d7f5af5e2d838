package flatfile

import (
	"errors"
	"io"
)

// FirstRecord returns the fields of a delimited file's header, as they are
// written, or of its first record if it has no header.
func FirstRecord(path string, l Layout) ([]string, error) {
	if err := errors.Join(l.Check(nil)...); err != nil {
		return nil, err
	}
	p, err := openParcel(path, l, io.Discard)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	s, err := p.next()
	if err != nil {
		return nil, err
	}
	f, err := openFile(s, l, nil, sampleSize)
	if err != nil {
		return nil, err
	}
	fields, _, err := f.readHeader()
	return fields, err
}
