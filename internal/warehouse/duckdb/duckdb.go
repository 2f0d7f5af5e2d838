// Package duckdb is the embedded engine. It calls DuckDB's C API directly, so
// that rows move a vector at a time.
package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"dayend/internal/warehouse"
	"dayend/internal/warehouse/relay"
)

// Options are the settings of Open. The zero value suits a short command.
type Options struct {
	// MemoryLimit is a size such as 8GB, past which the engine spills to disk.
	// The default is 60% of the memory of the machine or container. Only the
	// process that holds the file sets it.
	MemoryLimit string

	// Serve lets other processes work through this one while it holds the file.
	Serve bool

	// Hold waits for the file itself rather than work through its holder, who
	// could not exit before this process does. It is for one that never ends.
	Hold bool

	// Waiting, if set, is called once if Open has to wait.
	Waiting func()
}

const (
	retryEvery = 20 * time.Millisecond

	// patience is how long Open leaves a closing holder alone. After that it asks
	// to be served all the same, as the client that keeps the holder from closing
	// may be a run that is waiting for this very process.
	patience = 2 * time.Second
)

var errHeld = errors.New("another process has the file open")

// Open opens the database at path, and creates it if need be. Only one process
// can hold the file. If another does, the result works through that one, or if
// it does not serve, Open waits for the file until ctx ends.
func Open(ctx context.Context, path string, opts Options) (warehouse.Warehouse, error) {
	w, err := await(ctx, path, opts)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return w, nil
}

func await(ctx context.Context, path string, opts Options) (warehouse.Warehouse, error) {
	at, err := locate(path)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); ; {
		db, held := hold(at, opts)
		if held == nil {
			return db, nil
		}
		if !errors.Is(held, errHeld) {
			return nil, held
		}
		if !opts.Hold {
			w, err := relay.Dial(ctx, at.socket(), dialect{}, time.Since(start) > patience)
			if !errors.Is(err, relay.ErrNotServing) {
				return w, err
			}
		}
		if opts.Waiting != nil {
			opts.Waiting()
			opts.Waiting = nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", held, ctx.Err())
		case <-time.After(retryEvery):
		}
	}
}

// place is the real path of a database file. What the holder needs at run time
// is in an owner-only folder beside it.
type place string

func (p place) file() string   { return string(p) }
func (p place) log() string    { return string(p) + ".wal" }
func (p place) folder() string { return string(p) + ".run" }
func (p place) socket() string { return filepath.Join(p.folder(), "socket") }
func (p place) spill() string  { return filepath.Join(p.folder(), "spill") }

// locate follows links, so that every name for a file leads to one lock.
func locate(path string) (place, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	switch target, err := filepath.EvalSymlinks(path); {
	case err == nil:
		path = target
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", errors.New("it is a folder; name a file, such as warehouse.duckdb")
	}
	return place(path), os.MkdirAll(place(path).folder(), 0o700)
}

// lock makes the caller the holder until it calls unlock or dies. The engine's
// own lock is not enough: it does not see a second opening by the same process.
func (p place) lock() (unlock func(), err error) {
	f, err := os.OpenFile(filepath.Join(p.folder(), "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errHeld
		}
		return nil, fmt.Errorf("lock %s: %w", f.Name(), err)
	}
	return func() {
		// A child between fork and exec shares the descriptor, so closing may not unlock.
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
		f.Close()
	}, nil
}
