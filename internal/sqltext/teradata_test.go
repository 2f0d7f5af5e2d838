package sqltext

import (
	"fmt"
	"strings"
	"testing"

	"dayend/internal/teradata/syntax"
)

func TestTeradataTables(t *testing.T) {
	for script, want := range map[string]string{
		"SEL a.x FROM S.T a WHERE a.k = u.k AND s.t2.k IN (SEL k FROM v)":     "[s.t db.v db.u s.t2] []",
		"WITH q AS (SEL * FROM t) SEL d.* FROM q, (SEL 1 AS n) d WHERE q.n=1": "[db.t] []",
		"UPD a FROM s.t a, u b SET v = b.v WHERE a.k = b.k":                   "[db.u] [s.t]",
		"UPD t FROM u SET v = u.v WHERE t.k = u.k":                            "[db.u] [db.t]",
		"UPD t SET v = 1 WHERE k = 1 ELSE INS t (1, 1)":                       "[] [db.t]",
		"DEL FROM t a WHERE a.k = s.u.k":                                      "[s.u] [db.t]",
		"DEL a FROM t a, u WHERE a.k = u.k":                                   "[db.u] [db.t]",
		"MERGE INTO t a USING u ON a.k = u.k WHEN NOT MATCHED THEN INS (u.k)": "[db.u] [db.t]",
		"LOCKING ROW FOR ACCESS INS t SEL * FROM u":                           "[db.u] [db.t]",
		"CREATE TABLE t AS u WITH DATA; RENAME TABLE s.a TO b":                "[db.u] [db.t]; [] [s.a s.b]",
		"DATABASE s; REPLACE VIEW v AS SEL * FROM t":                          "[] []; [s.t] [s.v]",
		"CREATE VOLATILE TABLE v AS t WITH DATA; DEL v; DROP TABLE v; DEL v":  "[db.t] []; [] []; [] []; [] [db.v]",
	} {
		file, err := syntax.Parse(script)
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		var got []string
		finder := Teradata{Database: "db"}
		for _, s := range file.Stmts {
			got = append(got, fmt.Sprint(finder.Tables(s)))
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestRemoved(t *testing.T) {
	for statement, want := range map[string]string{
		"/* c */ DROP TABLE IF EXISTS s.a, B":      "[s.a b] false ",
		"create or replace view v as select 1":     "[v] true ",
		"ALTER TABLE s.a RENAME TO B":              "[s.a] false b",
		"ALTER TABLE s.a RENAME COLUMN x TO y":     "[] false ",
		"CREATE TABLE IF NOT EXISTS t (n int)":     "[] false ",
		"CREATE OR REPLACE TEMP TABLE t (n int)":   "[] false ",
		"INSERT INTO t SELECT 'drop table u' AS s": "[] false ",
	} {
		tables, replaced, name := Removed(statement)
		if got := fmt.Sprintf("%v %t %s", tables, replaced, name); got != want {
			t.Errorf("%s: got %s, want %s", statement, got, want)
		}
	}
}
