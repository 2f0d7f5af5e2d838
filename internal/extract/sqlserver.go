package extract

import (
	"database/sql"
	"database/sql/driver"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"dayend/internal/schema"
)

// SQL Server has no read-only transaction, so only the rollback guards it.
var sqlserverDialect = dialect{
	spelling:  spelling{engine: "sqlserver", quote: bracket, literal: sqlserverLiteral},
	connector: sqlserverConnector,
	field:     sqlserverField,
	direct:    true,
}

func bracket(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func sqlserverLiteral(v schema.Value) string {
	switch text := quoted(v.Text); {
	case v.Kind == schema.Date:
		return "CAST(" + text + " AS date)"
	case v.Kind == schema.Timestamp:
		return "CAST(" + text + " AS datetime2)"
	case v.Kind == schema.Other:
		return "CAST(" + quoted(v.Text+" +00:00") + " AS datetimeoffset)"
	case strings.Contains(text, `\`): // before a line's end, a backslash would join the lines
		return "(N" + strings.ReplaceAll(text, `\`, `\' + N'`) + ")"
	case strings.ContainsFunc(text, func(r rune) bool { return r > '~' }): // a needless N keeps an index from being used
		return "N" + text
	}
	return plainLiteral(v)
}

func sqlserverConnector(address string) (driver.Connector, error) {
	if _, err := parseURL(address); err != nil {
		return nil, err
	}
	config, err := msdsn.Parse(address)
	config.Encoding.GuidConversion = false // guid does that
	return mssql.NewConnectorConfig(config), err
}

var sqlserverTypes = map[string]schema.Type{
	"BIT": boolean, "TINYINT": smallint, "SMALLINT": smallint, "INT": integer, "BIGINT": bigint,
	"MONEY": decimal(19, 4), "SMALLMONEY": decimal(10, 4), "FLOAT": double,
	"VARCHAR": schema.Text, "NVARCHAR": schema.Text, "TEXT": schema.Text, "NTEXT": schema.Text, "XML": schema.Text,
	"BINARY": binary, "VARBINARY": binary, "IMAGE": binary,
	"DATE": date, "TIME": clock, "SMALLDATETIME": timestamp, "DATETIME2": timestamp, "DATETIMEOFFSET": Zoned,
}

func sqlserverField(column *sql.ColumnType) (field, bool) {
	switch column.DatabaseTypeName() {
	case "DECIMAL":
		return decimalField(column), true
	case "CHAR", "NCHAR":
		return charField(column), true
	case "REAL":
		return field{Type: double, mend: single}, true
	case "DATETIME":
		return field{Type: timestamp, mend: inMilliseconds}, true
	case "UNIQUEIDENTIFIER":
		return field{Type: schema.Text, mend: guid}, true
	}
	return fieldOf(column, sqlserverTypes)
}

// single narrows a real that the driver has widened.
func single(value any) any {
	if wide, ok := value.(float64); ok {
		return float32(wide)
	}
	return value
}

// inMilliseconds shows three-hundredths of a second as the server does.
func inMilliseconds(value any) any {
	if t, ok := value.(time.Time); ok {
		return t.Round(time.Millisecond)
	}
	return value
}

// guid spells a uniqueidentifier, whose first three groups come low byte first.
func guid(value any) any {
	var id mssql.UniqueIdentifier
	if id.Scan(value) != nil {
		return value
	}
	return id.String()
}
