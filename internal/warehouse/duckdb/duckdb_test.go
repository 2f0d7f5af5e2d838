package duckdb_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/duckdb"
	wt "dayend/internal/warehouse/warehousetest"
)

func TestConformance(t *testing.T) { wt.Run(t, wt.DuckDB.Open) }

func open(t *testing.T, path string, opts duckdb.Options) warehouse.Warehouse {
	t.Helper()
	w, err := duckdb.Open(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func TestFileNamedLikeASchema(t *testing.T) {
	for _, name := range []string{"warehouse", "dayend", "stg", "memory", "it's 仓库"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "new", name+".duckdb")
			table, columns := schema.Table{Schema: name, Name: "t"}, wt.Columns(t, "i integer")
			w := open(t, path, duckdb.Options{})
			s := wt.Session(t, w)
			wt.Exec(t, s, "CREATE SCHEMA "+warehouse.Quote(name))
			wt.Create(t, s, table, columns)
			if _, err := s.Load(t.Context(), table, wt.Source(columns, wt.Batch(t, columns, "7"))); err != nil {
				t.Fatal(err)
			}
			w.Close()

			s = wt.Session(t, open(t, path, duckdb.Options{}))
			wt.Want(t, s, "FROM "+warehouse.QuoteTable(table), "7")
			if got, err := s.Columns(t.Context(), table); len(got) != 1 {
				t.Errorf("columns are %v, %v", got, err)
			}
		})
	}
}

func TestNoTableLandsInMemory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	w := open(t, path, duckdb.Options{})
	s := wt.Session(t, w)
	wt.Exec(t, s, "RESET search_path", "CREATE TABLE t AS SELECT 1")
	w.Close()
	wt.Want(t, wt.Session(t, open(t, path, duckdb.Options{})), "FROM t", "1")
}

func TestFilesAreOwnerOnly(t *testing.T) {
	dir := t.TempDir()
	s := wt.Session(t, open(t, filepath.Join(dir, "w.duckdb"), duckdb.Options{Serve: true}))
	wt.Exec(t, s, "CREATE TABLE t (i integer)", "CHECKPOINT", "INSERT INTO t VALUES (1)")
	for _, name := range []string{"w.duckdb", "w.duckdb.wal", "w.duckdb.run", "w.duckdb.run/socket"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s is %v", name, info.Mode())
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	text := filepath.Join(dir, "customers.csv")
	if err := os.WriteFile(text, []byte("id,name\n1,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, limit, want string }{
		{dir, "", "is a folder"},
		{text, "", "not a valid DuckDB database"},
		{text, "", "not a valid DuckDB database"}, // the first try left no lock
		{filepath.Join(dir, "w.duckdb"), "plenty", `memory limit "plenty"`},
	} {
		_, err := duckdb.Open(t.Context(), c.path, duckdb.Options{MemoryLimit: c.limit, Serve: true})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error is %v, want %q", c.path, err, c.want)
		}
	}
}

func TestLinkLeadsToTheSameLock(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "w.duckdb"), filepath.Join(t.TempDir(), "link.duckdb")
	open(t, path, duckdb.Options{})
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := duckdb.Open(ctx, link, duckdb.Options{Waiting: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v, want a wait", err)
	}
}

func TestSpill(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	w := open(t, path, duckdb.Options{MemoryLimit: "40MB"})
	s := wt.Session(t, w)
	wt.Exec(t, s, "SET threads = 2", "CREATE TEMP TABLE t AS SELECT i, repeat('x', 100) || i AS s FROM range(1000000) r(i)")
	wt.Want(t, s, "SELECT DISTINCT compression FROM pragma_storage_info('t')", "Uncompressed")
	if spilled, err := os.ReadDir(path + ".run/spill"); len(spilled) == 0 {
		t.Errorf("nothing was spilled: %v", err)
	}
	w.Close()
	if _, err := os.Stat(path + ".run/spill"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the spill is left: %v", err)
	}
}

func TestExtensions(t *testing.T) {
	wt.Want(t, wt.Session(t, wt.DuckDB.Open(t)), `SELECT current_setting('autoinstall_known_extensions'), count(*)
		FROM duckdb_extensions() WHERE loaded AND extension_name IN ('icu', 'json', 'parquet', 'tpch')`, "false|4")
}

func TestPartitionsSumOfDecimals(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	wt.Exec(t, s, "CREATE TABLE t AS SELECT i AS k, i // 2 AS g, CAST(i AS decimal(5,2)) AS n FROM range(3) AS r(i)")
	wt.Want(t, s, "SELECT k FROM t QUALIFY n < sum(n) OVER (PARTITION BY g)", "0")
}

func TestCloseStopsAStatement(t *testing.T) {
	w := wt.DuckDB.Open(t)
	s := wt.Session(t, w)
	time.AfterFunc(50*time.Millisecond, func() { w.Close() })
	if _, err := s.Exec(t.Context(), wt.Slow); !errors.Is(err, warehouse.ErrClosed) {
		t.Errorf("error is %v", err)
	}
}

func TestOwnTypes(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	for value, want := range map[string]string{
		"[1, NULL]":                      "[1, NULL]",
		"{'a': ['x']}":                   "{'a': [x]}",
		"MAP {1: 2}":                     "{1=2}",
		"'b'::ENUM('a', 'b')":            "b",
		"42::VARIANT":                    "42",
		"(-5)::tinyint":                  "-5",
		"18446744073709551615::ubigint":  "18446744073709551615",
		"-(2::hugeint << 100)":           "-2535301200456458802993406410752",
		"DATE 'infinity'":                "infinity",
		"TIMESTAMP '-infinity'":          "-infinity",
		"TIME '24:00:00'":                "24:00:00",
		"TIMESTAMP_S '2026-01-02 03:04'": "2026-01-02 03:04:00",
		"NULL":                           "NULL",
	} {
		wt.Want(t, s, "SELECT "+value, want)
	}
	for i, line := range wt.Lines(t, s, "SELECT CASE WHEN i % 3 > 0 THEN [i] END FROM range(5000) r(i)") {
		if want := fmt.Sprintf("[%d]", i); i%3 > 0 && line != want || i%3 == 0 && line != "NULL" {
			t.Fatalf("row %d is %s", i, line)
		}
	}
}

func TestPivot(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	const pivot = "PIVOT (VALUES ('a', 1), ('b', 2)) v(k, n) ON k USING max(n);"
	wt.Want(t, s, pivot, "1|2")
	if columns, err := s.Describe(t.Context(), pivot); fmt.Sprint(columns.Names()) != "[a b]" {
		t.Errorf("columns are %v, %v", columns, err)
	}
}
