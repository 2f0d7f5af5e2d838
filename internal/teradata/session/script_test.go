package session_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"dayend/internal/teradata/session"
	"dayend/internal/teradata/session/sessiontest"
	"dayend/internal/warehouse/warehousetest"
)

// A job's script is one transaction, in which an engine must take any change to a table after any other.
func TestAtomically(t *testing.T) {
	const changes = "DEL t WHERE k = 1; UPD t SET s = 'c'; INS t (k, s) VALUES (3, 'c'); "
	definitions := []string{
		"ALTER TABLE t ADD n INTEGER NOT NULL DEFAULT 5",
		"ALTER TABLE t ADD s VARCHAR(9)",
		"ALTER TABLE t DROP x",
		"COMMENT ON TABLE t IS 'text'",
		"RENAME TABLE t TO old; CREATE TABLE t AS old WITH DATA; DROP TABLE old",
		"CREATE TABLE fresh AS t WITH DATA; DROP TABLE t; RENAME TABLE fresh TO t",
	}
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		for i, definition := range definitions {
			script := changes + definition + "; UPD t SET k = k + 10"
			var logons [2]sessiontest.Logon
			for n := range logons {
				logons[n] = sessiontest.Open(t, w, session.Options{Database: fmt.Sprintf("db%d_%d", i, n)})
				logons[n].Must("CREATE TABLE t (k INTEGER, s VARCHAR(3), x INTEGER)", "INS t (1, 'a', 0); INS t (2, 'b', 0)")
			}
			statements, err := session.Split(script)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range statements {
				logons[0].Must(s.Text)
			}
			if err := logons[1].Atomically(t.Context(), script, func(session.Result) {}, func(context.Context) error { return nil }); err != nil {
				t.Errorf("%s: %v", script, err)
			} else {
				wantRows(t, logons[1], "SEL * FROM t ORDER BY 1", logons[0].Must("SEL * FROM t ORDER BY 1"))
			}
		}
	})
}

func TestJobsOutlastDeadlocks(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		job := func(script string) <-chan error {
			l, done := sessiontest.Open(t, w, session.Options{}), make(chan error, 1)
			go func() {
				done <- l.Atomically(t.Context(), script, func(session.Result) {}, func(context.Context) error { return nil })
			}()
			time.Sleep(100 * time.Millisecond) // for it to queue; it must succeed whether or not it has
			return done
		}
		const a, b = "UPD a SET n = n + 1;", "UPD b SET n = n + 1;"
		l := sessiontest.Open(t, w, session.Options{})
		l.Must("CREATE TABLE a (n INTEGER)", "CREATE TABLE b (n INTEGER)", "INS a (0); INS b (0)")

		// A job holds nothing that a transaction in the same order will want.
		l.Must("BT", b)
		done := job(b + a)
		l.Must(a, "ET")
		succeeds(t, done)

		l.Must("BT", a, b)
		first, second := job(a+b), job(b+a)
		l.Must("ET")
		succeeds(t, first)
		succeeds(t, second)
		wantRows(t, l, "SEL a.n, b.n", "5, 5")
	})
}

func TestPostgresViewsOfOthers(t *testing.T) {
	l := sessiontest.Open(t, warehousetest.Postgres.Open(t), session.Options{})
	l.Must("CREATE TABLE t (n INTEGER)", "INS t (1)", "CREATE VIEW v AS SEL n FROM t")
	warehousetest.Exec(t, l.Engine, "CREATE VIEW theirs AS SELECT n FROM v", "GRANT SELECT ON v TO PUBLIC")
	l.Must("REPLACE VIEW v AS SEL n + 1 AS n FROM t")
	warehousetest.Want(t, l.Engine, "SELECT n, has_table_privilege('public', 'v', 'SELECT') FROM theirs", "2|true")
	if _, _, err := l.Try("DROP TABLE t"); err == nil || !strings.Contains(err.Error(), "view theirs depends on view v") {
		t.Errorf("got %v", err)
	}
	warehousetest.Want(t, l.Engine, "SELECT n FROM theirs", "2")
}
