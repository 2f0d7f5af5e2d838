package extract

import (
	"database/sql"
	"database/sql/driver"
	"strings"
	"time"

	ora "github.com/sijms/go-ora/v2"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var oracleDialect = dialect{
	spelling:  spelling{engine: "oracle", quote: warehouse.Quote, literal: oracleLiteral},
	connector: oracleConnector,
	setup:     []string{"SET TRANSACTION READ ONLY"},
	field:     oracleField,
}

func oracleLiteral(v schema.Value) string {
	if v.Kind == schema.Other {
		return "TIMESTAMP " + quoted(v.Text+" +00:00")
	}
	return plainLiteral(v)
}

func oracleConnector(address string) (driver.Connector, error) {
	u, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	if options := u.Query(); !strings.Contains(strings.ToUpper(u.RawQuery), "PREFETCH_ROWS") {
		options.Set("PREFETCH_ROWS", "1000")
		u.RawQuery = options.Encode()
	}
	return ora.NewConnector(u.String()), nil
}

// oracleTypes has the driver's names, in which NCHAR is VARCHAR2.
var oracleTypes = map[string]schema.Type{
	"NCHAR": schema.Text, "VARCHAR": schema.Text, "LONG": schema.Text, "LongVarChar": schema.Text, "OCIClobLocator": schema.Text,
	"ROWID": schema.Text, "UROWID": schema.Text, "IntervalYM_DTY": schema.Text, "IntervalDS_DTY": schema.Text,
	"RAW": binary, "LongRaw": binary, "LongVarRaw": binary, "OCIBlobLocator": binary,
	"IBFloat": double, "IBDouble": double,
}

// oracleField has the server spell times: the driver would move those that its
// idea of the server's time zone does not have.
func oracleField(column *sql.ColumnType) (field, bool) {
	const format = "SYYYY-MM-DD HH24:MI:SS"
	switch column.DatabaseTypeName() {
	case "NUMBER":
		return field{Type: oracleNumber(column.DecimalSize())}, true
	case "CHAR":
		return charField(column), true
	case "DATE": // it has a time of day
		return field{Type: schema.Type{Kind: schema.Timestamp}, via: "LTRIM(TO_CHAR(?, '" + format + "'))"}, true
	case "TIMESTAMP", "TimeStampDTY":
		return field{Type: timestamp, via: "LTRIM(TO_CHAR(?, '" + format + ".FF9'))"}, true
	case "TIMESTAMPTZ", "TimeStampTZ", "TimeStampTZ_DTY", "TimeStampeLTZ", "TimeStampLTZ_DTY":
		return field{Type: Zoned, via: "LTRIM(TO_CHAR(SYS_EXTRACT_UTC(?), '" + format + ".FF9'))", mend: fromUTC}, true
	}
	return fieldOf(column, oracleTypes)
}

// oracleNumber takes the scale as the driver has it: one byte, with 255 for none.
func oracleNumber(precision, scale int64, _ bool) schema.Type {
	if scale == 255 {
		return anyNumber
	}
	return decimal(precision, int64(int8(scale)))
}

func fromUTC(value any) any {
	text, _ := value.(string)
	if t, err := time.Parse(wallClock, text); err == nil {
		return t
	}
	return value
}
