package intake

import (
	"bufio"
	"bytes"
	"crypto"
	_ "crypto/md5" // senders choose the checksum
	_ "crypto/sha1"
	_ "crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// measure makes sure that the delivery's files, in dir, have their stated sizes.
func (d Delivery) measure(dir string) error {
	var short error
	for _, item := range d.Items {
		switch info, err := os.Lstat(filepath.Join(dir, item.Name)); {
		case errors.Is(err, fs.ErrNotExist):
			short = &Fault{Corrupt, fmt.Sprintf("%s lists %q, which is not there", d, item.Name), true}
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return faultf(Corrupt, "%s: %q is not a plain file", d, item.Name)
		case item.Size != marker.Unstated && info.Size() != item.Size:
			fault := faultf(Corrupt, "%s says that %s has %d bytes, but it has %d", d, item.Name, item.Size, info.Size())
			if fault.Short, short = info.Size() < item.Size, fault; !fault.Short {
				return fault
			}
		}
	}
	return short
}

// Verify makes sure that the delivery's files, in dir, are as their sender says.
func (d Delivery) Verify(dir string) error {
	if len(d.Markers) == 0 {
		return nil
	}
	if err := d.measure(dir); err != nil {
		return err
	}
	for _, item := range d.Items {
		path := filepath.Join(dir, item.Name)
		if item.Sum != "" {
			if sum, err := sumLike(item.Sum, path); err != nil {
				return err
			} else if sum != item.Sum {
				return faultf(Corrupt, "%s says that the checksum of %s is %s, but it is %s", d, item.Name, item.Sum, sum)
			}
		}
		if item.Rows > 0 && !d.Job.SkipRows {
			if err := d.count(item, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// Checksum returns what the ledger would keep of the delivery's files, in dir.
func (d Delivery) Checksum(dir string) (string, error) {
	paths := slices.Sorted(slices.Values(d.Names()))
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	if len(paths) == 0 {
		return "", nil
	}
	return flatfile.Checksum(paths)
}

func sumLike(stated, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := map[int]crypto.Hash{32: crypto.MD5, 40: crypto.SHA1, 64: crypto.SHA256}[len(stated)].New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// count accepts a count of lines, as wc gives it, or of records.
func (d Delivery) count(item marker.Item, path string) error {
	t, err := tallyOf(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	} else if err != nil {
		return faultf(Corrupt, "%s: %s: %v", d, item.Name, err)
	}
	rows := t.ends
	if t.bytes > 0 && t.last != '\n' {
		rows++
	}
	switch {
	case item.Rows == rows, item.Rows == t.ends:
		return nil
	case d.Job.Kind == project.Load && (d.Job.Table.Layout.Header || len(d.Job.Table.Columns) > 0):
		if rows, err = records(d.Job.Table, path); err != nil || item.Rows == rows {
			return nil //nolint:nilerr // the load fails, and says why
		}
	case t.archive, (t.binary || t.ends == 0) && t.bytes > 0 && t.bytes%item.Rows == 0:
		return nil
	}
	return faultf(Corrupt, "%s says that %s has %d rows, but it has %d", d, item.Name, item.Rows, rows)
}

// tally is what a file's content looks like.
type tally struct {
	bytes, ends     int64
	last            byte
	binary, archive bool
}

func (t *tally) Write(b []byte) (int, error) {
	if t.bytes == 0 {
		t.binary = bytes.IndexByte(b, 0) >= 0
		t.archive = bytes.HasPrefix(b, []byte("PK\x03\x04")) || bytes.HasPrefix(b, []byte("\x1f\x9d")) || len(b) > 262 && string(b[257:262]) == "ustar"
	}
	if len(b) > 0 {
		t.bytes, t.ends, t.last = t.bytes+int64(len(b)), t.ends+int64(bytes.Count(b, []byte{'\n'})), b[len(b)-1]
	}
	return len(b), nil
}

func tallyOf(path string) (t tally, err error) {
	f, err := os.Open(path)
	if err != nil {
		return t, err
	}
	defer f.Close()
	content, err := flatfile.Uncompressed(bufio.NewReaderSize(f, 64<<10))
	if err != nil {
		return t, err
	}
	_, err = io.Copy(&t, content)
	return t, err
}

func records(table *project.Table, path string) (int64, error) {
	r, err := flatfile.Open(flatfile.Input{Paths: []string{path}, Layout: table.Layout, Columns: table.Columns, AllowNew: true,
		OnReject: func(flatfile.Reject) error { return nil }})
	if err != nil {
		return 0, err
	}
	defer r.Close()
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.Totals().Records, nil
		} else if err != nil {
			return 0, err
		}
		batch.Release()
	}
}
