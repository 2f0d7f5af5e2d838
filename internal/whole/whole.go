// Package whole writes files that others see complete or not at all, even after a crash.
package whole

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is a file that is being written under a hidden name beside its own.
type File struct {
	*os.File
	path string
}

// Create starts the file, and makes its folder if need be. The umask applies to perm.
// The hidden name is the same each time, so that a crash leaves one file, which the next try takes over.
func Create(path string, perm fs.FileMode) (*File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	hidden := filepath.Join(filepath.Dir(path), Hidden(filepath.Base(path)))
	if err := os.Remove(hidden); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := os.OpenFile(hidden, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	return &File{f, path}, err
}

// Hidden returns the name that a file has until it is whole.
func Hidden(name string) string { return "." + name + ".tmp" }

// Meant returns the name that a hidden file is to have. Any other stays as it is.
func Meant(name string) string {
	if strings.HasPrefix(name, ".") && strings.HasSuffix(name[1:], ".tmp") {
		return strings.TrimSuffix(name[1:], ".tmp")
	}
	return name
}

// ours reports whether the hidden name is still this open file's, and not a later Create's.
func (f *File) ours() bool {
	open, err := f.Stat()
	named, missing := os.Lstat(f.Name())
	return err == nil && missing == nil && os.SameFile(open, named)
}

// Commit closes the file and gives it its name, in place of any file that had it.
func (f *File) Commit() error {
	if err := f.Sync(); err != nil {
		return err
	}
	if !f.ours() {
		return fmt.Errorf("%s: another process is writing the same file", f.path)
	}
	if err := errors.Join(os.Rename(f.Name(), f.path), f.Close()); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(f.path))
}

// SyncFolder makes the changes to a folder's names durable.
func SyncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Discard removes a file that was not committed. It is meant to be deferred.
func (f *File) Discard() {
	if f.ours() {
		os.Remove(f.Name())
	}
	f.Close()
}

// WriteFile is os.WriteFile through Create and Commit.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	f, err := Create(path, perm)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}
