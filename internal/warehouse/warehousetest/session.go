package warehousetest

import (
	"slices"
	"strings"
	"testing"

	"dayend/internal/warehouse"
)

// Session starts a session that lasts until the test ends.
func Session(t testing.TB, w warehouse.Warehouse) warehouse.Session {
	t.Helper()
	s, err := w.Session(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// Exec runs statements that must succeed, and returns the last one's count.
func Exec(t testing.TB, s warehouse.Session, statements ...string) (n int64) {
	t.Helper()
	for _, statement := range statements {
		var err error
		if n, err = s.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	return n
}

// Lines returns a query's rows, each with | between its values.
func Lines(t testing.TB, s warehouse.Session, query string) []string {
	t.Helper()
	rows, err := warehouse.Rows(t.Context(), s, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row.Strings(), "|")
	}
	return lines
}

// Want checks that a query's Lines are these, in this order.
func Want(t testing.TB, s warehouse.Session, query string, want ...string) {
	t.Helper()
	if got := Lines(t, s, query); !slices.Equal(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}
