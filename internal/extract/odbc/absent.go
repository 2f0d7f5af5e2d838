//go:build !odbc

package odbc

import (
	"database/sql/driver"
	"errors"
)

// NewConnector says how to get a dayend that has ODBC.
func NewConnector(string) (driver.Connector, error) {
	return nil, errors.New("this dayend was built without ODBC; install unixODBC's headers, and run: go build -tags odbc ./cmd/dayend")
}
