package relay_test

import (
	"path/filepath"
	"testing"

	"dayend/internal/warehouse"
	"dayend/internal/warehouse/duckdb"
	wt "dayend/internal/warehouse/warehousetest"
)

func open(t testing.TB, path string, opts duckdb.Options) warehouse.Warehouse {
	t.Helper()
	w, err := duckdb.Open(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func TestConformance(t *testing.T) {
	wt.Run(t, func(t testing.TB) warehouse.Warehouse {
		path := filepath.Join(t.TempDir(), "warehouse.duckdb")
		open(t, path, duckdb.Options{Serve: true})
		return open(t, path, duckdb.Options{})
	})
}
