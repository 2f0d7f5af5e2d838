package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dayend/internal/project"
	"dayend/internal/whole"
)

// Parcel is files of one local folder that go to a server together.
type Parcel struct {
	Folder string
	Files  []string
	Marker string // announces them; "" is none

	// Outdated reports whether a file there is left from an earlier parcel of the same name.
	Outdated func(name string) bool
}

// Send puts a parcel in the remote folder, in place of any earlier one. The
// receiver sees only whole files, and a marker only beside those that it lists:
// all are uploaded under hidden names, the old marker goes, and then they are
// renamed, the marker last. After a failure or a crash, Send can be repeated.
// No error holds a password.
func Send(ctx context.Context, r project.Remote, p Parcel) error {
	l, err := connect(ctx, r)
	if err == nil {
		defer l.close()
		err = l.send(p)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("remote %s: %s", r.Name, redactor(r)(err.Error()))
}

func redactor(r project.Remote) func(string) string {
	return project.Settings{Site: project.Site{Remotes: []project.Remote{r}}}.Redactor()
}

func (l *line) send(p Parcel) error {
	all := p.Files
	if p.Marker != "" {
		all = append(slices.Clip(all), p.Marker)
	}
	for _, name := range all {
		if err := l.upload(filepath.Join(p.Folder, name), whole.Hidden(name)); err != nil {
			return fmt.Errorf("send %s: %w", name, err)
		}
	}
	listing, err := l.list()
	if err != nil {
		return fmt.Errorf("list the folder: %w", err)
	}
	var old []string
	for name := range listing {
		if name == p.Marker {
			old = slices.Insert(old, 0, name)
		} else if p.Outdated(name) {
			old = append(old, name)
		}
	}
	for _, name := range old {
		if err := l.remove(name); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("remove the earlier %s: %w", name, err)
		}
	}
	for _, name := range all {
		err := l.rename(whole.Hidden(name), name)
		if _, there := listing[name]; err != nil && there && !l.lost() && l.remove(name) == nil { // not every server replaces
			err = l.rename(whole.Hidden(name), name)
		}
		if err != nil {
			return fmt.Errorf("rename %s to %s: %w", whole.Hidden(name), name, err)
		}
	}
	return nil
}

func (l *line) upload(path, name string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	l.uploading.Store(true)
	defer l.uploading.Store(false)
	return l.watch(func() error { return l.folder.write(name, f) })
}

func (l *line) rename(from, to string) error {
	return l.watch(func() error { return l.folder.rename(from, to) })
}
