package duckdb

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	capi "github.com/duckdb/duckdb-go-bindings"
)

// speller returns a function that spells a vector's values as warehouse.Row
// asks, or nil if the type is left to the engine.
func speller(v capi.Vector, logical capi.LogicalType, n int) func(int) string {
	id, scale := capi.GetTypeId(logical), 0
	if id == capi.TypeDecimal {
		id, scale = capi.DecimalInternalType(logical), int(capi.DecimalScale(logical))
	}
	switch id {
	case capi.TypeBoolean:
		return each(v, n, strconv.FormatBool)
	case capi.TypeSmallInt:
		return scaled[int16](v, n, scale)
	case capi.TypeInteger:
		return scaled[int32](v, n, scale)
	case capi.TypeBigInt:
		return scaled[int64](v, n, scale)
	case capi.TypeHugeInt:
		return each(v, n, func(x decimal128.Num) string { return withPoint(x.BigInt().String(), scale) })
	case capi.TypeFloat:
		return each(v, n, func(x float32) string { return floatText(float64(x), 32, 1e6) })
	case capi.TypeDouble:
		return each(v, n, func(x float64) string { return floatText(x, 64, 1e15) })
	case capi.TypeDate:
		return each(v, n, dateText)
	case capi.TypeTime:
		return each(v, n, timeText)
	case capi.TypeTimestamp:
		return each(v, n, timestampText)
	case capi.TypeVarchar:
		cells := values[stringCell](v, n)
		return func(i int) string { return string(cells[i].bytes()) }
	case capi.TypeBlob:
		cells := values[stringCell](v, n)
		return func(i int) string { return `\x` + hex.EncodeToString(cells[i].bytes()) }
	}
	return nil
}

func each[T any](v capi.Vector, n int, spell func(T) string) func(int) string {
	all := values[T](v, n)
	return func(i int) string { return spell(all[i]) }
}

func scaled[T int16 | int32 | int64](v capi.Vector, n, scale int) func(int) string {
	return each(v, n, func(x T) string { return withPoint(strconv.FormatInt(int64(x), 10), scale) })
}

// withPoint puts the decimal point before an integer's last scale digits.
func withPoint(integer string, scale int) string {
	if scale == 0 {
		return integer
	}
	digits := strings.TrimPrefix(integer, "-")
	sign := integer[:len(integer)-len(digits)]
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
}

// floatText spells x as PostgreSQL does: with an exponent from large upward.
func floatText(x float64, bits int, large float64) string {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	case size != 0 && size < 1e-4, size >= large:
		return strconv.FormatFloat(x, 'e', -1, bits)
	}
	return strconv.FormatFloat(x, 'f', -1, bits)
}

const secondsPerDay = 24 * 60 * 60

func dateText(days int32) string {
	switch days {
	case math.MaxInt32:
		return "infinity"
	case -math.MaxInt32:
		return "-infinity"
	}
	return time.Unix(int64(days)*secondsPerDay, 0).UTC().Format(time.DateOnly)
}

func timeText(micros int64) string {
	if micros == secondsPerDay*1e6 {
		return "24:00:00"
	}
	return time.UnixMicro(micros).UTC().Format("15:04:05.999999")
}

func timestampText(micros int64) string {
	switch micros {
	case math.MaxInt64:
		return "infinity"
	case -math.MaxInt64:
		return "-infinity"
	}
	return time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999")
}

// stringCell is the engine's duckdb_string_t. A short value is in body, padded
// with zeros. For a longer one, body holds its first four bytes and its address.
type stringCell struct {
	length uint32
	body   [maxInline]byte
}

const maxInline = 12

func (c *stringCell) address() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&c.body[4])) }

func (c *stringCell) bytes() []byte {
	if c.length <= maxInline {
		return c.body[:c.length]
	}
	return unsafe.Slice((*byte)(c.address()), c.length)
}
