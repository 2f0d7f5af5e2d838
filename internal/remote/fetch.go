package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dayend/internal/marker"
	"dayend/internal/whole"
)

// errUnready says that the sender has not finished, which is no fault.
var errUnready = errors.New("it is still being sent")

// fetch brings a marker and its files from the server into receive.
func (s *scan) fetch(m file) error {
	items, err := s.announced(m)
	if err != nil {
		return err
	}
	r, err := s.download(m, items)
	if err == nil {
		err = s.remember(r)
	}
	if err != nil {
		for _, item := range items {
			s.awaited[item.Name] = true
		}
		return err
	}
	return s.place(r)
}

// announced downloads a marker, and reads it if it is still as it was listed.
func (s *scan) announced(m file) ([]marker.Item, error) {
	if m.Size > marker.MaxSize {
		return nil, fmt.Errorf("it is over %d bytes, too large to be a list of files", marker.MaxSize)
	}
	stage := s.stage(m.key())
	if err := os.MkdirAll(stage, 0o700); err != nil {
		return nil, err
	}
	if err := s.copy(m, stage); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(stage, m.key()))
	if err != nil {
		return nil, err
	}
	items, err := marker.Read(m.Name, bytes.NewReader(content))
	marker.Resolve(m.Name, items, slices.Collect(maps.Keys(s.listing)))
	return slices.DeleteFunc(items, func(item marker.Item) bool { return item.Name == m.Name }), err
}

// download stages a marker's files, once all are whole. One that is longer than
// stated is fetched like any other, for intake to refuse and report.
func (s *scan) download(m file, items []marker.Item) (receipt, error) {
	var r receipt
	for _, item := range items {
		listed, there := s.listing[item.Name]
		if !there || listed.Size < item.Size {
			return nil, errUnready
		}
		f, err := s.line.stat(item.Name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Name, err)
		} else if f.Size != listed.Size {
			return nil, errUnready
		}
		r = append(r, f)
	}
	data, stage := r, s.stage(m.key())
	r = append(r, m)
	if err := dropOthers(stage, r); err != nil {
		return nil, err
	}
	for _, f := range data {
		if err := s.copy(f, stage); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	for _, f := range r { // the sender may have begun again while the later ones came
		if err := s.unchanged(f); err != nil {
			return nil, err
		}
	}
	return r, errors.Join(whole.SyncFolder(stage), whole.SyncFolder(s.receive))
}

// dropOthers removes what was downloaded of files that have changed since.
func dropOthers(stage string, r receipt) error {
	wanted := map[string]bool{}
	for _, f := range r {
		wanted[f.key()] = true
	}
	parts, err := os.ReadDir(stage)
	for _, part := range parts {
		if !wanted[part.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(stage, part.Name())))
		}
	}
	return err
}

// copy completes and syncs the staged copy of a file.
func (s *scan) copy(f file, stage string) error {
	part, err := os.OpenFile(filepath.Join(stage, f.key()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer part.Close()
	have, err := part.Stat()
	if err != nil {
		return err
	}
	if have.Size() < f.Size {
		err = s.line.read(f.Name, have.Size(), part)
	}
	if have.Size() > f.Size || errors.Is(err, errNoResume) {
		if err = part.Truncate(0); err == nil {
			err = s.line.read(f.Name, 0, part)
		}
	}
	changed := s.unchanged(f)
	if errors.Is(changed, errUnready) { // which explains any failure to read it
		return changed
	} else if err = cmp.Or(err, changed); err != nil {
		return err
	}
	if have, err = part.Stat(); err != nil {
		return err
	} else if have.Size() != f.Size {
		return fmt.Errorf("the server lists %d bytes, but sent %d", f.Size, have.Size())
	}
	return errors.Join(part.Sync(), part.Close())
}

// unchanged returns errUnready if the server's file is no longer f.
func (s *scan) unchanged(f file) error {
	now, err := s.line.stat(f.Name)
	if errors.Is(err, os.ErrNotExist) || err == nil && now != f {
		return errUnready
	}
	return err
}
