package session_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/session"
	"dayend/internal/teradata/session/sessiontest"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func TestFiles(t *testing.T) { sessiontest.Files(t, "testdata/*.txtar") }

func wantRows(t *testing.T, l sessiontest.Logon, query, want string) {
	t.Helper()
	if got := l.Must(query); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func wantCode(t *testing.T, l sessiontest.Logon, request string, code int) {
	t.Helper()
	if _, _, err := l.Try(request); sessiontest.Code(err) != code {
		t.Errorf("%s: got %v, want error %d", request, err, code)
	}
}

// record makes a row of values with | between them, and NULL for an empty one.
func record(text string) (row warehouse.Row) {
	for value := range strings.SplitSeq(text, "|") {
		row = append(row, sql.NullString{String: value, Valid: value != ""})
	}
	return row
}

func TestUsing(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		l := sessiontest.Open(t, e.Open(t), session.Options{})
		l.Must("CREATE TABLE t (n DECIMAL(5,2), s VARCHAR(20), d DATE, b VARBYTE(2))")
		request := session.Request{Line: 10, Text: "USING (n DECIMAL(5,2), s CHAR(8), d DATE, b VARBYTE(2))\nSEL 1;\nINS t (1-:n, :S || '.', :d, :b);",
			Using: []warehouse.Row{record(`-0.50|');--|2024-03-05|\x00ff`), record("|||")}}
		if fields, err := l.Fields(request); err != nil || len(fields) != 4 || fields[1].String() != "CHAR(8)" {
			t.Errorf("the fields are %v, %v", fields, err)
		}
		results, err := l.Run(t.Context(), request, nil)
		if err != nil || results[1] != (session.Result{Kind: "INSERT", Count: 2, Line: 12}) {
			t.Fatalf("got %v, %v", results, err)
		}
		const rows = `NULL, NULL, NULL, NULL / 1.50, '');--   .', 2024-03-05, \x00ff`
		wantRows(t, l, "SEL * FROM t ORDER BY 1", rows)

		request.Using = []warehouse.Row{record("9|||"), record("|||")}
		_, err = l.Run(t.Context(), request, nil)
		if f, ok := errors.AsType[*session.Failure](err); !ok || f.Statement != 2 || f.Err.Line != 12 || f.Err.Code != 2802 || f.RolledBack {
			t.Errorf("a duplicate gave %#v", err)
		}
		wantRows(t, l, "SEL * FROM t ORDER BY 1", rows)
	})
}

// Many records go in by one statement, which must do as a statement for each does.
func TestManyRecords(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		l := sessiontest.Open(t, e.Open(t), session.Options{})
		insert := func(table string, records ...warehouse.Row) error {
			_, err := l.Run(t.Context(), session.Request{Using: records, Text: "USING (k VARCHAR(5), s CHAR(4), x DECIMAL(5,3), d DATE, v VARCHAR(3)) " +
				"INS " + table + " (k, s, x, d, v) VALUES (:k, :s || '.', :x, :d + 1, :v)"}, nil)
			return err
		}
		var records []warehouse.Row
		for i := range 20 {
			records = append(records, record(fmt.Sprintf(` %d|'\%[1]d|-0.%[1]d5|2024-02-%02d|名 x y`, i, i+1)))
		}
		records = append(records, record("||||"), record("99|ab  |||a "))
		records[0][4].String = ""
		for _, table := range []string{"together", "apart"} {
			l.Must("CREATE SET TABLE " + table + " (k INTEGER, s VARCHAR(9), x DECIMAL(5,2), d DATE, v VARCHAR(9), z INTEGER DEFAULT 7)")
		}
		err := insert("together", records...)
		for _, record := range records {
			err = errors.Join(err, insert("apart", record))
		}
		if err != nil {
			t.Fatal(err)
		}
		wantRows(t, l, "SEL * FROM together ORDER BY 1", l.Must("SEL * FROM apart ORDER BY 1"))

		l.Must("DEL together")
		for code, last := range map[int]string{2802: "99|AB|||a", 2621: "x||||"} {
			if err := insert("together", append(records, record(last))...); sessiontest.Code(err) != code {
				t.Errorf("%s gave %v, want %d", last, err, code)
			}
		}
		wantRows(t, l, "SEL COUNT(*) FROM together", "0")
	})
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Columns(int, []catalog.Column) error { return nil }
func (fullDisk) Row(warehouse.Row) error             { return errFull }

func TestErrorsThatAreNotFailures(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		l := sessiontest.Open(t, e.Open(t), session.Options{})
		l.Must("CREATE TABLE t (n INTEGER)")
		if _, err := l.Run(t.Context(), session.Request{Text: "INS t (1); SEL * FROM t"}, fullDisk{}); !errors.Is(err, errFull) {
			t.Errorf("got %v, want the sink's error", err)
		}
		wantRows(t, l, "SEL COUNT(*) FROM t", "0")
		l.Engine.Close()
		if _, _, err := l.Try("SEL 1"); err == nil || sessiontest.Code(err) != 0 {
			t.Errorf("a lost session gave %v", err)
		}
	})
}

// DuckDB runs a transaction again to move its snapshot or undo a request. The script must never be left believing other figures.
func TestWorkThatCannotBeDoneAgain(t *testing.T) {
	w := warehousetest.DuckDB.Open(t)
	l, other := sessiontest.Open(t, w, session.Options{}), sessiontest.Open(t, w, session.Options{})
	l.Must("CREATE TABLE source (n INTEGER)", "CREATE TABLE a (n INTEGER)", "CREATE TABLE b (n INTEGER)", "INS source (1)")

	l.Must("BT", "INS a SEL * FROM source")
	other.Must("INS source (2); INS b (1)")
	wantCode(t, l, "DEL b", 2631)

	l.Must("BT", "INS a SEL * FROM source", "SEL SUM(n) FROM a")
	other.Must("UPD source SET n = n + 10; INS b (2)")
	wantCode(t, l, "DEL b", 2631)
	wantRows(t, l, "SEL COUNT(*) FROM a", "0")

	ansi := sessiontest.Open(t, w, session.Options{Settings: scalar.Settings{ANSI: true}})
	ansi.Must("INS a SEL * FROM source")
	other.Must("DEL source")
	_, _, err := ansi.Try("INS a (1/0)")
	if f, ok := errors.AsType[*session.Failure](err); !ok || f.Err.Code != 2618 || !f.RolledBack || !strings.Contains(f.Error(), "the whole transaction was rolled back") {
		t.Errorf("got %v", err)
	}
	wantCode(t, ansi, "INS a (5)", scalar.Unsupported)
	wantCode(t, ansi, "COMMIT", scalar.Unsupported)
	ansi.Must("INS a (6); COMMIT")
	wantRows(t, l, "SEL n FROM a", "6")
}

func TestRuntimeIsInstalledAgainWhenItChanges(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		l := sessiontest.Open(t, w, session.Options{})
		warehousetest.Exec(t, l.Engine, "DROP FUNCTION dayend.td_raise")
		sessiontest.Open(t, w, session.Options{})
		wantCode(t, l, "SEL CAST(200 AS BYTEINT)", scalar.Unsupported) // the checksum stands, so nothing was installed
		warehousetest.Exec(t, l.Engine, "UPDATE dayend.teradata_runtime SET checksum = 'older'")
		wantCode(t, sessiontest.Open(t, w, session.Options{}), "SEL CAST(200 AS BYTEINT)", 2616)
	})
}
