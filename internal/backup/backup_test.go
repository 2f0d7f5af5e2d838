package backup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"dayend/internal/backup"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/warehouse"
	wt "dayend/internal/warehouse/warehousetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prepared(t *testing.T, address string) warehouse.Session {
	s := wt.Session(t, wt.Open(t, address))
	check(t, ledger.Prepare(t.Context(), s))
	return s
}

func try(t *testing.T, s warehouse.Session, progress func(rows, bytes int64)) (*backup.Set, error) {
	t.Helper()
	home := t.TempDir()
	check(t, os.WriteFile(filepath.Join(home, project.SettingsFile), nil, 0o600))
	p, err := project.Open(home, nil)
	check(t, err)
	return backup.Take(t.Context(), p, s, backup.Order{Dir: filepath.Join(home, "set"), Connection: project.DefaultConnection, Progress: progress})
}

func take(t *testing.T, s warehouse.Session, progress func(rows, bytes int64)) *backup.Set {
	t.Helper()
	taken, err := try(t, s, progress)
	check(t, err)
	set, err := backup.Open(taken.Dir)
	check(t, err)
	check(t, set.Verify(t.Context()))
	return set
}

func TestOneSnapshot(t *testing.T) {
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		address := e.Address(t)
		w := wt.Open(t, address)
		s, other := wt.Session(t, w), wt.Session(t, w)
		check(t, ledger.Prepare(t.Context(), s))
		wt.Exec(t, s, "CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE b AS SELECT 1 AS n")
		write := sync.OnceFunc(func() { wt.Exec(t, other, "INSERT INTO b VALUES (2)") })
		set := take(t, s, func(int64, int64) { write() })
		wt.Want(t, s, "SELECT count(*) FROM b", "2")
		check(t, set.Restore(t.Context(), s))
		wt.Want(t, s, "SELECT n FROM b", "1")
	})
}

func TestEnginesOwnTypes(t *testing.T) {
	values := map[string][]string{
		"duckdb": {
			"170141183460469231731687303715884105727::hugeint", "18446744073709551615::ubigint", "-1::tinyint", "['a, b', NULL, 'NULL', '''']", "{a: 1, b: 'x'}",
			"'2026-01-02 03:04:05.123456789'::timestamp_ns", "'-infinity'::timestamp", "'24:00:00'::time", "'b'::enum('a', 'b')", "'nan'::real",
		},
		"postgres": {
			"1 / 3.0", "1.50::numeric", "'NaN'::numeric(5,2)", "1e50::numeric(60,2)", "ARRAY['a, b', NULL]", "'{\"a\": 1}'::jsonb", "'a'::char(3)",
			"'-infinity'::timestamp(0)", "'24:00:00'::time", "'0044-03-15 BC'::date",
		},
	}
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		from, to := prepared(t, e.Address(t)), prepared(t, e.Address(t))
		var list []string
		for i, value := range values[from.Dialect().Name()] {
			list = append(list, fmt.Sprintf("%s AS c%d", value, i))
		}
		wt.Exec(t, from, "CREATE TABLE t AS SELECT "+strings.Join(list, ", "))
		check(t, take(t, from, nil).Restore(t.Context(), to))
		wt.Want(t, to, "SELECT * FROM t", wt.Lines(t, from, "SELECT * FROM t")...)
		want, _ := from.Describe(t.Context(), "SELECT * FROM t")
		if got, err := to.Describe(t.Context(), "SELECT * FROM t"); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestWhatHangsOnAPostgresTable(t *testing.T) {
	s := prepared(t, wt.Postgres.Address(t))
	wt.Exec(t, s, "CREATE TABLE t (n integer PRIMARY KEY, share numeric) PARTITION BY LIST (n)", "CREATE TABLE t_rest PARTITION OF t DEFAULT",
		"INSERT INTO t VALUES (1, 1 / 3.0)", "CREATE VIEW v AS SELECT n FROM t", "CREATE INDEX by_n ON t (n)", "GRANT SELECT ON t TO PUBLIC")
	set := take(t, s, nil)
	wt.Exec(t, s, "ALTER TABLE t ADD later text", "INSERT INTO t VALUES (2)")
	check(t, set.Restore(t.Context(), s))
	wt.Want(t, s, "SELECT n, to_regclass('by_n') IS NOT NULL, has_table_privilege('public', 't', 'select') FROM v", "1|true|true")

	script, err := os.ReadFile(filepath.Join(set.Dir, set.Objects.Path))
	check(t, err)
	for _, want := range []string{`CREATE VIEW "public"."v" AS`, "CREATE INDEX by_n", "t_pkey PRIMARY KEY (n)", "GRANT SELECT ON public.t TO PUBLIC;"} {
		if !strings.Contains(string(script), want) {
			t.Errorf("no %s in:\n%s", want, script)
		}
	}

	// DuckDB's own numeric would round this to three places.
	duck := prepared(t, "duckdb:"+filepath.Join(t.TempDir(), "w.duckdb"))
	check(t, set.Restore(t.Context(), duck))
	wt.Want(t, duck, "SELECT * FROM t", "1|0.33333333333333333333")
}

func TestGeneratedColumns(t *testing.T) {
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		s := prepared(t, e.Address(t))
		stored := map[string]string{"postgres": "STORED"}[s.Dialect().Name()]
		wt.Exec(t, s, "CREATE TABLE t (a integer, b integer GENERATED ALWAYS AS (a * 2) "+stored+", c text)", "INSERT INTO t (a, c) VALUES (1, 'x')")
		check(t, take(t, s, nil).Restore(t.Context(), s))
		wt.Want(t, s, "SELECT * FROM t", "1|2|x")
	})
}

func TestForeignKeys(t *testing.T) {
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		s := prepared(t, e.Address(t))
		wt.Exec(t, s, "CREATE TABLE branch (id integer PRIMARY KEY)", "CREATE TABLE acct (branch integer REFERENCES branch)",
			"INSERT INTO branch VALUES (1)", "INSERT INTO acct VALUES (1)")
		set := take(t, s, nil)
		wt.Exec(t, s, "INSERT INTO branch VALUES (2)", "INSERT INTO acct VALUES (2)")
		branches := *set
		branches.Tables = slices.Clone(set.Tables)
		check(t, branches.Narrow([]string{"branch"}))
		if err := branches.Restore(t.Context(), s); err == nil || !strings.Contains(err.Error(), "acct") {
			t.Errorf("an account lost its branch: %v", err)
		}
		if s.Dialect().Name() == "duckdb" {
			wt.Exec(t, s, "DROP TABLE acct")
		}
		check(t, set.Restore(t.Context(), s))
		wt.Want(t, s, "SELECT * FROM branch, acct", "1|1")
		if _, err := s.Exec(t.Context(), "INSERT INTO acct VALUES (2)"); err == nil && s.Dialect().Name() == "postgres" {
			t.Error("the foreign key is gone")
		}
	})
}

func TestTriggersLeaveRestoredRowsAlone(t *testing.T) {
	s := prepared(t, wt.Postgres.Address(t))
	wt.Exec(t, s, "CREATE TABLE t (id integer GENERATED ALWAYS AS IDENTITY, n real) PARTITION BY LIST (id)", "CREATE TABLE t_rest PARTITION OF t DEFAULT",
		"CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN new.n = new.n + 1; RETURN new; END$$",
		"CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION bump()",
		"CREATE TRIGGER off BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION bump()", "ALTER TABLE t DISABLE TRIGGER off",
		"INSERT INTO t (n) VALUES (10)")
	check(t, take(t, s, nil).Restore(t.Context(), s))
	wt.Exec(t, s, "INSERT INTO t (n) VALUES (20)")
	wt.Want(t, s, "SELECT * FROM t ORDER BY id", "1|11", "2|21")
}

func TestTypeThatANewDatabaseLacks(t *testing.T) {
	from, to := prepared(t, wt.Postgres.Address(t)), prepared(t, wt.Postgres.Address(t))
	wt.Exec(t, from, "CREATE TYPE grade AS ENUM ('a', 'b')", "CREATE TABLE t AS SELECT CAST('b' AS grade) AS g")
	check(t, take(t, from, nil).Restore(t.Context(), to))
	wt.Want(t, to, "SELECT * FROM t", "b")
}

func TestNoPostgresRowsGoMissing(t *testing.T) {
	w := wt.Postgres.Open(t)
	s, other := wt.Session(t, w), wt.Session(t, w)
	check(t, ledger.Prepare(t.Context(), s))
	wt.Exec(t, s, "CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE b AS SELECT 1 AS n")
	wt.Exec(t, other, "SET lock_timeout = 1")
	truncate := sync.OnceFunc(func() { _, _ = other.Exec(t.Context(), "TRUNCATE b") })
	if set := take(t, s, func(int64, int64) { truncate() }); set.Rows() != 2 {
		t.Errorf("the set has %d rows, and its snapshot had 2", set.Rows())
	}

	wt.Exec(t, s, "ALTER TABLE b ENABLE ROW LEVEL SECURITY", "SET ROLE pg_read_all_data")
	if _, err := try(t, s, nil); err == nil || !strings.Contains(err.Error(), "row-level security") {
		t.Errorf("a policy hid rows: %v", err)
	}
}

func TestAnyOwnTableThatNamesTablesIsCarried(t *testing.T) {
	wt.Each(t, func(t *testing.T, e wt.Engine) {
		s := prepared(t, e.Address(t))
		wt.Exec(t, s, "CREATE SCHEMA dw", "CREATE TABLE dw.t (n integer)", "CREATE TABLE dayend.notes (table_name text PRIMARY KEY, note text)",
			"INSERT INTO dayend.notes VALUES ('dw.t', 'a'), ('(no rows) dw.v', 'b')")
		set := take(t, s, nil)
		wt.Exec(t, s, "UPDATE dayend.notes SET note = 'later'")
		check(t, set.Restore(t.Context(), s))
		wt.Want(t, s, "SELECT note FROM dayend.notes ORDER BY 1", "a", "b")
	})
}
