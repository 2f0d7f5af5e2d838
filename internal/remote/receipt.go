package remote

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dayend/internal/whole"
)

// file is one version of a remote file.
type file struct {
	Name string
	Size int64
	Time int64 // in seconds, by the server's clock
}

// key is a local name for this version, and for no other.
func (f file) key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", f.Size, f.Time, f.Name))
	return fmt.Sprintf("%x", sum[:16])
}

func (f file) compare(g file) int {
	return cmp.Or(cmp.Compare(f.Time, g.Time), cmp.Compare(f.Name, g.Name))
}

// receipt lists a delivery's files, the marker last. It is stored under the
// marker's key, as a gob because JSON would spoil a name in GBK.
type receipt []file

func (r receipt) marker() file { return r[len(r)-1] }

const receiptEnding = ".receipt"

func (s *scan) receiptPath(key string) string { return filepath.Join(s.state, key+receiptEnding) }

func (s *scan) receipt(key string) (r receipt, err error) {
	f, err := os.Open(s.receiptPath(key))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := gob.NewDecoder(f).Decode(&r); err != nil || len(r) == 0 {
		return nil, fmt.Errorf("%s is damaged; remove it, and its marker is fetched again", f.Name())
	}
	return r, nil
}

// remember writes a receipt durably, whole or not at all.
func (s *scan) remember(r receipt) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(r); err != nil {
		return err
	}
	return whole.WriteFile(s.receiptPath(r.marker().key()), content.Bytes(), 0o600)
}

// reconcile returns the markers that have no receipt. It forgets those that are
// gone from the server, and drops their unfinished downloads. A finished one
// stays until it is placed, as it may be the only copy.
func (s *scan) reconcile(markers []file) (fresh []file, err error) {
	receipts, err := keysIn(s.state, "", receiptEnding)
	if err != nil {
		return nil, err
	}
	stages, err := s.stages()
	if err != nil {
		return nil, err
	}
	for _, m := range markers {
		key := m.key()
		if !receipts[key] {
			fresh = append(fresh, m)
		}
		delete(receipts, key)
		delete(stages, key)
	}
	for key := range stages {
		if !receipts[key] {
			err = errors.Join(err, os.RemoveAll(s.stage(key)))
		}
	}
	for key := range receipts {
		if !stages[key] {
			err = errors.Join(err, os.Remove(s.receiptPath(key)))
		}
	}
	return fresh, err
}

// keysIn returns the set of what stands between prefix and suffix in a folder's names.
func keysIn(folder, prefix, suffix string) (map[string]bool, error) {
	entries, err := os.ReadDir(folder)
	keys := map[string]bool{}
	for _, entry := range entries {
		rest, starts := strings.CutPrefix(entry.Name(), prefix)
		if key, ends := strings.CutSuffix(rest, suffix); starts && ends {
			keys[key] = true
		}
	}
	return keys, err
}
