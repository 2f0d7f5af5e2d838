package extract

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net/url"
	"os"
	"strings"

	"github.com/mattn/go-sqlite3"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var sqliteDialect = dialect{
	spelling: spelling{engine: "sqlite", quote: warehouse.Quote, literal: sqliteLiteral, strays: sqliteStrays},
	connector: func(path string) (driver.Connector, error) {
		_, err := os.Stat(path)
		return sqliteFile(path), err
	},
	field: sqliteField,
}

// sqliteLiteral writes dates as text, which is how SQLite keeps them.
func sqliteLiteral(v schema.Value) string {
	if v.Kind == schema.Date || v.Kind == schema.Timestamp {
		return quoted(v.Text)
	}
	return plainLiteral(v)
}

// sqliteStrays finds numbers kept as text, and dates or text kept as numbers, such as 20260102.
// SQLite puts every number before all text, so a watermark would pass them over.
func sqliteStrays(mark schema.Value) string {
	if (schema.Type{Kind: mark.Kind}).IsNumber() {
		return " >= ''"
	}
	return " < ''"
}

type sqliteFile string

func (sqliteFile) Driver() driver.Driver { return &sqlite3.SQLiteDriver{} }

func (path sqliteFile) Connect(context.Context) (driver.Conn, error) {
	u := url.URL{Scheme: "file", Path: string(path), RawQuery: "mode=ro&_query_only=true&_busy_timeout=60000"}
	return path.Driver().Open(u.String())
}

// sqliteField goes by the declared type, though any value may stand under any.
// The driver would turn what it cannot read as a date into the year 1; a plus
// sign changes no value, but hides the type from it.
func sqliteField(column *sql.ColumnType) (field, bool) {
	f, declared := field{via: "+?"}, strings.ToLower(column.DatabaseTypeName())
	has := func(part string) bool { return strings.Contains(declared, part) }
	switch t, err := schema.ParseType(declared); {
	case has("int"):
		f.Type = bigint
	case has("blob"):
		f.Type = binary
	case has("real"), has("float"), has("double"):
		f.Type = double
	case err == nil && !t.IsText():
		f.Type = t
	case has("numeric"), has("decimal"):
		f.Type = anyNumber
	default:
		f.Type = schema.Text
	}
	return f, true
}
