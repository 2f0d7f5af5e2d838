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

// place moves what is staged of a delivery into receive. It replaces nothing: a
// file that is there already will do if it is the same, and otherwise holds
// back the whole delivery.
func (s *scan) place(r receipt) error {
	stage := s.stage(r.marker().key())
	var moves []file
	for _, f := range r {
		part, target := filepath.Join(stage, f.key()), filepath.Join(s.receive, f.Name)
		if _, err := os.Stat(part); errors.Is(err, os.ErrNotExist) {
			continue
		}
		switch same, err := sameContent(part, target, f.Size); {
		case errors.Is(err, os.ErrNotExist):
			moves = append(moves, f)
		case err != nil:
			return err
		case !same:
			return fmt.Errorf("a different %s is waiting in %s; the new one follows when that is taken or moved away", f.Name, s.receive)
		}
	}
	for _, f := range moves {
		if f == r.marker() { // a power cut must not leave it without its files
			if err := syncFolder(s.receive); err != nil {
				return err
			}
		}
		if err := os.Rename(filepath.Join(stage, f.key()), filepath.Join(s.receive, f.Name)); err != nil {
			return err
		}
		s.fetched = append(s.fetched, f.Name)
	}
	if err := syncFolder(s.receive); err != nil {
		return err
	}
	return os.RemoveAll(stage)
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
