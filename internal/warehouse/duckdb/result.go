package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/warehouse"
)

// execute runs a prepared statement and streams its result to sink, if not nil.
func (s *session) execute(step capi.PreparedStatement, sink warehouse.Sink) (n int64, err error) {
	reader := reader{db: s.db, sink: sink}
	defer reader.close()
	if sink != nil {
		if reader.zone, err = s.zoneFor(step); err != nil {
			return 0, err
		}
	}

	var result capi.Result
	defer capi.DestroyResult(&result)
	if capi.ExecutePreparedStreaming(step, &result) == capi.StateError {
		return 0, errors.New(capi.ResultError(&result))
	}
	if capi.ResultReturnType(result) != capi.ResultTypeQueryResult {
		counted := capi.ColumnCount(&result) == 1 && capi.ColumnType(&result, 0) == capi.TypeBigInt
		err := eachChunk(&result, func(chunk capi.DataChunk, _ int) error {
			if counted {
				n = values[int64](capi.DataChunkGetVector(chunk, 0), 1)[0]
			}
			return nil
		})
		return n, err
	}

	if err := reader.start(&result); err != nil {
		return 0, err
	}
	err = eachChunk(&result, func(chunk capi.DataChunk, size int) error {
		n += int64(size)
		return reader.read(chunk, size)
	})
	switch capi.PreparedStatementType(step) {
	case capi.StatementTypeInsert, capi.StatementTypeUpdate, capi.StatementTypeDelete, capi.StatementTypeMergeInto:
		return n, err // it has RETURNING
	}
	return 0, err
}

// zoneFor returns the session's time zone, if a column of step needs it.
func (s *session) zoneFor(step capi.PreparedStatement) (string, error) {
	for i := range capi.PreparedStatementColumnCount(step) {
		if capi.PreparedStatementColumnType(step, i) == capi.TypeTimestampTZ {
			var zone firstValue
			_, err := s.run("SELECT current_setting('TimeZone')", &zone)
			return zone.text, err
		}
	}
	return "", nil
}

// firstValue is a sink for a result of one value.
type firstValue struct {
	heading
	text string
}

func (v *firstValue) Row(row warehouse.Row) error {
	v.text = row[0].String
	return nil
}

func eachChunk(result *capi.Result, use func(chunk capi.DataChunk, size int) error) (err error) {
	for more := true; more && err == nil; {
		more, err = nextChunk(result, use)
	}
	return err
}

func nextChunk(result *capi.Result, use func(chunk capi.DataChunk, size int) error) (more bool, err error) {
	chunk := capi.FetchChunk(*result)
	if chunk.Ptr == nil {
		if message := capi.ResultError(result); message != "" {
			return false, errors.New(message)
		}
		return false, nil
	}
	defer capi.DestroyDataChunk(&chunk)
	if size := int(capi.DataChunkGetSize(chunk)); size > 0 {
		err = use(chunk, size)
	}
	return true, err
}

// reader turns a result's chunks into rows of text.
type reader struct {
	db    *database
	sink  warehouse.Sink
	zone  string   // the session's time zone, if a column needs it
	aside *session // where the engine casts the types that have no speller
	cells []sql.NullString
}

func (r *reader) start(result *capi.Result) error {
	if r.sink == nil {
		return nil
	}
	columns, err := r.db.resultColumns(result)
	if err != nil {
		return err
	}
	return r.sink.Columns(columns)
}

func (r *reader) read(chunk capi.DataChunk, size int) error {
	if r.sink == nil {
		return nil
	}
	width := int(capi.DataChunkGetColumnCount(chunk))
	r.cells = append(r.cells[:0], make([]sql.NullString, size*width)...)
	for c := range width {
		vector := capi.DataChunkGetVector(chunk, capi.IdxT(c))
		spell, err := r.speller(vector, size)
		if err != nil {
			return err
		}
		valid := validity(vector, size)
		for i := range size {
			if valid == nil || bitutil.BitIsSet(valid, i) {
				r.cells[i*width+c] = sql.NullString{String: spell(i), Valid: true}
			}
		}
	}
	for i := range size {
		if err := r.sink.Row(r.cells[i*width : (i+1)*width : (i+1)*width]); err != nil {
			return err
		}
	}
	return nil
}

// speller returns the text of each value of a vector. For lists, intervals and
// the like it has the engine cast the vector, in a session on the side.
func (r *reader) speller(vector capi.Vector, size int) (spell func(int) string, err error) {
	logical := capi.VectorGetColumnType(vector)
	defer capi.DestroyLogicalType(&logical)
	if spell := speller(vector, logical, size); spell != nil {
		return spell, nil
	}
	ctx := context.Background()
	if r.aside == nil {
		if r.aside, err = r.db.connect(); err != nil {
			return nil, err
		}
		if r.zone != "" {
			if _, err := r.aside.Exec(ctx, "SET SESSION TimeZone = "+literal(r.zone)); err != nil {
				return nil, err
			}
		}
	}
	relation, withdraw := offer(&vectorFeed{logical: logical, vector: vector, size: size})
	defer withdraw()
	rows, err := warehouse.Rows(ctx, r.aside, "SELECT CAST(v AS varchar) FROM "+relation)
	return func(i int) string { return rows[i][0].String }, err
}

func (r *reader) close() {
	if r.aside != nil {
		r.aside.Close()
	}
}

// vectorFeed hands one vector back to the engine, as the column v.
type vectorFeed struct {
	logical capi.LogicalType
	vector  capi.Vector
	size    int
	taken   atomic.Bool
}

func (f *vectorFeed) bind(info capi.BindInfo) { capi.BindAddResultColumn(info, "v", f.logical) }

func (*vectorFeed) threads() int { return 1 }

func (f *vectorFeed) filler() filler {
	return func(chunk capi.DataChunk) (int, error) {
		if f.taken.Swap(true) {
			return 0, nil
		}
		capi.VectorReferenceVector(capi.DataChunkGetVector(chunk, 0), f.vector)
		return f.size, nil
	}
}

// values returns a vector's first n values, in the engine's memory.
func values[T any](vector capi.Vector, n int) []T {
	return unsafe.Slice((*T)(capi.VectorGetData(vector)), n)
}

// validity returns a bit for each of n values, clear for NULL, or nil if the
// vector has no NULL.
func validity(vector capi.Vector, n int) []byte {
	mask := capi.VectorGetValidity(vector)
	if mask == nil {
		return nil
	}
	return unsafe.Slice((*byte)(mask), (n+7)/8)
}
