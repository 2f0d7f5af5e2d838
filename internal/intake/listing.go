package intake

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// Listing is what was in ReceiveDir at one time.
type Listing struct {
	project  *project.Project
	names    []string // in order
	controls map[project.Loading][]string
	verfs    []string

	changed time.Time // the folder's own time; zero if it is too fresh to trust
}

// List reads ReceiveDir, or returns the last listing if that still holds.
func List(p *project.Project, last *Listing) (*Listing, error) {
	l := &Listing{project: p, controls: map[project.Loading][]string{}}
	info, err := os.Stat(l.path(""))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	if last != nil && last.project == p && last.changed.Equal(info.ModTime()) {
		return last, nil
	}
	if time.Since(info.ModTime()) > 2*time.Second { // some file systems count whole seconds
		l.changed = info.ModTime()
	}
	entries, err := os.ReadDir(l.path(""))
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			continue
		}
		if l.names = append(l.names, name); !marker.Is(name) {
			continue
		}
		if d, err := l.addressee(name); err == nil {
			at := project.Loading{Job: d.Job, Date: d.Date}
			l.controls[at] = append(l.controls[at], name)
		} else if strings.EqualFold(filepath.Ext(name), ".verf") {
			l.verfs = append(l.verfs, name)
		}
	}
	return l, err
}

func (l *Listing) path(name string) string { return filepath.Join(l.project.Home, ReceiveDir, name) }

func (l *Listing) startingWith(head string) []string {
	from, _ := slices.BinarySearch(l.names, head)
	n := 0
	for from+n < len(l.names) && strings.HasPrefix(l.names[from+n], head) {
		n++
	}
	return l.names[from : from+n]
}

// Matching returns the names of a date's files.
func (l *Listing) Matching(pattern project.FilePattern, date calendar.Date) []string {
	head, _, _ := strings.Cut(pattern.For(date), "*")
	head = strings.TrimSuffix(head, filepath.Ext(head)) // a memo file has another ending
	return slices.DeleteFunc(slices.Clone(l.startingWith(head)), func(name string) bool { return !pattern.Matches(name, date) })
}

// addressee returns what a control file's name says.
func (l *Listing) addressee(name string) (Delivery, error) {
	d := Delivery{Control: name, Markers: []string{name}}
	source, date, err := marker.Control(name)
	if err != nil {
		return d, faultf(Unknown, "%s: %v", name, err)
	}
	switch jobs := l.project.Sourced(source); len(jobs) {
	case 0:
		return d, faultf(Unknown, "%s: no job has the name or the source %s", name, source)
	case 1:
		d.Job, d.Date = jobs[0], date
	default:
		return d, faultf(Unknown, "%s: it could be for %s or %s; give one of them source: %s", name, jobs[0].Name, jobs[1].Name, source)
	}
	for _, s := range d.Job.Sources {
		if strings.EqualFold(s.Name, source) {
			d.Head = s.Head
		}
	}
	return d, nil
}

// controlled returns a control file's delivery, as much of it as can be told even with an error.
func (l *Listing) controlled(name string) (Delivery, error) {
	d, unknown := l.addressee(name)
	var err error
	if d.Items, err = Announced(l.path(name)); unknown != nil || err != nil {
		return d, cmp.Or(unknown, err)
	}
	if len(d.Items) == 0 && d.Job.Kind == project.Load {
		d.Items = unstated(l.Matching(d.Job.Table.File, d.Date)...)
		if len(d.Items) == 0 && d.Job.Initial != nil {
			d.Items = unstated(l.Matching(d.Job.Initial.File, d.Date)...)
		}
		if len(d.Items) == 0 {
			return d, &Fault{Corrupt, name + " lists no file, and " + d.Job.Table.File.For(d.Date) + " is not there", true}
		}
	}
	for i := 0; d.Job.Kind == project.Load && i < len(d.Items); i++ { // markers go with their files, or they would be found corrupt later
		for _, other := range l.startingWith(d.Items[i].Name + ".") {
			if marker.Is(other) && other == d.Items[i].Name+filepath.Ext(other) && !slices.Contains(d.Names(), other) {
				d.Markers = append(d.Markers, other)
			}
		}
	}
	return d, nil
}

// marked returns what a marker announces.
func (l *Listing) marked(name string) ([]marker.Item, error) {
	items, err := Announced(l.path(name))
	near := l.startingWith(strings.TrimSuffix(name, filepath.Ext(name)))
	marker.Resolve(name, items, slices.DeleteFunc(slices.Clone(near), flatfile.IsMemo))
	return items, err
}

// Find returns what has come for a job's date, whether or not a sender vouches
// for it. For a load job, pattern is its file on that date.
func (l *Listing) Find(job *project.Job, pattern project.FilePattern, date calendar.Date) (Delivery, error) {
	if controls := l.controls[project.Loading{Job: job, Date: date}]; len(controls) > 0 {
		return l.controlled(controls[0])
	}
	d := Delivery{Job: job, Date: date}
	if pattern == "" {
		return d, nil
	}
	files := l.Matching(pattern, date)
	if len(files) == 0 {
		return d, nil
	}
	near := slices.DeleteFunc(slices.Clone(l.verfs), func(name string) bool { return !strings.Contains(name, date.Compact()[:6]) })
	for _, file := range files {
		stem, _, _ := strings.Cut(file, ".")
		near = append(near, l.startingWith(stem+".")...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(near))) {
		if !marker.Is(name) || slices.Contains(files, name) {
			continue
		}
		items, err := l.marked(name)
		own := strings.TrimSuffix(name, filepath.Ext(name))
		if err != nil && slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, own) }) {
			return d, err
		}
		if slices.ContainsFunc(items, func(item marker.Item) bool { return slices.Contains(files, item.Name) }) {
			d.add(name, items)
		}
	}
	d.add("", unstated(files...))
	return d, nil
}

// add takes in a marker's items. The first to speak of a file decides.
func (d *Delivery) add(name string, items []marker.Item) {
	if name != "" {
		d.Markers = append(d.Markers, name)
	}
	known := d.Names()
	slices.Sort(known)
	for _, item := range items {
		if at, found := slices.BinarySearch(known, item.Name); !found {
			d.Items, known = append(d.Items, item), slices.Insert(known, at, item.Name)
		}
	}
}
