// Package odbc is a database/sql driver over unixODBC that only reads. Decimals
// and times come as text, and so keep all their digits. It needs the build tag odbc.
package odbc
