package session_test

import (
	"fmt"
	"testing"

	"dayend/internal/teradata/session"
	"dayend/internal/teradata/session/sessiontest"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

// BenchmarkRequests times small requests in a warehouse of a thousand tables and as many views.
func BenchmarkRequests(b *testing.B) {
	for _, e := range []warehousetest.Engine{warehousetest.DuckDB, warehousetest.Postgres} {
		b.Run(e.Name, func(b *testing.B) {
			w := e.Open(b)
			l := sessiontest.Open(b, w, session.Options{Database: "dw"})
			for i := range 1000 {
				l.Must(fmt.Sprintf("CREATE MULTISET TABLE t%d (k INTEGER, s VARCHAR(20), c CHAR(4), d DATE, x DECIMAL(15,2))", i),
					fmt.Sprintf("CREATE VIEW v%d AS SEL * FROM t%[1]d", i))
			}
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					sessiontest.Open(b, w, session.Options{}).Engine.Close()
				}
			})
			for _, c := range [][]string{
				{"table", "SEL * FROM t1"},
				{"view", "SEL * FROM v1"},
				{"insert", "INS t2 (1, 'a', 'b', DATE, 1.5)"},
				{"ddl", "DROP TABLE t3", "CREATE TABLE t3 AS t1 WITH NO DATA"},
				{"exists", "SEL 1 FROM DBC.TablesV WHERE DatabaseName = 'dw' AND TableName = 't4'"},
				{"tables", "SEL COUNT(*) FROM DBC.TablesV"},
				{"columns", "SEL COUNT(*) FROM DBC.ColumnsV"},
			} {
				b.Run(c[0], func(b *testing.B) {
					for b.Loop() {
						l.Must(c[1:]...)
					}
				})
			}
			b.Run("1000 records", func(b *testing.B) {
				request := session.Request{Text: "USING (k VARCHAR(9), s VARCHAR(20)) INS t5 (:k, :s, 'b', DATE, 1.5)", Using: make([]warehouse.Row, 1000)}
				for i := range request.Using {
					request.Using[i] = record(fmt.Sprintf("%d|name %[1]d", i))
				}
				for b.Loop() {
					if _, err := l.Run(b.Context(), request, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}
