package extract

import (
	"bytes"
	"cmp"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"dayend/internal/schema"
)

var mysqlDialect = dialect{
	spelling:  spelling{engine: "mysql", quote: backquote, literal: mysqlLiteral},
	connector: mysqlConnector,
	readOnly:  true,
	setup: []string{
		"SET SESSION TRANSACTION READ ONLY",    // or DDL would commit the transaction, and run
		"SET SESSION net_write_timeout = 3600", // the warehouse may be slow to take rows
		"SET SESSION sql_select_limit = 18446744073709551615",
	},
	field: mysqlField,
}

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func mysqlLiteral(v schema.Value) string {
	switch {
	case v.Kind == schema.Other: // the same instant, on the session's clock
		t, _ := time.Parse(wallClock, v.Text)
		return fmt.Sprintf("FROM_UNIXTIME(%d)", max(0, t.Unix()))
	case strings.Contains(v.Text, `\`): // what a backslash means depends on the server's sql_mode
		return fmt.Sprintf("_utf8mb4 X'%x'", v.Text)
	}
	return standardLiteral(v)
}

func mysqlConnector(address string) (driver.Connector, error) {
	u, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	options := u.Query()
	for name, value := range map[string]string{"tls": "preferred", "timeout": connectTimeout.String()} {
		options.Set(name, cmp.Or(options.Get(name), value))
	}
	for _, name := range []string{"parseTime", "tinyInt1IsBool", "multiStatements", "allowAllFiles", "columnsWithAlias"} {
		options.Set(name, "false")
	}
	options.Set("charset", "utf8mb4")
	config, err := mysql.ParseDSN(fmt.Sprintf("tcp(%s)%s?%s",
		net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), cmp.Or(u.EscapedPath(), "/"), options.Encode()))
	if err != nil {
		return nil, err
	}
	config.User, config.Logger = u.User.Username(), &mysql.NopLogger{}
	config.Passwd, _ = u.User.Password()
	return mysql.NewConnector(config)
}

var mysqlTypes = map[string]schema.Type{
	"TINYINT": smallint, "UNSIGNED TINYINT": smallint, "SMALLINT": smallint, "YEAR": smallint,
	"UNSIGNED SMALLINT": integer, "MEDIUMINT": integer, "UNSIGNED MEDIUMINT": integer, "INT": integer,
	"UNSIGNED INT": bigint, "BIGINT": bigint, "UNSIGNED BIGINT": decimal(20, 0),
	"FLOAT": double, "DOUBLE": double, "TIME": clock,
	"CHAR": schema.Text, "VARCHAR": schema.Text, "TINYTEXT": schema.Text, "TEXT": schema.Text, "MEDIUMTEXT": schema.Text,
	"LONGTEXT": schema.Text, "ENUM": schema.Text, "SET": schema.Text, "JSON": schema.Text, "NULL": schema.Text,
	"BINARY": binary, "VARBINARY": binary, "TINYBLOB": binary, "BLOB": binary, "MEDIUMBLOB": binary, "LONGBLOB": binary,
	"GEOMETRY": binary,
}

func mysqlField(column *sql.ColumnType) (field, bool) {
	switch column.DatabaseTypeName() {
	case "DECIMAL":
		return decimalField(column), true
	case "BIT":
		return field{Type: bigint, via: "CAST(? AS UNSIGNED)"}, true
	case "DATE":
		return field{Type: date, mend: oneZero}, true
	case "DATETIME":
		return field{Type: timestamp, mend: oneZero}, true
	case "TIMESTAMP": // on the session's clock, an hour of the year may come twice
		return field{Type: Zoned, via: "CAST(IF(? = 0, 0, UNIX_TIMESTAMP(?)) * 1000000 AS SIGNED)", mend: fromEpoch}, true
	}
	return fieldOf(column, mysqlTypes)
}

// zeroDate is what MySQL can store in place of a date or a timestamp.
const zeroDate = "0000-00-00"

// oneZero spells the zero of each type alike, so that one null_text covers them.
func oneZero(value any) any {
	if text, ok := value.([]byte); ok && len(bytes.Trim(text, "0-:. ")) == 0 {
		return zeroDate
	}
	return value
}

func fromEpoch(value any) any {
	switch micros, ok := value.(int64); {
	case !ok:
		return value
	case micros == 0:
		return zeroDate
	default:
		return time.UnixMicro(micros)
	}
}
