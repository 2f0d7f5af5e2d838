// Package repository stores the state of runs, their attempts, and what operators did.
package repository

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"encoding/json"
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

// Repository is an open repository. One process at a time saves runs to it; any number read.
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
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_stmt_cache_size=32&_foreign_keys=on"}
	db, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("repository %s: %w", path, err), db.Close())
	}
	return &Repository{db}, nil
}

func migrator(db *sql.DB) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectSQLite3, db, files)
}

func errNewer(stored, known int64) error {
	return fmt.Errorf("it has format %d, and this dayend knows only up to %d; use a newer dayend", stored, known)
}

func migrate(ctx context.Context, db *sql.DB) error {
	provider, err := migrator(db)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return errNewer(stored, known)
	}
	return err
}

// Close closes the repository.
func (r *Repository) Close() error { return r.db.Close() }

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

// moment reads a stored time.
type moment struct{ *time.Time }

func (m moment) Scan(value any) error {
	micros, _ := value.(int64)
	*m.Time = time.UnixMicro(micros)
	return nil
}

// inJSON stores and reads a value, through a pointer, as JSON text.
type inJSON struct{ pointer any }

func (j inJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.pointer)
	return string(text), err
}

func (j inJSON) Scan(value any) error {
	if text, _ := value.(string); text != "null" {
		return json.Unmarshal([]byte(text), j.pointer)
	}
	return nil
}
