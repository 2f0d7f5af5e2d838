package intake

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/marker"
)

// A statement is what a control file or marker says of a data file after its size and its rows.
type statement struct {
	marker  string // its path
	figures string
}

// Figures returns what the senders of claimed or archived data files stated after each one's size and rows.
func Figures(paths []string) ([][]string, error) {
	figures, byFolder := make([][]string, len(paths)), map[string]map[string]statement{}
	for i, path := range paths {
		dir, name := filepath.Split(path)
		if byFolder[dir] == nil {
			var err error
			if byFolder[dir], err = statements(dir); err != nil {
				return nil, err
			}
		}
		figures[i] = strings.Fields(byFolder[dir][name].figures)
	}
	return figures, nil
}

// statements returns those about the data files in a run's folder, by name.
func statements(dir string) (map[string]statement, error) {
	data, err := Files(dir)
	if err != nil {
		return nil, err
	}
	all := map[string]statement{}
	read := func(folder, only string) error {
		names, err := Files(folder)
		for _, own := range slices.DeleteFunc(names, func(own string) bool { return !marker.Is(own) }) {
			path := filepath.Join(folder, own)
			items, err := Announced(path)
			if err != nil {
				return err
			}
			marker.Resolve(own, items, data)
			for _, item := range items {
				if item.Figures != "" && (only == "" || only == item.Name) {
					all[item.Name] = statement{path, item.Figures}
				}
			}
		}
		return err
	}
	if notes := filepath.Join(dir, notesDir); Exists(notes) {
		err = read(notes, "")
	} else { // it was never queued
		err = read(dir, "")
	}
	for _, name := range data {
		err = errors.Join(err, read(filepath.Join(dir, earlierDir, name), name))
	}
	return all, err
}

// carry links files of one run's folder into another, each with the marker that states its figures.
// That gets a folder to itself, as it may also list files that have been sent again since.
func carry(from, to string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	stated, err := statements(from)
	for _, name := range names {
		err = errors.Join(err, os.Link(filepath.Join(from, name), filepath.Join(to, name)))
		if s, ok := stated[name]; ok {
			folder := filepath.Join(to, earlierDir, name)
			err = errors.Join(err, os.MkdirAll(folder, 0o750), os.Link(s.marker, filepath.Join(folder, filepath.Base(s.marker))))
		}
	}
	return err
}
