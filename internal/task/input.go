package task

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/intake"
	"dayend/internal/repository"
)

// Input is the files of one date. Paths are relative to the home.
type Input struct {
	Dir      string   // where the new ones are
	New      []string // their names; for a command, with the queued control file last
	Archived []string // paths of those that are read where they are
	Listed   bool     // a control file says that the new ones are all
	Checksum string   // of the new ones, if it is known

	// Delivery is set if Dir is intake.ReceiveDir, where nothing has been verified yet.
	Delivery intake.Delivery
}

// Empty reports whether there is no file.
func (in Input) Empty() bool { return len(in.New)+len(in.Archived) == 0 }

// in returns the files' paths in order of name, when the new ones are in dir.
func (in Input) in(dir string) []string {
	paths := slices.Clone(in.Archived)
	for _, name := range in.New {
		paths = append(paths, filepath.Join(dir, name))
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	return paths
}

// Received returns a delivery as an input.
func Received(d intake.Delivery) Input {
	return Input{Dir: intake.ReceiveDir, New: d.Names(), Listed: d.Control != "", Delivery: d}
}

// Folder returns, as an input, the files in a folder that holds one run's alone.
func (s Site) Folder(dir string) (Input, error) {
	names, err := intake.Files(s.path(dir))
	checksum, _ := intake.QueuedChecksum(s.Home, dir)
	if at := slices.IndexFunc(names, intake.IsQueuedName); at >= 0 {
		control := names[at]
		names = append(slices.Delete(names, at, at+1), control)
	}
	return Input{Dir: dir, New: names, Listed: intake.HasControl(s.path(dir)), Checksum: checksum}, err
}

// Left returns the files that an attempt did not give back to their sender, for
// the next to use. A table job's are left only by an attempt that is not Done.
func (s Site) Left(a repository.Attempt) (Input, error) {
	switch {
	case a.Origin == "" || a.Origin == intake.ReceiveDir:
		return Input{}, nil
	case a.Connection != "":
		in, err := s.Folder(a.Origin)
		in.Archived = slices.DeleteFunc(slices.Clone(a.Files), func(path string) bool { return filepath.Dir(path) == archiveDir(a) })
		return in, err
	case strings.HasPrefix(a.Origin, intake.QueueDir):
		return s.Folder(a.Origin)
	}
	in := Input{Dir: a.Origin, New: baseNames(a.Files), Checksum: a.Checksum}
	for _, name := range in.New {
		// A step that has run may have used a file up. The control file is always there.
		if path := filepath.Join(in.Dir, name); !intake.Exists(s.path(path)) && (a.Outcome == repository.Done || intake.IsQueuedName(name)) {
			if len(in.New) == 1 {
				return Input{}, nil
			}
			return Input{}, fmt.Errorf("%s is gone; send the files and their control file again", path)
		}
	}
	return in, nil
}

func baseNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return names
}

// Over returns the input when other files had come for the date before. A file
// takes the place of the one with its name. One with a new name might be a
// correction or an addition, so it needs all the old ones beside it.
func (in Input) Over(earlier []string) (Input, error) {
	in.Archived = slices.DeleteFunc(slices.Clone(earlier), func(path string) bool { return slices.Contains(in.New, filepath.Base(path)) })
	if len(in.Archived) > 0 && len(in.Archived)+len(in.New) > len(earlier) {
		return Input{}, fmt.Errorf("%s has %s, and %s came for that date before. To replace a file, give the new one its name; "+
			"to add one, copy the earlier ones into %s too", in.Dir, strings.Join(in.New, ", "), strings.Join(in.Archived, ", "), intake.ReceiveDir)
	}
	return in, nil
}

// Paths returns where the files now are.
func (in Input) Paths() []string { return in.in(in.Dir) }

func (s Site) paths(relative []string) []string {
	paths := make([]string, len(relative))
	for i, path := range relative {
		paths[i] = s.path(path)
	}
	return paths
}

// VetArchive makes sure that the input will find an attempt's archived files as they were loaded.
func (s Site) VetArchive(in Input, a repository.Attempt) error {
	if len(in.Archived) == 0 || len(a.Files) == 0 {
		return nil
	} else if Extracted(a) {
		return s.vetExtracted(a)
	}
	checksum, err := flatfile.Checksum(s.paths(a.Files))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("an archived file of %s %s is gone: %w. Restore it, or put a copy in %s and name that date in the rerun", a.Job, a.Date, err, intake.ReceiveDir)
	case err == nil && checksum != a.Checksum:
		return fmt.Errorf("%s is not as it was when it was loaded; a corrected file belongs in %s", strings.Join(a.Files, " or "), intake.ReceiveDir)
	}
	return err
}
