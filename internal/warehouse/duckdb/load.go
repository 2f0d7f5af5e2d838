package duckdb

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// claimedRows is the size that the planner is told a source has: more than any
// table that could be the hashed side of a join.
const claimedRows = 1 << 36

var chunkRows = int(capi.VectorSize())

func (s *session) Load(ctx context.Context, table schema.Table, source warehouse.Source) (int64, error) {
	return s.Scan(ctx, source, func(relation string) string {
		return "INSERT INTO " + warehouse.QuoteTable(table) +
			" (" + warehouse.QuoteAll("", source.Columns().Names()) + ") FROM " + relation
	})
}

func (s *session) Scan(ctx context.Context, source warehouse.Source, statement func(string) string) (int64, error) {
	f := &sourceFeed{source: source, columns: source.Columns()}
	relation, withdraw := offer(f)
	defer withdraw()
	var n int64
	err := s.call(ctx, func() (err error) {
		s.scanning = true
		defer func() { s.scanning = false }()
		n, err = s.run(statement(relation), nil)
		return err
	})
	if sourceErr := f.close(); sourceErr != nil {
		return 0, sourceErr // the engine has kept only its text
	}
	if err != nil {
		return 0, err
	}
	for !f.ended.Load() {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		batch, err := f.next()
		if err != nil {
			return 0, err
		}
		if batch != nil {
			batch.Release()
		}
	}
	return n, nil
}

// sourceFeed lets each of the engine's threads take batches from a source, so
// that a batch is made and stored on one core.
type sourceFeed struct {
	source         warehouse.Source
	columns        schema.Columns
	started, ended atomic.Bool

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
	capi.BindSetCardinality(info, claimedRows, false)
}

func (f *sourceFeed) start() (threads int, err error) {
	if f.started.Swap(true) {
		return 0, errors.New("a statement can read its source only once")
	}
	return runtime.GOMAXPROCS(0), nil
}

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
		f.ended.Store(true)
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
