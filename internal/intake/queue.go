package intake

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// An accepted delivery has a folder in the queue, which is all the record that a
// restart needs. The folder is filled under a hidden name and then renamed, so
// it is whole if it is there. It holds the data files, the control file under
// its queued name, and in notesDir the markers as they came and the checksum.
const (
	notesDir     = ".markers"
	checksumFile = ".checksum"
	earlierDir   = notesDir + "/.earlier" // see carry
)

// Queued returns a run's folder in the queue, relative to the home.
func Queued(job string, date calendar.Date) string {
	return filepath.Join(QueueDir, job+"."+date.Compact())
}

// QueuedChecksum returns that of the files in a run's folder, and whether there is such a folder.
func QueuedChecksum(home, dir string) (string, bool) {
	checksum, _ := os.ReadFile(filepath.Join(home, dir, notesDir, checksumFile))
	return string(checksum), Exists(filepath.Join(home, dir))
}

// HasControl reports whether a run's folder came with a control file.
func HasControl(dir string) bool {
	names, _ := Files(filepath.Join(dir, notesDir)) // without one, nothing is taken to be whole
	return slices.ContainsFunc(names, marker.IsControl)
}

// Enqueue accepts a verified delivery, which may be empty. What was queued for
// the run before goes to fail/duplicate, but for files that markers alone add to.
func Enqueue(p *project.Project, d Delivery, checksum string) error {
	receive, final := filepath.Join(p.Home, ReceiveDir), filepath.Join(p.Home, Queued(d.Job.Name, d.Date))
	hidden := filepath.Join(filepath.Dir(final), "."+filepath.Base(final))
	err := fill(p, d, checksum, hidden, final)
	if err == nil {
		err = Discard(p, d.Job, d.Date, Duplicate)
	}
	if err == nil {
		err = Rename(hidden, final)
	}
	if err != nil {
		return errors.Join(err, unpack(hidden, receive))
	}
	return nil
}

func fill(p *project.Project, d Delivery, checksum, hidden, old string) error {
	receive, notes := filepath.Join(p.Home, ReceiveDir), filepath.Join(hidden, notesDir)
	if err := os.MkdirAll(notes, 0o750); err != nil {
		return err
	}
	if err := errors.Join(Move(receive, notes, d.Markers...), Move(receive, hidden, d.Names()...)); err != nil {
		return err
	}
	if d.Control == "" && d.Job.Kind == project.Load {
		earlier, err := Files(old)
		if err != nil {
			return err
		}
		pattern := d.Job.FileOf(d.Items[0].Name, d.Date)
		earlier = slices.DeleteFunc(earlier, func(name string) bool { return slices.Contains(d.Names(), name) || !pattern.Matches(name, d.Date) })
		if err := carry(old, hidden, earlier); err != nil {
			return err
		}
	}
	if checksum != "" {
		if err := os.WriteFile(filepath.Join(notes, checksumFile), []byte(checksum), 0o640); err != nil {
			return err
		}
	}
	switch queued := filepath.Join(hidden, QueuedName(d.Job, d.Head, d.Date)); {
	case d.Job.Kind == project.Load:
		return nil
	case d.Control == "":
		return os.WriteFile(queued, nil, 0o640)
	default:
		return copyDurably(filepath.Join(notes, d.Control), queued)
	}
}

func copyDurably(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Sync(), f.Close())
}

// Discard moves a run's folder, if it has one, out of the queue.
func Discard(p *project.Project, job *project.Job, date calendar.Date, fate Fate) error {
	dir := filepath.Join(p.Home, Queued(job.Name, date))
	if name := filepath.Base(dir); Exists(dir) {
		return Rename(dir, filepath.Join(p.Home, Resting(p, job, fate, []string{name}), name))
	}
	return nil
}

// Vacate removes a run's folder from the queue once its files have left it.
func Vacate(dir string) error {
	if names, err := Files(dir); err != nil || len(names) > 0 {
		return err
	}
	return os.RemoveAll(dir)
}

// unpack gives a half-filled folder's files back to receive. One that has been
// sent again since is newer, and stays; the older is kept beside it, hidden.
func unpack(hidden, receive string) error {
	for _, dir := range []string{hidden, filepath.Join(hidden, notesDir)} {
		names, err := Files(dir)
		if err != nil {
			return err
		}
		for _, name := range names {
			to := filepath.Join(receive, name)
			if Exists(to) {
				to = filepath.Join(receive, ".older."+name)
			}
			if name == checksumFile || dir == hidden && IsQueuedName(name) {
				continue
			}
			if err := Rename(filepath.Join(dir, name), to); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(hidden)
}

// Recover mends what a crash left half done in the queue. Nothing else may be moving files meanwhile.
func Recover(p *project.Project) error {
	queue := filepath.Join(p.Home, QueueDir)
	entries, err := os.ReadDir(queue)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && strings.HasPrefix(name, ".") {
			err = errors.Join(err, unpack(filepath.Join(queue, name), filepath.Join(p.Home, ReceiveDir)))
		}
	}
	return err
}

// Waiting returns the runs that have files in the queue, by date, and the folders there of jobs that are not defined.
func Waiting(p *project.Project) (waiting []project.Loading, strays []string) {
	entries, _ := os.ReadDir(filepath.Join(p.Home, QueueDir)) // a run finds its own folder, and reports any error
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		date, err := calendar.Parse(strings.TrimPrefix(ending, "."))
		if !entry.IsDir() || err != nil || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if job, ok := p.Lookup(strings.TrimSuffix(entry.Name(), ending)); ok {
			waiting = append(waiting, project.Loading{Job: job, Date: date})
		} else {
			strays = append(strays, filepath.Join(QueueDir, entry.Name()))
		}
	}
	slices.SortStableFunc(waiting, func(a, b project.Loading) int { return int(a.Date - b.Date) })
	return waiting, strays
}
