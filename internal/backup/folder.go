package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/whole"
)

// vetPlace refuses to replace anything but the same job's latest set.
func vetPlace(o Order) error {
	switch entries, err := os.ReadDir(o.Dir); {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return nil
	case err != nil:
		return err
	case o.Job == "":
		return fmt.Errorf("%s is already there; name a new folder", o.Dir)
	}
	sets, err := setsOf(filepath.Dir(o.Dir), o.Job)
	switch at := slices.Index(sets, o.Dir); {
	case err != nil:
		return err
	case at < 0:
		return fmt.Errorf("%s is already there, and is not a set of %s; move it away", o.Dir, o.Job)
	case at < len(sets)-1:
		return fmt.Errorf("%s holds the tables as they were then, and would be replaced by what they hold now. To keep it: dayend done %s --date %s",
			o.Dir, o.Job, o.Date)
	}
	return nil
}

// setsOf returns a job's sets in a folder, oldest first.
func setsOf(parent, job string) (sets []string, _ error) {
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if date, err := calendar.Parse(entry.Name()); err == nil && entry.IsDir() {
			if s, err := Open(filepath.Join(parent, entry.Name())); err == nil && s.Job == job && s.Date == date {
				sets = append(sets, s.Dir)
			}
		}
	}
	return sets, err
}

// Prune removes all but the latest n of the sets that the same job made beside
// this one, and never this one. It returns those that it removed.
func (s *Set) Prune(n int) ([]string, error) {
	sets, err := setsOf(filepath.Dir(s.Dir), s.Job)
	old := slices.DeleteFunc(sets[:max(0, len(sets)-n)], func(dir string) bool { return dir == s.Dir })
	for _, dir := range old {
		err = errors.Join(err, os.Rename(dir, hidden(dir, "old")), os.RemoveAll(hidden(dir, "old")))
	}
	return old, err
}

func hidden(dir, ending string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+"."+ending)
}

// makeDraft makes the hidden folder that a set is written in, and removes any that a crash left.
func makeDraft(dir string) (string, error) {
	parent, prefix := filepath.Split(hidden(dir, "tmp"))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(parent, entry.Name())))
		}
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, prefix)
}

// publish gives a finished draft its name. What had the name goes only after that.
func publish(draft, dir string) error {
	err := filepath.WalkDir(draft, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return whole.SyncFolder(path)
	})
	if err != nil {
		return err
	}
	old := hidden(dir, "old")
	if _, err := os.Lstat(dir); err == nil {
		if err := errors.Join(os.RemoveAll(old), os.Rename(dir, old)); err != nil {
			return err
		}
	}
	if err := errors.Join(os.Rename(draft, dir), whole.SyncFolder(filepath.Dir(dir))); err != nil {
		return err
	}
	return os.RemoveAll(old)
}
