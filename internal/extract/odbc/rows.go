//go:build odbc

package odbc

/*
#include <sql.h>
#include <sqlext.h>
*/
import "C"

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"
)

// A family is the types that are read in one way, under one name.
type family struct {
	name string
	as   C.SQLSMALLINT
}

var families = map[C.SQLSMALLINT]family{
	C.SQL_BIT: {"BIT", C.SQL_C_CHAR}, C.SQL_TINYINT: {"SMALLINT", C.SQL_C_CHAR}, C.SQL_SMALLINT: {"SMALLINT", C.SQL_C_CHAR},
	C.SQL_INTEGER: {"INTEGER", C.SQL_C_CHAR}, C.SQL_BIGINT: {"BIGINT", C.SQL_C_CHAR},
	C.SQL_DECIMAL: {"DECIMAL", C.SQL_C_CHAR}, C.SQL_NUMERIC: {"DECIMAL", C.SQL_C_CHAR},
	C.SQL_REAL: {"DOUBLE", C.SQL_C_FLOAT}, C.SQL_FLOAT: {"DOUBLE", C.SQL_C_DOUBLE}, C.SQL_DOUBLE: {"DOUBLE", C.SQL_C_DOUBLE},
	C.SQL_CHAR: {"CHAR", C.SQL_C_WCHAR}, C.SQL_WCHAR: {"CHAR", C.SQL_C_WCHAR},
	C.SQL_VARCHAR: {"VARCHAR", C.SQL_C_WCHAR}, C.SQL_WVARCHAR: {"VARCHAR", C.SQL_C_WCHAR}, C.SQL_GUID: {"VARCHAR", C.SQL_C_WCHAR},
	C.SQL_LONGVARCHAR: {"VARCHAR", C.SQL_C_WCHAR}, C.SQL_WLONGVARCHAR: {"VARCHAR", C.SQL_C_WCHAR},
	C.SQL_BINARY: {"BINARY", C.SQL_C_BINARY}, C.SQL_VARBINARY: {"BINARY", C.SQL_C_BINARY}, C.SQL_LONGVARBINARY: {"BINARY", C.SQL_C_BINARY},
	C.SQL_TYPE_DATE: {"DATE", C.SQL_C_CHAR}, C.SQL_TYPE_TIME: {"TIME", C.SQL_C_CHAR}, C.SQL_TYPE_TIMESTAMP: {"TIMESTAMP", C.SQL_C_CHAR},
}

type column struct {
	family
	label       string
	size, scale int64
	value       []byte // the latest
}

type rows struct {
	handle
	columns []column
	unwatch func()
}

// newRows returns rows whose statement is cancelled if ctx ends.
func newRows(ctx context.Context, h handle) *rows {
	r, cancelled := &rows{handle: h}, make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.SQLCancel(r.ptr)
		close(cancelled)
	})
	r.unwatch = func() {
		if !stop() {
			<-cancelled
		}
	}
	return r
}

func (r *rows) Close() error {
	r.unwatch()
	r.free()
	return nil
}

func (r *rows) describe() error {
	var count C.SQLSMALLINT
	if err := r.check(C.SQLNumResultCols(r.ptr, &count)); err != nil {
		return err
	}
	for i := range C.SQLUSMALLINT(count) {
		var (
			label, native [256]uint16
			code, scale   C.SQLSMALLINT
			size          C.SQLULEN
		)
		if err := r.check(C.SQLDescribeColW(r.ptr, i+1, chars(label[:]), C.SQLSMALLINT(len(label)), nil, &code, &size, &scale, nil)); err != nil {
			return err
		}
		if err := r.check(C.SQLColAttributeW(r.ptr, i+1, C.SQL_DESC_TYPE_NAME, C.SQLPOINTER(chars(native[:])), C.SQLSMALLINT(len(native)), nil, nil)); err != nil {
			return err
		}
		// ODBC has no time zones, and a driver may drop one without a word.
		f, name := families[code], strings.ToLower(narrow(native[:]))
		if f.name == "" || strings.HasPrefix(f.name, "TIME") && (strings.HasSuffix(name, "tz") || strings.Contains(name, "with time zone")) {
			f = family{name, C.SQL_C_WCHAR}
		}
		r.columns = append(r.columns, column{family: f, label: narrow(label[:]), size: int64(size), scale: int64(scale)})
	}
	return nil
}

func (r *rows) Columns() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.label)
	}
	return names
}

// ColumnTypeDatabaseTypeName returns the name of the column's family or, if it
// has none, the database's own name in lower case.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].name }

func (r *rows) ColumnTypeLength(i int) (int64, bool) { return r.columns[i].size, true }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	return r.columns[i].size, r.columns[i].scale, true
}

func (r *rows) Next(values []driver.Value) error {
	result := C.SQLFetch(r.ptr)
	if result == C.SQL_NO_DATA {
		return io.EOF
	} else if err := r.check(result); err != nil {
		return err
	}
	for i := range r.columns {
		c := &r.columns[i]
		null, err := r.get(i, c)
		if values[i] = nil; err == nil && !null {
			values[i], err = c.decode()
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", c.label, err)
		}
	}
	return nil
}

// get reads a value of any length, in pieces.
func (r *rows) get(i int, c *column) (null bool, _ error) {
	terminator := 0
	switch c.as {
	case C.SQL_C_CHAR:
		terminator = 1
	case C.SQL_C_WCHAR:
		terminator = 2
	}
	for c.value = c.value[:0]; ; {
		c.value = slices.Grow(c.value, max(1024, len(c.value)))
		room := c.value[len(c.value):cap(c.value)]
		room = room[:len(room)&^1]
		var left C.SQLLEN
		result := C.SQLGetData(r.ptr, C.SQLUSMALLINT(i+1), c.as, C.SQLPOINTER(&room[0]), C.SQLLEN(len(room)), &left)
		if result == C.SQL_NO_DATA {
			return false, nil
		} else if err := r.check(result); err != nil || left == C.SQL_NULL_DATA {
			return true, err
		}
		if fits := len(room) - terminator; left == C.SQL_NO_TOTAL || int(left) > fits {
			c.value = c.value[:len(c.value)+fits]
			continue
		}
		c.value = c.value[:len(c.value)+int(left)]
		return false, nil
	}
}

func (c *column) decode() (driver.Value, error) {
	switch c.as {
	case C.SQL_C_FLOAT:
		return math.Float32frombits(binary.NativeEndian.Uint32(c.value[:4])), nil
	case C.SQL_C_DOUBLE:
		return math.Float64frombits(binary.NativeEndian.Uint64(c.value[:8])), nil
	case C.SQL_C_WCHAR:
		units := unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(c.value))), len(c.value)/2)
		runes := utf16.Decode(units)
		if slices.Contains(runes, '\ufffd') && !slices.Equal(utf16.Encode(runes), units) {
			return nil, errors.New("the driver gave text that is not UTF-16")
		}
		return string(runes), nil
	}
	return c.value, nil
}
