package intake

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// count accepts a count of lines, as wc gives it, or of records. That of an archive is of all that is read from it.
func (d Delivery) count(item marker.Item, path string) error {
	var in flatfile.Input
	if table := d.Job.Table; d.Job.Kind == project.Load {
		if d.Job.FileOf(item.Name, d.Date) != table.File {
			table = d.Job.Initial
		}
		in = flatfile.Input{Paths: []string{path}, Layout: table.Layout, Columns: table.Columns}
	}
	format := in.Layout.Format
	if format == flatfile.DBase && flatfile.IsMemo(item.Name) {
		return nil
	}
	var t tally
	if err := flatfile.Unpack(path, in.Layout, t.add); err != nil {
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return err
		} else if in.Paths == nil && errors.Is(err, flatfile.ErrEncrypted) { // the job's script may have the password
			return nil
		}
		return faultf(Corrupt, "%s: %v", d, err)
	}
	rows, lineless := t.lines, format == flatfile.DBase || format == flatfile.XLSX || format == flatfile.Parquet
	switch {
	case !lineless && (item.Rows == t.lines || item.Rows == t.ends):
		return nil
	case in.Paths != nil:
		records, all, err := flatfile.Count(in)
		if rows = records; err != nil || item.Rows == records || item.Rows == all {
			return nil //nolint:nilerr // the load fails, and says why
		}
	case t.opaque, (t.binary || t.ends == 0) && t.bytes > 0 && t.bytes%item.Rows == 0:
		return nil
	}
	return faultf(Corrupt, "%s says that %s has %d rows, but it has %d", d, item.Name, item.Rows, rows)
}

// tally is what a file's content looks like.
type tally struct {
	bytes, ends, lines int64
	binary, opaque     bool // opaque: it is packed, or a table of its own kind
}

func (t *tally) add(content io.Reader) error {
	buffer, last := make([]byte, 64<<10), byte('\n')
	for first := true; ; first = false {
		n, err := io.ReadFull(content, buffer)
		b := buffer[:n]
		if first {
			t.binary = t.binary || bytes.IndexByte(b, 0) >= 0
			t.opaque = t.opaque || flatfile.NotText(b) != nil
		}
		if ends := int64(bytes.Count(b, []byte{'\n'})); n > 0 {
			t.bytes, t.ends, t.lines, last = t.bytes+int64(n), t.ends+ends, t.lines+ends, b[n-1]
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if last != '\n' {
		t.lines++
	}
	return nil
}
