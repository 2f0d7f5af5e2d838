package intake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/whole"
)

// Exists reports whether there may be something at a path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Move takes those of the named files that are in one folder to another,
// durably. It never replaces a file.
func Move(from, to string, names ...string) error {
	moved := false
	for _, name := range names {
		if !Exists(filepath.Join(from, name)) {
			continue
		}
		if Exists(filepath.Join(to, name)) {
			return fmt.Errorf("%s is already there", filepath.Join(to, name))
		}
		if err := rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
		moved = true
	}
	if !moved {
		return nil
	}
	return whole.SyncFolder(to)
}

// Rename renames a file or a folder durably.
func Rename(from, to string) error {
	if err := rename(from, to); err != nil {
		return err
	}
	return whole.SyncFolder(filepath.Dir(to))
}

func rename(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Files returns the names of the files in a folder, which may be absent.
func Files(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// DayFolder returns SYSTEM/DAY for the day on the clock, or DAY with no job.
func DayFolder(p *project.Project, job *project.Job) string {
	day := calendar.Of(time.Now().In(p.Timezone)).Compact()
	if job == nil {
		return day
	}
	return filepath.Join(strings.ToUpper(job.System()), day)
}

// Taken reports whether any of the names is in a folder.
func Taken(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Exists(filepath.Join(dir, name)) })
}

// Resting returns the folder, relative to the home, that files of a fate go to.
func Resting(p *project.Project, job *project.Job, fate Fate, names []string) string {
	dir := filepath.Join(FailDir, string(fate), DayFolder(p, job))
	if Taken(filepath.Join(p.Home, dir), names) {
		return filepath.Join(dir, time.Now().In(p.Timezone).Format("150405.000000"))
	}
	return dir
}

// All returns the delivery's markers, and then its data files. If they are moved
// in that order and a crash comes between, what stays behind starts nothing.
func (d Delivery) All() []string { return slices.Concat(d.Markers, d.Names()) }
