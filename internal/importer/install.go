package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dayend/internal/batch"
	"dayend/internal/project"
	"dayend/internal/whole"
)

// folder is where in the home an import leaves its report and its receipt.
const folder = "import/"

// Options says how to install.
type Options struct {
	DryRun bool
	Force  bool // replace files of jobs that were edited, and keep each as FILE.orig
}

// A receipt has the checksums of what an import wrote, by which the next one
// tells its own work from people's.
type receipt struct {
	Files    map[string]string `json:"files"`
	Settings map[string]string `json:"settings"`
}

func checksum(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

type installation struct {
	Options
	site          *Site
	home          string
	before, after receipt

	write   map[string][]byte // by path in the home
	remove  []string
	backups map[string][]byte
}

// Install writes the site's definitions and its report into a home, unless the
// home would then have a mistake in it. It leaves in s.Standings those whose
// jobs the home has, for the caller to take over.
func (s *Site) Install(home string, o Options) (*Report, error) {
	in := &installation{Options: o, site: s, home: home, write: map[string][]byte{}, backups: map[string][]byte{},
		after: receipt{map[string]string{}, map[string]string{}}}
	receiptPath := folder + s.Origin + ".json"
	if data, found, err := in.read(receiptPath); err != nil {
		return nil, err
	} else if found {
		if err := json.Unmarshal(data, &in.before); err != nil {
			return nil, fmt.Errorf("%s: %w; restore it, or remove it and use --force", receiptPath, err)
		}
	}
	if err := errors.Join(in.planJobs(), in.planSettings()); err != nil {
		return nil, err
	}
	p, err := in.check()
	if err != nil {
		return nil, err
	}
	s.Standings = slices.DeleteFunc(s.Standings, func(st batch.Standing) bool {
		_, defined := p.Lookup(st.Job)
		return !defined
	})
	report := &Report{Origin: s.Origin, DryRun: o.DryRun, Jobs: len(s.Jobs), Dates: len(s.Standings), Differences: s.Notes.sorted(),
		Written: append([]string{}, slices.Sorted(maps.Keys(in.write))...), Removed: append([]string{}, in.remove...)}
	if o.DryRun {
		return report, nil
	}
	sums, err := json.MarshalIndent(in.after, "", "  ")
	if err != nil {
		return nil, err
	}
	return report, in.commit(map[string][]byte{receiptPath: append(sums, '\n'), report.Path(): []byte(report.text(0))})
}

func (in *installation) read(path string) (data []byte, found bool, err error) {
	if data, err = os.ReadFile(filepath.Join(in.home, path)); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return data, err == nil, err
}

// planJobs decides on each file that this import has or the last one had.
func (in *installation) planJobs() error {
	files, err := in.site.jobFiles()
	if err != nil {
		return err
	}
	for path := range in.before.Files {
		if isJobs, _ := filepath.Match("jobs/*.yaml", path); isJobs && files[path] == nil {
			files[path] = nil
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		old, found, err := in.read(path)
		if err != nil {
			return err
		}
		wanted, last := files[path], in.before.Files[path]
		if wanted != nil {
			in.after.Files[path] = checksum(wanted)
		}
		switch edited := found && checksum(old) != last; {
		case bytes.Equal(old, wanted):
			continue
		case edited && in.Force:
			in.backups[path+".orig"] = old
		case edited && last == "":
			return batch.Usagef("%s was not written by this import, which needs its name; rename it, or replace it with --force", path)
		case edited:
			detail := "the import has nothing new for it"
			if in.after.Files[path] != last {
				detail = "its jobs have changed at the source since"
			}
			in.site.Notes.Add(keptFile, path, "%s", detail)
			in.after.Files[path] = last
			continue
		}
		if wanted == nil {
			in.remove = append(in.remove, path)
		} else {
			in.write[path] = wanted
		}
	}
	return nil
}

func (in *installation) planSettings() error {
	if _, err := project.ReadSettings(in.home); err != nil {
		return err
	}
	old, found, err := in.read(project.SettingsFile)
	if err != nil {
		return err
	}
	merged, err := in.mergeSettings(old)
	if !found || !bytes.Equal(merged, old) {
		in.write[project.SettingsFile] = merged
	}
	return err
}

// check opens the home as it would be: a scratch folder of the new files, and
// of links to all else.
func (in *installation) check() (*project.Project, error) {
	trial, err := os.MkdirTemp("", "dayend-import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(trial)
	if err := os.Mkdir(filepath.Join(trial, "jobs"), 0o700); err != nil {
		return nil, err
	}
	for path, data := range in.write {
		if err := os.WriteFile(filepath.Join(trial, path), data, 0o600); err != nil {
			return nil, err
		}
	}
	for _, dir := range []string{".", "jobs"} {
		entries, err := os.ReadDir(filepath.Join(in.home, dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !slices.Contains(in.remove, path) {
				if err := os.Symlink(filepath.Join(in.home, path), filepath.Join(trial, path)); err != nil && !errors.Is(err, fs.ErrExist) {
					return nil, err
				}
			}
		}
	}
	p, err := project.Open(trial, nil)
	if err != nil {
		advice := ""
		if len(in.site.Notes[keptFile]) > 0 {
			advice = " (edited files were kept; --force replaces them)"
		}
		return nil, batch.Usagef("nothing was written, because the home would have these mistakes%s:\n%s", advice, err.Error())
	}
	return p, nil
}

// commit writes the records last. If it stops halfway, the same import can be run again.
func (in *installation) commit(records map[string][]byte) error {
	for _, files := range []map[string][]byte{in.backups, in.write} {
		if err := in.replace(files); err != nil {
			return err
		}
	}
	for _, path := range in.remove {
		if err := os.Remove(filepath.Join(in.home, path)); err != nil {
			return err
		}
	}
	return in.replace(records)
}

// replace writes each file whole or not at all. One that exists keeps its mode, and any link to it.
func (in *installation) replace(files map[string][]byte) error {
	for name, data := range files {
		path, mode := filepath.Join(in.home, name), fs.FileMode(0o640)
		if info, err := os.Stat(path); err == nil {
			if path, err = filepath.EvalSymlinks(path); err != nil {
				return err
			}
			mode = info.Mode()
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		if err := whole.WriteFile(path, data, mode); err != nil {
			return err
		}
	}
	return nil
}
