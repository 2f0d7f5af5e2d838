package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// ReceiveDir is where source systems put their files.
const ReceiveDir = "DATA/receive"

// An attempt moves its new files to a folder of its own before it reads them,
// so that what is archived is what was read. One rename archives that folder.
func claimDir(a repository.Attempt) string { return filepath.Join("DATA/process", label(a)) }

func archiveDir(a repository.Attempt) string {
	return filepath.Join("DATA/complete", folder(a), label(a))
}

// Input is the files of one date.
type Input struct {
	Received []string // names in ReceiveDir
	Archived []string // paths in the home
}

// Empty reports whether there is no file.
func (in Input) Empty() bool { return len(in.Received)+len(in.Archived) == 0 }

// in returns the files' paths in order of name, when the received ones are in dir.
func (in Input) in(dir string) []string {
	paths := slices.Clone(in.Archived)
	for _, name := range in.Received {
		paths = append(paths, filepath.Join(dir, name))
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return paths
}

func (s Site) paths(relative []string) []string {
	paths := make([]string, len(relative))
	for i, path := range relative {
		paths[i] = s.path(path)
	}
	return paths
}

// Received returns the names of a date's files in ReceiveDir.
func (s Site) Received(pattern project.FilePattern, date calendar.Date) ([]string, error) {
	names := []string{pattern.For(date)}
	if strings.Contains(names[0], "*") {
		entries, err := os.ReadDir(s.path(ReceiveDir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		names = nil
		for _, entry := range entries {
			if pattern.Matches(entry.Name(), date) {
				names = append(names, entry.Name())
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(s.Home, ReceiveDir, name))
		return errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()
	}), nil
}

// Correct returns a date's input when some files were received after others had
// been archived. A file takes the place of the one with its name. One with a new
// name might be a correction or an addition, so it needs all the old ones beside it.
func Correct(archived, received []string) (Input, error) {
	in := Input{Received: received, Archived: slices.DeleteFunc(slices.Clone(archived), func(path string) bool {
		return slices.Contains(received, filepath.Base(path))
	})}
	if len(in.Archived) > 0 && len(in.Archived)+len(received) > len(archived) {
		return Input{}, fmt.Errorf("%s has %s, and %s was loaded for that date before. To replace a file, give the new one its name; "+
			"to add one, copy the earlier ones into %[1]s too", ReceiveDir, strings.Join(received, ", "), strings.Join(in.Archived, ", "))
	}
	return in, nil
}

// VetArchive makes sure that the input will find an attempt's archived files as they were loaded.
func (s Site) VetArchive(in Input, a repository.Attempt) error {
	if len(in.Archived) == 0 {
		return nil
	}
	checksum, err := flatfile.Checksum(s.paths(a.Files))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("an archived file of %s %s is gone: %w. Restore it, or put a copy in %s and name that date in the rerun", a.Job, a.Date, err, ReceiveDir)
	case err == nil && checksum != a.Checksum:
		return fmt.Errorf("%s is not as it was when it was loaded; a corrected file belongs in %s", strings.Join(a.Files, " or "), ReceiveDir)
	}
	return err
}

func (s Site) claim(a repository.Attempt, in Input) error {
	for _, name := range in.Received {
		if err := move(filepath.Join(s.Home, ReceiveDir, name), filepath.Join(s.Home, claimDir(a), name)); err != nil {
			return err
		}
	}
	return nil
}

func (s Site) archive(a repository.Attempt) error {
	if _, err := os.Stat(s.path(claimDir(a))); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return move(s.path(claimDir(a)), s.path(archiveDir(a)))
}

// giveBack returns claimed files to ReceiveDir. One that has been sent again
// since goes to DATA/fail/error instead.
func (s Site) giveBack(a repository.Attempt) error {
	claimed := s.path(claimDir(a))
	entries, err := os.ReadDir(claimed)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		to := filepath.Join(s.Home, ReceiveDir, entry.Name())
		if _, err := os.Lstat(to); err == nil {
			to = filepath.Join(s.Home, "DATA/fail/error", label(a), entry.Name())
		}
		if err := move(filepath.Join(claimed, entry.Name()), to); err != nil {
			return err
		}
	}
	return os.Remove(claimed)
}

// move renames a file or folder durably.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
