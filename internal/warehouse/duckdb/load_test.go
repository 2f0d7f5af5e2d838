package duckdb_test

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/schema"
	wt "dayend/internal/warehouse/warehousetest"
)

func TestLoadIsParallelAndLeavesOtherSessionsInOrder(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("needs two processors")
	}
	w := wt.DuckDB.Open(t)
	s, other := wt.Session(t, w), wt.Session(t, w)
	table, columns := schema.Table{Name: "t"}, wt.Columns(t, "i integer")
	wt.Create(t, s, table, columns)
	second := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(second) })
	_, err := s.Load(t.Context(), table, wt.Generate(columns, func(i int) (arrow.RecordBatch, error) {
		if i > 0 {
			arrive()
		}
		select {
		case <-second:
			return nil, io.EOF
		case <-time.After(30 * time.Second):
			return nil, errors.New("no second thread read the source")
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	wt.Want(t, other, "SELECT current_setting('preserve_insertion_order')", "true")
}
