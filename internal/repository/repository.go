// Package repository stores the state of runs, their attempts, and what operators did.
package repository

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	_ "github.com/mattn/go-sqlite3" // the driver
	"github.com/pressly/goose/v3"

	"dayend/internal/calendar"
)

// A released migration never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Repository is an open repository. One process at a time saves to it; any number read.
type Repository struct{ db *sql.DB }

// Open opens the SQLite file at path, making or upgrading it as needed.
func Open(ctx context.Context, path string) (*Repository, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// One process at a time makes or upgrades the file. A lock on the file itself would disturb SQLite's.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	}
	address := url.URL{Scheme: "file", Path: path,
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_stmt_cache_size=16"}
	db, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("repository %s: %w", path, err), db.Close())
	}
	return &Repository{db}, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("it has format %d, and this dayend knows only up to %d; use a newer dayend", stored, known)
	}
	return err
}

// Close closes the repository.
func (r *Repository) Close() error { return r.db.Close() }

// Action is something that an operator did.
type Action struct {
	At                time.Time
	Who, What, Reason string
}

// Change is what one commit stores. Runs and attempts replace those of the same identity.
type Change struct {
	Firsts   map[string]calendar.Date // by job
	Runs     []Run
	Attempts []Attempt
	Actions  []Action
}

// Save stores a change durably, all or nothing.
func (r *Repository) Save(c Change) error {
	if len(c.Firsts)+len(c.Runs)+len(c.Attempts)+len(c.Actions) == 0 {
		return nil
	}
	tx, err := r.db.Begin()
	if err != nil {
		return err
	}
	exec := func(statement string, args ...any) {
		if err == nil {
			_, err = tx.Exec(statement, args...)
		}
	}
	for job, first := range c.Firsts {
		exec("INSERT OR REPLACE INTO job VALUES (?, ?)", job, first.String())
	}
	for _, run := range c.Runs {
		exec("INSERT OR REPLACE INTO run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", run.values()...)
	}
	for _, a := range c.Attempts {
		exec("INSERT OR REPLACE INTO attempt VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", a.values()...)
	}
	for _, a := range c.Actions {
		exec("INSERT INTO action VALUES (?, ?, ?, ?)", a.At.UnixMicro(), a.Who, a.What, a.Reason)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// query returns a query's rows, each read by scan.
func query[T any](ctx context.Context, r *Repository, scan func(*T, *sql.Rows) error, statement string, args ...any) ([]T, error) {
	rows, err := r.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := scan(&one, rows); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// date reads a stored date into a calendar.Date.
type date struct{ *calendar.Date }

func (d date) Scan(value any) error {
	text, _ := value.(string)
	return d.UnmarshalText([]byte(text))
}
