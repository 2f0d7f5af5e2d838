//go:build odbc

package odbc

/*
#cgo LDFLAGS: -lodbc
#include <sql.h>
#include <sqlext.h>

static SQLRETURN setEnv(SQLHANDLE h, SQLINTEGER name, SQLULEN value) { return SQLSetEnvAttr(h, name, (SQLPOINTER)value, 0); }
static SQLRETURN setConn(SQLHANDLE h, SQLINTEGER name, SQLULEN value) { return SQLSetConnectAttrW(h, name, (SQLPOINTER)value, 0); }
*/
import "C"

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unsafe"
)

const loginSeconds = 30

// handle is an environment, a connection or a statement.
type handle struct {
	kind C.SQLSMALLINT
	ptr  C.SQLHANDLE
}

func (h handle) allocate(kind C.SQLSMALLINT) (handle, error) {
	child := handle{kind: kind}
	err := h.check(C.SQLAllocHandle(kind, h.ptr, &child.ptr)) //nolint:gocritic // it sees cgo's own code
	return child, err
}

func (h handle) free() {
	if h.ptr != nil {
		C.SQLFreeHandle(h.kind, h.ptr)
	}
}

// check returns what the driver has to say about a call that failed.
func (h handle) check(result C.SQLRETURN) error {
	if result == C.SQL_SUCCESS || result == C.SQL_SUCCESS_WITH_INFO {
		return nil
	}
	var said []string
	for record := C.SQLSMALLINT(1); ; record++ {
		var state [6]uint16
		var message [1024]uint16
		var length C.SQLSMALLINT
		found := C.SQLGetDiagRecW(h.kind, h.ptr, record, chars(state[:]), nil, chars(message[:]), C.SQLSMALLINT(len(message)), &length)
		if found != C.SQL_SUCCESS && found != C.SQL_SUCCESS_WITH_INFO {
			return errors.New("ODBC: " + cmp.Or(strings.Join(said, "; "), "the driver gives no reason"))
		}
		said = append(said, fmt.Sprintf("%s (%s)", narrow(message[:]), narrow(state[:])))
	}
}

func chars(text []uint16) *C.SQLWCHAR { return (*C.SQLWCHAR)(unsafe.Pointer(&text[0])) }

func wide(text string) *C.SQLWCHAR { return chars(utf16.Encode([]rune(text + "\x00"))) }

// narrow returns the text up to its NUL.
func narrow(text []uint16) string {
	before, _, _ := strings.Cut(string(utf16.Decode(text)), "\x00")
	return before
}

type connector string

// NewConnector returns a connector for a string such as DSN=core;UID=etl;PWD=secret.
func NewConnector(address string) (driver.Connector, error) { return connector(address), nil }

func (c connector) Driver() driver.Driver { return c }

func (connector) Open(address string) (driver.Conn, error) {
	return connector(address).Connect(context.Background())
}

func (c connector) Connect(context.Context) (driver.Conn, error) {
	opened := &conn{}
	if err := opened.connect(string(c)); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

// conn is always in a transaction, which cannot be committed.
type conn struct{ env, dbc handle }

func (c *conn) connect(address string) (err error) {
	if c.env, err = c.env.allocate(C.SQL_HANDLE_ENV); err != nil {
		return err
	}
	if err := c.env.check(C.setEnv(c.env.ptr, C.SQL_ATTR_ODBC_VERSION, C.SQL_OV_ODBC3)); err != nil {
		return err
	}
	if c.dbc, err = c.env.allocate(C.SQL_HANDLE_DBC); err != nil {
		return err
	}
	C.setConn(c.dbc.ptr, C.SQL_ATTR_LOGIN_TIMEOUT, loginSeconds)
	if err := c.dbc.check(C.SQLDriverConnectW(c.dbc.ptr, nil, wide(address), C.SQL_NTS, nil, 0, nil, C.SQL_DRIVER_NOPROMPT)); err != nil {
		return err
	}
	C.setConn(c.dbc.ptr, C.SQL_ATTR_ACCESS_MODE, C.SQL_MODE_READ_ONLY) // a hint, which a driver may refuse
	return c.dbc.check(C.setConn(c.dbc.ptr, C.SQL_ATTR_AUTOCOMMIT, C.SQL_AUTOCOMMIT_OFF))
}

func (c *conn) Begin() (driver.Tx, error) { return c, nil }

func (*conn) Commit() error { return errors.ErrUnsupported }

func (c *conn) Rollback() error {
	return c.dbc.check(C.SQLEndTran(c.dbc.kind, c.dbc.ptr, C.SQL_ROLLBACK))
}

func (c *conn) Close() error {
	if c.dbc.ptr != nil {
		_ = c.Rollback() // it may never have connected
		C.SQLDisconnect(c.dbc.ptr)
	}
	c.dbc.free()
	c.env.free()
	return nil
}

func (c *conn) Prepare(query string) (driver.Stmt, error) { return statement{c, query}, nil }

// statement is a query with no parameters.
type statement struct {
	conn  *conn
	query string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return 0 }

func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }

func (s statement) Query([]driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), nil)
}

func (s statement) QueryContext(ctx context.Context, _ []driver.NamedValue) (driver.Rows, error) {
	h, err := s.conn.dbc.allocate(C.SQL_HANDLE_STMT)
	if err != nil {
		return nil, err
	}
	r := newRows(ctx, h)
	if err = h.check(C.SQLExecDirectW(r.ptr, wide(s.query), C.SQL_NTS)); err == nil {
		err = r.describe()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}
