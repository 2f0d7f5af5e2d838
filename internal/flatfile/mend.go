package flatfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"dayend/internal/schema"
)

// Mend writes the file at path to dst, uncompressed, without the rejects, which
// must all be this file's. The fixed records take the place of the first reject,
// or go at the end if there is none. They are in the file's own encoding; if an
// editor has plainly saved them as UTF-8, they are converted back.
//
// Mend fails if the file does not hold each reject's bytes at its offset. What
// it has written by then is incomplete.
func Mend(dst io.Writer, path string, layout Layout, rejects []Reject, fixed []byte) error {
	if err := Mendable(layout, rejects...); err != nil {
		return err
	}
	var both [2]*parcel // one to learn the file's syntax from, and one to copy
	for i := range both {
		var err error
		if both[i], err = openParcel(path, layout, io.Discard); err != nil {
			return err
		}
		defer both[i].Close()
	}
	src := both[1].content
	if both[1].members != nil {
		return errUnmendable("an archive")
	}
	f, err := openFile(both[0].content, layout, nil, blockSize)
	if err == nil && layout.Format != Mainframe { // no text editor has had its bytes
		fixed, err = f.asRecords(fixed)
	}
	if err != nil {
		return err
	}
	if len(rejects) == 0 {
		return f.appendRecords(dst, src, fixed)
	}
	var at int64
	for _, r := range slices.SortedFunc(slices.Values(rejects), func(a, b Reject) int { return cmp.Compare(a.Offset, b.Offset) }) {
		found := make([]byte, len(r.Raw))
		if _, err = io.CopyN(dst, src, r.Offset-at); err == nil {
			_, err = io.ReadFull(src, found)
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		if err != nil || r.Offset < at || !bytes.Equal(found, r.Raw) {
			return fmt.Errorf("%s:%d: the rejected record is not at byte %d; this is not the file that was loaded", f.name, r.Line, r.Offset)
		}
		if _, err := dst.Write(fixed); err != nil {
			return err
		}
		at, fixed = r.Offset+int64(len(r.Raw)), nil
	}
	_, err = io.Copy(dst, src)
	return err
}

// CountRecords estimates the number of fixed records that Mend would be given.
func CountRecords(l Layout, columns schema.Columns, fixed []byte) (n int) {
	if l.Format == Mainframe {
		cs, err := charsetNamed(l.Encoding)
		if err != nil {
			return 0
		}
		for s := frameSyntax(l, cs); ; n++ {
			_, size, _ := s.frame(fixed)
			if fixed = fixed[size:]; size == 0 {
				return n
			}
		}
	}
	lines := bytes.ReplaceAll(fixed, []byte(cmp.Or(l.RecordEnd, "\n")), []byte("\n"))
	n = len(bytes.FieldsFunc(lines, func(r rune) bool { return r == '\n' || r == '\r' }))
	width := 0
	for _, c := range columns {
		width += c.Width
	}
	if n == 1 && width > 0 { // they may abut
		return max(1, len(fixed)/width)
	}
	return n
}

// Mendable says why fixed records could not stand in place of these rejects, if they could not.
func Mendable(layout Layout, rejects ...Reject) error {
	if layout.Format == DBase || layout.Format == XLSX || layout.Format == Parquet {
		return errUnmendable("a file of the format " + string(layout.Format))
	} else if slices.ContainsFunc(rejects, func(r Reject) bool { return strings.Contains(r.File, "/") }) {
		return errUnmendable("an archive")
	}
	return nil
}

func errUnmendable(what string) error {
	return fmt.Errorf("fixed records cannot be put into %s; put a corrected copy of the whole in DATA/receive, and rerun without --fixed", what)
}

// asRecords undoes what an editor does to records: a byte order mark, another
// encoding, a last line end added or dropped.
func (f *file) asRecords(fixed []byte) ([]byte, error) {
	marked, mark := byteOrderMark(fixed)
	fixed = fixed[mark:]
	switch {
	case marked == "utf-8", mark == 0 && f.plainlyUTF8(fixed),
		mark == 0 && f.family == familyUTF16 && bytes.IndexByte(fixed, 0) < 0 && utf8.Valid(fixed):
		var ok bool
		if fixed, ok = f.encode(string(fixed)); !ok {
			return nil, fmt.Errorf("the fixed records have characters that cannot be written in %s", f.charset.name)
		}
	case mark > 0 && marked != f.charset.name && (marked != "gb18030" || f.charset.name != "gbk"):
		return nil, fmt.Errorf("the fixed records are in %s, but %s is in %s", marked, f.name, f.charset.name)
	}
	if f.blank(fixed) {
		return nil, nil
	}
	if f.end != nil && bytes.HasSuffix(fixed, f.end) {
		return fixed, nil
	}
	fixed = bytes.TrimSuffix(bytes.TrimSuffix(fixed, f.ascii("\n")), f.ascii("\r"))
	return slices.Concat(bytes.TrimSuffix(fixed, f.end), f.end), nil
}

// appendRecords copies src, then records, and sees that they start a line.
func (f *file) appendRecords(dst io.Writer, src *stream, records []byte) error {
	for {
		tail, err := src.sample()
		if err != nil {
			return err
		}
		if len(tail) < sampleSize {
			for len(records) > 0 && bytes.HasSuffix(tail, f.ctrlZ) {
				tail = tail[:len(tail)-len(f.ctrlZ)]
			}
			if len(records) > 0 && len(tail) > 0 && !bytes.HasSuffix(tail, f.end) {
				records = slices.Concat(f.end, records)
			}
			_, err = dst.Write(slices.Concat(tail, records))
			return err
		}
		if _, err := io.CopyN(dst, src, sampleSize/2); err != nil {
			return err
		}
	}
}
