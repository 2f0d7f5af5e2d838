package duckdb

import (
	"context"
	"io"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var chunkRows = int(capi.VectorSize())

func (s *session) Load(ctx context.Context, table schema.Table, source warehouse.Source) (int64, error) {
	f := &sourceFeed{source: source, columns: source.Columns()}
	relation, withdraw := offer(f)
	defer withdraw()
	var n int64
	err := s.call(ctx, func() (err error) {
		s.scanning = true
		defer func() { s.scanning = false }()
		n, err = s.run("INSERT INTO "+warehouse.QuoteTable(table)+" ("+warehouse.QuoteAll("", f.columns.Names())+") FROM "+relation, nil)
		return err
	})
	if sourceErr := f.close(); sourceErr != nil {
		return 0, sourceErr // the engine has kept only its text
	}
	return n, err
}

// sourceFeed lets each of the engine's threads take batches from a source, so
// that a batch is made and stored on one core.
type sourceFeed struct {
	source  warehouse.Source
	columns schema.Columns

	mu      sync.Mutex
	cursors []*cursor
}

// cursor is one thread's place in the source.
type cursor struct {
	batch arrow.RecordBatch
	used  int // rows
	err   error
}

func (f *sourceFeed) bind(info capi.BindInfo) {
	for _, c := range f.columns {
		logical := logicalType(c.Type)
		capi.BindAddResultColumn(info, c.Name, logical)
		capi.DestroyLogicalType(&logical)
	}
}

func (*sourceFeed) threads() int { return runtime.GOMAXPROCS(0) }

func (f *sourceFeed) filler() filler {
	c := &cursor{}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursors = append(f.cursors, c)

	return func(chunk capi.DataChunk) (int, error) {
		for c.batch == nil || c.used == int(c.batch.NumRows()) {
			c.release()
			if c.batch, c.err = f.next(); c.batch == nil {
				return 0, c.err
			}
		}
		n := min(chunkRows, int(c.batch.NumRows())-c.used)
		for i, column := range c.batch.Columns() {
			fill(capi.DataChunkGetVector(chunk, capi.IdxT(i)), column, c.used, n)
		}
		c.used += n
		return n, nil
	}
}

// next returns a batch that is safe to copy, or nil at the end.
func (f *sourceFeed) next() (arrow.RecordBatch, error) {
	batch, err := warehouse.NextBatch(f.source, f.columns)
	if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a file cut short
		return nil, nil
	}
	return batch, err
}

// close releases what the threads held, and returns the source's error.
func (f *sourceFeed) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.cursors {
		c.release()
		if err == nil {
			err = c.err
		}
	}
	return err
}

func (c *cursor) release() {
	if c.batch != nil {
		c.batch.Release()
	}
	c.batch, c.used = nil, 0
}
