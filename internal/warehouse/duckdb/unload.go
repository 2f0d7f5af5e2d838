package duckdb

import (
	"context"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

func (s *session) Unload(ctx context.Context, query string, use func(warehouse.Source) error) error {
	return s.call(ctx, func() error {
		err := warehouse.ErrNoQuery // if there is no statement at all
		if _, failed := s.runSteps(query, func(step capi.PreparedStatement) (int64, error) {
			err = s.unload(ctx, step, use)
			return 0, err
		}); failed != nil {
			return failed
		}
		return err
	})
}

func (s *session) unload(ctx context.Context, step capi.PreparedStatement, use func(warehouse.Source) error) (err error) {
	if capi.PreparedStatementType(step) != capi.StatementTypeSelect {
		return warehouse.ErrNoQuery
	}
	u := unloader{reader: reader{db: s.db}}
	defer u.close()
	if u.zone, err = s.zoneFor(step); err != nil {
		return err
	}
	result := new(capi.Result)
	defer capi.DestroyResult(result)
	if capi.ExecutePreparedStreaming(step, result) == capi.StateError {
		return errors.New(capi.ResultError(result))
	}
	if u.columns, err = s.db.resultColumns(result); err != nil {
		return err
	}
	u.batch = warehouse.NewBuilder(u.columns)
	more := true
	return warehouse.Stream(u.columns, func() (_ arrow.RecordBatch, err error) {
		for more && err == nil && !u.batch.Full() {
			more, err = nextChunk(result, u.gather)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, err
		}
		return u.batch.Batch()
	}, use)
}

// unloader copies a result's chunks into batches.
type unloader struct {
	reader
	columns schema.Columns
	batch   *warehouse.Builder
}

func (u *unloader) gather(chunk capi.DataChunk, size int) error {
	for c, column := range u.columns {
		vector, out := capi.DataChunkGetVector(chunk, capi.IdxT(c)), &u.batch.Vectors[c]
		valid := mask(validity(vector, size))
		for i := 0; valid != nil && i < size; i++ {
			if !valid.has(i) {
				out.Nulls = append(out.Nulls, u.batch.Rows+i)
			}
		}
		id := storedAs(vector)
		if out.Ends != nil {
			if err := u.gatherText(out, vector, id, valid, size); err != nil {
				return err
			}
			continue
		}
		if i := firstUnfit(vector, id, valid, size); i >= 0 {
			spell, err := u.speller(vector, size)
			if err != nil {
				return err
			}
			return u.batch.Unfit(u.batch.Rows+i, c, spell(i))
		}
		gatherFixed(out, vector, id, column.Type, size)
	}
	u.batch.Rows += size
	return nil
}

// mask has a bit for each value, clear for NULL. It is nil if none is NULL.
type mask []byte

func (m mask) has(i int) bool { return m == nil || bitutil.BitIsSet(m, i) }

// storedAs returns a vector's type or, for a decimal, that of its integers.
func storedAs(vector capi.Vector) capi.Type {
	logical := capi.VectorGetColumnType(vector)
	defer capi.DestroyLogicalType(&logical)
	if id := capi.GetTypeId(logical); id != capi.TypeDecimal {
		return id
	}
	return capi.DecimalInternalType(logical)
}

var errTooLong = errors.New("the values of one column in 2,048 rows come to more than 2 GB")

func (u *unloader) gatherText(out *warehouse.Vector, vector capi.Vector, id capi.Type, valid mask, size int) error {
	data, ends := out.Data, out.Ends
	if id == capi.TypeVarchar || id == capi.TypeBlob {
		cells := values[stringCell](vector, size)
		for i := range cells {
			if valid.has(i) {
				data = append(data, cells[i].bytes()...)
			}
			ends = append(ends, int32(len(data)))
		}
	} else {
		spell, err := u.speller(vector, size)
		if err != nil {
			return err
		}
		for i := range size {
			if valid.has(i) {
				data = append(data, spell(i)...)
			}
			ends = append(ends, int32(len(data)))
		}
	}
	if len(data) > math.MaxInt32 {
		return errTooLong
	}
	out.Data, out.Ends = data, ends
	return nil
}

// firstUnfit returns the first value that has no like in a batch, or -1.
func firstUnfit(v capi.Vector, id capi.Type, valid mask, n int) int {
	switch id {
	case capi.TypeDate:
		return firstBeyond(values[int32](v, n), valid, math.MaxInt32)
	case capi.TypeTime:
		return firstBeyond(values[int64](v, n), valid, secondsPerDay*1e6)
	case capi.TypeTimestamp, capi.TypeTimestampS, capi.TypeTimestampMS:
		return firstBeyond(values[int64](v, n), valid, math.MaxInt64/microsIn(id))
	case capi.TypeHugeInt, capi.TypeUHugeInt:
		for i, x := range values[decimal128.Num](v, n) {
			// The least number stays negative when its sign is dropped.
			negative := x.Sign() < 0 && (id == capi.TypeUHugeInt || x.Abs().Sign() < 0)
			if valid.has(i) && (negative || !x.FitsInPrecision(schema.MaxPrecision)) {
				return i
			}
		}
	}
	return -1
}

func firstBeyond[T int32 | int64](all []T, valid mask, limit T) int {
	for i, x := range all {
		if (x >= limit || x <= -limit) && valid.has(i) {
			return i
		}
	}
	return -1
}

// microsIn returns the microseconds in the unit of a type of timestamp.
func microsIn(id capi.Type) int64 {
	switch id {
	case capi.TypeTimestampS:
		return 1e6
	case capi.TypeTimestampMS:
		return 1e3
	}
	return 1
}

func gatherFixed(out *warehouse.Vector, v capi.Vector, id capi.Type, t schema.Type, n int) {
	switch {
	case id == capi.TypeTinyInt:
		widen[int8, int16](out, v, n)
	case id == capi.TypeUTinyInt:
		widen[uint8, int16](out, v, n)
	case id == capi.TypeUSmallInt:
		widen[uint16, int32](out, v, n)
	case id == capi.TypeUInteger:
		widen[uint32, int64](out, v, n)
	case id == capi.TypeFloat:
		widen[float32, float64](out, v, n)
	case id == capi.TypeSmallInt && t.Kind == schema.Decimal:
		widen[int16, int64](out, v, n)
	case id == capi.TypeInteger && t.Kind == schema.Decimal:
		widen[int32, int64](out, v, n)
	case id == capi.TypeUBigInt:
		to := extend[decimal128.Num](out, n)
		for i, x := range values[uint64](v, n) {
			to[i] = decimal128.FromU64(x)
		}
	case microsIn(id) > 1:
		to, unit := extend[int64](out, n), microsIn(id)
		for i, x := range values[int64](v, n) {
			to[i] = x * unit
		}
	default:
		out.Data = append(out.Data, values[byte](v, n*t.Arrow().(arrow.FixedWidthDataType).Bytes())...)
	}
}

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | float32 | float64
}

func widen[From, To number](out *warehouse.Vector, v capi.Vector, n int) {
	to := extend[To](out, n)
	for i, x := range values[From](v, n) {
		to[i] = To(x)
	}
}

// extend adds n values to a vector, for the caller to set.
func extend[T any](out *warehouse.Vector, n int) []T {
	at, size := len(out.Data), n*int(unsafe.Sizeof(*new(T)))
	out.Data = slices.Grow(out.Data, size)[:at+size]
	return unsafe.Slice((*T)(unsafe.Pointer(&out.Data[at])), n)
}
