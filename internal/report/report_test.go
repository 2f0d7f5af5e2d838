package report_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"dayend/internal/docx"
	"dayend/internal/docx/docxtest"
	"dayend/internal/project"
	"dayend/internal/report"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func TestQueriesSeeOneState(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		must := func(_ any, err error) {
			if t.Helper(); err != nil {
				t.Fatal(err)
			}
		}
		db, sessions := e.Open(t), [2]warehouse.Session{}
		for i := range sessions {
			var err error
			sessions[i], err = db.Session(t.Context())
			must(nil, err)
			defer sessions[i].Close()
		}
		must(sessions[0].Exec(t.Context(), "create table t (n integer)"))
		template, err := docx.Parse(docxtest.Make("{{a}} {{b}}"), func(string) bool { return false })
		must(nil, err)
		const count = "select count(*) from t"
		order := report.Order{Path: filepath.Join(t.TempDir(), "r.docx"), Log: io.Discard,
			Spec: &project.ReportSpec{Template: template, Values: []project.NamedQuery{{Name: "a", SQL: count}, {Name: "b", SQL: count}}},
			Bind: func(sql string) string { // another job commits ahead of each query
				must(sessions[0].Exec(t.Context(), "insert into t values (1)"))
				return sql
			}}
		must(report.Write(t.Context(), sessions[1], order))
		data, err := os.ReadFile(order.Path)
		must(nil, err)
		if text, err := docxtest.Text(data); text != "1 1\n" {
			t.Errorf("%q, %v", text, err)
		}
	})
}
