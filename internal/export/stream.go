package export

import (
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// maxWorkers is more than one query and one file can keep busy.
const maxWorkers = 6

var errChanged = errors.New("the query's columns changed as it started")

// numbered is a batch that knows its place.
type numbered struct {
	arrow.RecordBatch
	before int64 // rows
}

// A stage is one worker's. It does what it can with a batch beside the other
// workers, and returns what must be done in the order of the rows.
type stage func(numbered) (inTurn func() error, err error)

// inOrder passes a source's rows, as columns, through stages. Its error is the
// first in the order of the rows, however the workers were timed.
func inOrder(source warehouse.Source, columns schema.Columns, newStage func() stage) error {
	var (
		taking sync.Mutex
		rows   int64
		last   = make(chan error, 1) // gets the outcome of all that is taken so far
	)
	last <- nil
	step := func(work stage) error {
		taking.Lock()
		batch, err := source.Next()
		before, earlier, own := rows, last, make(chan error, 1)
		if last = own; err == nil {
			defer batch.Release()
			rows += batch.NumRows()
		}
		taking.Unlock()

		var b arrow.RecordBatch
		var inTurn func() error
		if err == nil {
			b, err = arrange(batch, source.Columns(), columns, before)
		}
		if err == nil {
			inTurn, err = work(numbered{b, before})
		}
		if failed := <-earlier; failed != nil {
			err = failed
		} else if err == nil {
			err = inTurn()
		}
		own <- err
		return err
	}
	var workers sync.WaitGroup
	for range min(maxWorkers, runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() {
			for work := newStage(); step(work) == nil; { //nolint:revive // the step is all
			}
		})
	}
	workers.Wait()
	if err := <-last; err != io.EOF { //nolint:errorlint // an error that wraps EOF is a lost connection
		return err
	}
	return nil
}

// arrange gives a batch the order and the types of a file's columns.
func arrange(batch arrow.RecordBatch, from, to schema.Columns, before int64) (arrow.RecordBatch, error) {
	picked, arrays := make(schema.Columns, len(to)), make([]arrow.Array, len(to))
	for i, c := range to {
		at := from.Index(c.Name)
		if at < 0 {
			return nil, errChanged
		}
		picked[i], arrays[i] = from[at], batch.Column(at)
	}
	return flatfile.Retype(array.NewRecordBatch(picked.Arrow(), arrays, batch.NumRows()), picked, to, before)
}
