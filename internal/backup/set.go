// Package backup copies a warehouse's tables, with their ledger, and the
// repository to a set of Parquet files, and puts tables back from one.
//
// A set is a folder:
//
//	manifest.json          what the set holds, with each file's checksum
//	SHA256SUMS             the same checksums and the manifest's, for sha256sum
//	tables/*.parquet       the tables
//	dayend/*.parquet       their ledger, rejects and undo records
//	repository/*.parquet   the repository
//	objects.sql            views, indexes and grants, for people to read
package backup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"dayend/internal/calendar"
	"dayend/internal/parquet"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// format is the version of a set's layout and manifest. Every later dayend reads all released ones.
const format = 1

const (
	manifestFile = "manifest.json"
	sumsFile     = "SHA256SUMS"
	objectsFile  = "objects.sql"
)

// Set is a folder and its manifest.
type Set struct {
	Dir string `json:"-"`

	Format  int           `json:"format"`
	Taken   time.Time     `json:"taken"` // just before the snapshot
	Job     string        `json:"job,omitempty"`
	Date    calendar.Date `json:"date,omitzero"`
	Attempt string        `json:"attempt,omitempty"`

	Connection    string  `json:"connection"`
	Engine        string  `json:"engine"`
	DefaultSchema string  `json:"default_schema"`
	Whole         bool    `json:"whole"` // it has every table that the connection had
	Tables        []Table `json:"tables"`
	Objects       *File   `json:"objects,omitempty"`

	LedgerFormat int     `json:"ledger_format"`
	Ledger       []Table `json:"ledger"` // each with the rows whose table_name is in the set

	RepositoryFormat int64            `json:"repository_format"`
	Repository       []Table          `json:"repository"`
	Owners           map[string]Place `json:"owners"` // by job, of every table job that was defined
}

// Place is a table on a connection.
type Place struct {
	Connection string `json:"connection"`
	Table      string `json:"table"`
}

// File is one of a set's files.
type File struct {
	Path   string `json:"file"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Table is a table and its file.
type Table struct {
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
	File
	Rows    int64    `json:"rows"`
	Columns []Column `json:"columns"`

	With []string `json:"with,omitempty"` // its history or current table, which must be restored with it
	Side []Table  `json:"side,omitempty"` // its undo records and purged rows
}

func (t Table) table() schema.Table { return schema.Table{Schema: t.Schema, Name: t.Name} }

func (t Table) String() string { return nameOf(t.table()) }

// nameOf returns a table's name as the ledger and patterns have it.
func nameOf(t schema.Table) string { return strings.ToLower(t.String()) }

// Open reads a set's manifest, and verifies that alone.
func Open(dir string) (*Set, error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a backup set: it has no %s", dir, manifestFile)
	} else if err != nil {
		return nil, err
	}
	sums, err := os.ReadFile(filepath.Join(dir, sumsFile))
	if err != nil {
		return nil, err
	}
	if !strings.Contains(string(sums), fileOf(manifestFile, data).sumLine()) {
		return nil, fmt.Errorf("%s is damaged: its checksum is not the one in %s", filepath.Join(dir, manifestFile), sumsFile)
	}
	s := &Set{Dir: dir}
	if err = json.Unmarshal(data, s); s.Format > format {
		return nil, fmt.Errorf("%s has format %d, and this dayend knows only up to %d; use a newer dayend", dir, s.Format, format)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifestFile), err)
	}
	return s, nil
}

func fileOf(path string, data []byte) File {
	return File{path, int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data))}
}

func (f File) sumLine() string { return f.SHA256 + "  " + f.Path + "\n" }

// Rows returns the number of rows in the set's tables.
func (s *Set) Rows() (n int64) {
	for _, t := range s.Tables {
		n += t.Rows
	}
	return n
}

// Bytes returns the size of the set's files.
func (s *Set) Bytes() (n int64) {
	for _, f := range s.files() {
		n += f.Bytes
	}
	return n
}

// Narrow leaves in the set only the tables that match the patterns, and those that go with them.
func (s *Set) Narrow(patterns []string) (err error) {
	if len(patterns) > 0 {
		s.Tables, err = choose(s.Tables, patterns, s.DefaultSchema, "the set")
		s.Whole = false
	}
	return err
}

func choose(all []Table, patterns []string, defaultSchema, where string) ([]Table, error) {
	chosen := map[string]bool{}
	for _, pattern := range patterns {
		var others []string
		for _, t := range all {
			if !project.TablePattern(pattern).Matches(t.table(), defaultSchema) {
				others = append(others, t.String())
				continue
			}
			for _, name := range append([]string{t.String()}, t.With...) {
				chosen[name] = true
			}
		}
		if len(others) == len(all) {
			return nil, fmt.Errorf("%s has no table %s%s", where, pattern, schema.DidYouMean(pattern, others))
		}
	}
	return slices.DeleteFunc(all, func(t Table) bool { return !chosen[t.String()] }), nil
}

func (s *Set) allTables() []Table {
	all := slices.Concat(s.Tables, s.Ledger, s.Repository)
	for _, t := range s.Tables {
		all = append(all, t.Side...)
	}
	return all
}

func (s *Set) files() (files []File) {
	for _, t := range s.allTables() {
		files = append(files, t.File)
	}
	if s.Objects != nil {
		files = append(files, *s.Objects)
	}
	return files
}

// Verify compares each file with its checksum, and reports all that differ.
func (s *Set) Verify(ctx context.Context) error {
	return eachAtOnce(ctx, s.files(), func(want File) error {
		f, err := os.OpenInRoot(s.Dir, want.Path)
		if err != nil {
			return err
		}
		defer f.Close()
		defer context.AfterFunc(ctx, func() { f.Close() })()
		sum := sha256.New()
		switch n, err := io.Copy(sum, f); {
		case err != nil:
			return err
		case n != want.Bytes:
			return fmt.Errorf("%s is damaged: it has %d bytes, and the manifest says %d", want.Path, n, want.Bytes)
		case fmt.Sprintf("%x", sum.Sum(nil)) != want.SHA256:
			return fmt.Errorf("%s is damaged: its checksum is not the one in the manifest", want.Path)
		}
		return nil
	})
}

// ReadAll decodes every row, as a restore would.
func (s *Set) ReadAll(ctx context.Context) error {
	return eachAtOnce(ctx, s.allTables(), func(t Table) error {
		return s.read(t, func(rows *parquet.Reader) (int64, error) {
			var n int64
			for ctx.Err() == nil {
				batch, err := rows.Next()
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					return n, err
				}
				n += batch.NumRows()
			}
			return n, nil
		})
	})
}

func eachAtOnce[T any](ctx context.Context, all []T, do func(T) error) error {
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	errs := make([]error, len(all))
	for i, one := range all {
		work.Go(func() error {
			errs[i] = do(one)
			return ctx.Err()
		})
	}
	if err := work.Wait(); err != nil {
		return err
	}
	return errors.Join(errs...)
}

// read gives a table's rows to use, which must take as many as the manifest says.
func (s *Set) read(t Table, use func(*parquet.Reader) (int64, error)) error {
	f, err := os.OpenInRoot(s.Dir, t.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	rows, err := parquet.Open(f, t.Bytes)
	var n int64
	if err == nil {
		n, err = use(rows)
	}
	if err == nil && n != t.Rows {
		err = fmt.Errorf("it gave %d rows, and the manifest says %d", n, t.Rows)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Path, err)
	}
	return nil
}

// RepositoryTables gives the rows of each of the repository's tables to load.
func (s *Set) RepositoryTables(load func(name string, rows warehouse.Source) (int64, error)) error {
	for _, t := range s.Repository {
		if err := s.read(t, func(rows *parquet.Reader) (int64, error) { return load(t.Name, rows) }); err != nil {
			return err
		}
	}
	return nil
}
