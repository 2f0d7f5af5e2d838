package intake

import (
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
