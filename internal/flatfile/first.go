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
	f, err := openFile(path, l, nil, sampleSize, io.Discard)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	fields, _, err := f.readHeader()
	return fields, err
}
