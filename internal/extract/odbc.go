package extract

import (
	"database/sql"

	"dayend/internal/extract/odbc"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var odbcDialect = dialect{
	spelling:  spelling{engine: "odbc", quote: warehouse.Quote, literal: odbcLiteral},
	connector: odbc.NewConnector,
	field:     odbcField,
	direct:    true,
}

// odbcLiteral leaves the spelling of dates to the driver.
func odbcLiteral(v schema.Value) string {
	switch v.Kind {
	case schema.Date:
		return "{d " + quoted(v.Text) + "}"
	case schema.Timestamp:
		return "{ts " + quoted(v.Text) + "}"
	}
	return standardLiteral(v)
}

var odbcTypes = map[string]schema.Type{
	"BIT": boolean, "SMALLINT": smallint, "INTEGER": integer, "BIGINT": bigint, "DOUBLE": double,
	"VARCHAR": schema.Text, "BINARY": binary, "DATE": date, "TIME": clock, "TIMESTAMP": timestamp,
}

func odbcField(column *sql.ColumnType) (field, bool) {
	switch column.DatabaseTypeName() {
	case "DECIMAL":
		return decimalField(column), true
	case "CHAR":
		return charField(column), true
	}
	return fieldOf(column, odbcTypes)
}
