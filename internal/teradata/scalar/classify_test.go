package scalar_test

import (
	"testing"

	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func TestClassify(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		warehousetest.Exec(t, s, "CREATE TABLE t (n smallint NOT NULL, s text)", "INSERT INTO t VALUES (1, 'division by zero'), (2, 'b')")
		for statement, want := range map[string]int{
			"INSERT INTO t VALUES (NULL, 'a')":             3604,
			"INSERT INTO t VALUES (100000, 'a')":           2616,
			"SELECT * FROM nosuch":                         3807,
			"SELECT (SELECT n FROM t)":                     3669,
			"SELECT n, count(*) FROM t":                    3504,
			"SELECT dayend.td_whole(s) FROM t":             2621,
			"SELECT nosuch, 'division by zero' FROM t":     0,
			"SELECT nosuch, dayend.td_whole('>> <<') AS x": 0,
		} {
			_, err := warehouse.Rows(t.Context(), s, statement)
			got := 0
			if e := scalar.Classify(err); e != nil {
				got = e.Code
			}
			if err == nil || got != want {
				t.Errorf("%s: got %d, want %d (%v)", statement, got, want, err)
			}
		}
	})
}
