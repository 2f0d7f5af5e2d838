package remote

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"dayend/internal/whole"
)

// stage returns the hidden folder of the delivery whose marker has a key.
func (s *scan) stage(key string) string { return filepath.Join(s.receive, s.stagePrefix()+key) }

func (s *scan) stagePrefix() string { return ".remote." + s.Name + "." }

func (s *scan) stages() (map[string]bool, error) { return keysIn(s.receive, s.stagePrefix(), "") }

// placeLeftovers places what earlier scans downloaded and could not, the oldest first.
func (s *scan) placeLeftovers() error {
	stages, err := s.stages()
	var receipts []receipt
	for key := range stages {
		if r, err := s.receipt(key); err == nil {
			receipts = append(receipts, r)
		} else if !errors.Is(err, os.ErrNotExist) {
			s.problems = append(s.problems, err)
		}
	}
	slices.SortFunc(receipts, func(a, b receipt) int { return a.marker().compare(b.marker()) })
	for _, r := range receipts {
		s.note(r.marker(), s.place(r))
	}
	return err
}

// place moves what is staged of a delivery into receive. If it cannot, later
// deliveries of the same names wait too, so that a correction comes last.
func (s *scan) place(r receipt) error {
	err := errUnready
	if !slices.ContainsFunc(r, func(f file) bool { return s.held[f.Name] }) {
		err = s.move(r)
	}
	if err != nil {
		for _, f := range r {
			s.held[f.Name] = true
		}
	}
	return err
}

func (s *scan) move(r receipt) error {
	stage := s.stage(r.marker().key())
	absent, err := s.absent(r, stage)
	if err != nil {
		return err
	}
	for _, f := range absent {
		if f == r.marker() { // a power cut must not leave it without its files
			if err := whole.SyncFolder(s.receive); err != nil {
				return err
			}
		}
		if err := os.Rename(filepath.Join(stage, f.key()), filepath.Join(s.receive, f.Name)); err != nil {
			return err
		}
		s.fetched = append(s.fetched, f.Name)
	}
	if err := whole.SyncFolder(s.receive); err != nil {
		return err
	}
	return os.RemoveAll(stage)
}

// absent returns the staged files that receive lacks. Nothing there is ever
// replaced: an equal file will do, and any other holds back the whole delivery.
// So does an equal marker that speaks of other files, as every empty one is equal.
func (s *scan) absent(r receipt, stage string) (absent []file, err error) {
	for _, f := range r {
		part := filepath.Join(stage, f.key())
		if _, err := os.Stat(part); errors.Is(err, os.ErrNotExist) {
			continue
		}
		switch same, err := sameContent(part, filepath.Join(s.receive, f.Name), f.Size); {
		case errors.Is(err, os.ErrNotExist):
			absent = append(absent, f)
		case err != nil:
			return nil, err
		case !same || f == r.marker() && len(absent) > 0:
			return nil, fmt.Errorf("another %s is waiting in %s; the new one follows when that is taken or moved away", f.Name, s.receive)
		}
	}
	return absent, nil
}

// sameContent reports whether target is a plain file with the bytes of part.
func sameContent(part, target string, size int64) (bool, error) {
	info, err := os.Lstat(target)
	if err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return false, err
	}
	theirs, err := checksum(target)
	if err != nil {
		return false, err
	}
	ours, err := checksum(part)
	return bytes.Equal(ours, theirs), err
}

func checksum(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return sum.Sum(nil), err
}
