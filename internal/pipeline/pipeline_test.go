package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func prepared(t *testing.T, w warehouse.Warehouse) warehouse.Session {
	s := warehousetest.Session(t, w)
	if err := ledger.Prepare(t.Context(), s, "dw"); err != nil {
		t.Fatal(err)
	}
	return s
}

func fileLoad(t *testing.T, mode apply.Mode, content string) pipeline.Load {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return pipeline.Load{Job: "dw.t", Attempt: path, Date: calendar.On(2026, 1, 1), Files: []string{path}, Table: project.Table{
		Name: schema.Table{Schema: "dw", Name: "t"}, Layout: flatfile.DefaultLayout(flatfile.Delimited),
		Columns: warehousetest.Columns(t, "id integer"), Rule: apply.Rule{Mode: mode, Dating: apply.DefaultDating},
	}}
}

// Neither engine sees a conflict between two transactions that fill an empty table. The ledger does.
func TestSecondWriterIsFencedOff(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		first, second := prepared(t, w), prepared(t, w)
		warehousetest.Exec(t, first, "CREATE TABLE dw.t (id INTEGER)")
		slow, fast := fileLoad(t, apply.Full, "id\n1\n"), fileLoad(t, apply.Full, "id\n2\n")
		overtake := sync.OnceFunc(func() {
			if _, err := pipeline.Run(t.Context(), second, fast); err != nil {
				t.Error(err)
			}
		})
		slow.Progress = func(int64, int64) { overtake() }
		if _, err := pipeline.Run(t.Context(), first, slow); err == nil {
			t.Error("both loads committed")
		}
		warehousetest.Want(t, first, "SELECT id FROM dw.t", "2")
	})
}

func TestWrongFileFailsEarlyAndKeepsItsRejects(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := prepared(t, e.Open(t))
		load := fileLoad(t, apply.Append, "id\n"+strings.Repeat("x\n", 100_000))
		load.Table.MaxRejects = 5
		if _, err := pipeline.Run(t.Context(), s, load); err == nil || !strings.Contains(err.Error(), "Over 1005 rejects") {
			t.Fatal(err)
		}
		warehousetest.Want(t, s, "SELECT count(DISTINCT line) FROM dayend.rejects", "1005")
		warehousetest.Want(t, s, "SELECT count(*) FROM dayend.ledger", "0")
	})
}

func TestQueryValuesAreNotCutOrRounded(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		for _, c := range []struct{ value, declared, want string }{
			{"CAST('007' AS TEXT)", "integer", "7"},
			{"CAST('1.50' AS TEXT)", "decimal(5,1)", "1.5"},
			{"CAST('1.55' AS TEXT)", "decimal(5,1)", ""},
			{"CAST('1.5' AS TEXT)", "integer", ""},
			{"CAST('账户' AS TEXT)", "varchar(2)", "账户"},
			{"CAST('账户号' AS TEXT)", "varchar(2)", ""},
			{"12345", "varchar(4)", ""},
			{"2.0", "integer", "2"},
			{"2.5", "integer", ""},
			{"100000", "smallint", ""},
			{"1", "boolean", "true"},
			{"5", "boolean", ""},
			{"TIMESTAMP '2026-01-02 00:00:00'", "date", "2026-01-02"},
			{"TIMESTAMP '2026-01-02 03:00:00'", "date", ""},
			{"CAST('2026-01-02 03:00:00' AS TEXT)", "date", ""},
			{"9007199254740993", "double", ""},
		} {
			s := prepared(t, w)
			warehousetest.Exec(t, s, "DROP TABLE IF EXISTS dw.t")
			load := fileLoad(t, apply.Full, "")
			load.Table.Select, load.Table.Columns = "SELECT "+c.value+" AS v", warehousetest.Columns(t, "v "+c.declared)
			if _, err := pipeline.Run(t.Context(), s, load); (err == nil) != (c.want != "") {
				t.Errorf("%s as %s: error %v", c.value, c.declared, err)
			} else if err == nil {
				warehousetest.Want(t, s, "SELECT v FROM dw.t", c.want)
			}
		}
	})
}

func TestNewerLedgerIsRefused(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := prepared(t, e.Open(t))
		warehousetest.Exec(t, s, "INSERT INTO dayend.format VALUES (99)")
		if err := ledger.Prepare(t.Context(), s); err == nil || !strings.Contains(err.Error(), "newer dayend") {
			t.Error(err)
		}
	})
}
