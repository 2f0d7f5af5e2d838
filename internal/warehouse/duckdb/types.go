package duckdb

import (
	"context"

	capi "github.com/duckdb/duckdb-go-bindings"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// types maps the engine's types to the nearest of ours, decimals aside.
var types = map[capi.Type]schema.Type{
	capi.TypeBoolean:   {Kind: schema.Boolean},
	capi.TypeSmallInt:  {Kind: schema.SmallInt},
	capi.TypeInteger:   {Kind: schema.Integer},
	capi.TypeBigInt:    {Kind: schema.BigInt},
	capi.TypeDouble:    {Kind: schema.Double},
	capi.TypeVarchar:   schema.Text,
	capi.TypeDate:      {Kind: schema.Date},
	capi.TypeTime:      {Kind: schema.Time, Scale: schema.MaxFraction},
	capi.TypeTimestamp: {Kind: schema.Timestamp, Scale: schema.MaxFraction},
	capi.TypeBlob:      {Kind: schema.Binary},
	capi.TypeSQLNull:   schema.Text,

	capi.TypeTinyInt:     {Kind: schema.SmallInt, Native: "tinyint"},
	capi.TypeUTinyInt:    {Kind: schema.SmallInt, Native: "utinyint"},
	capi.TypeUSmallInt:   {Kind: schema.Integer, Native: "usmallint"},
	capi.TypeUInteger:    {Kind: schema.BigInt, Native: "uinteger"},
	capi.TypeUBigInt:     {Kind: schema.Decimal, Precision: 20, Native: "ubigint"},
	capi.TypeHugeInt:     {Kind: schema.Decimal, Precision: schema.MaxPrecision, Native: "hugeint"},
	capi.TypeUHugeInt:    {Kind: schema.Decimal, Precision: schema.MaxPrecision, Native: "uhugeint"},
	capi.TypeFloat:       {Kind: schema.Double, Native: "real"},
	capi.TypeTimestampS:  {Kind: schema.Timestamp, Native: "timestamp_s"},
	capi.TypeTimestampMS: {Kind: schema.Timestamp, Scale: 3, Native: "timestamp_ms"},
	capi.TypeTimestampTZ: {Native: "timestamp with time zone"},
	capi.TypeInterval:    {Native: "interval"},
	capi.TypeUUID:        {Native: "uuid"},
}

// typeIDs is the engine's type for each kind, decimals aside.
var typeIDs = map[schema.Kind]capi.Type{
	schema.Boolean: capi.TypeBoolean, schema.Double: capi.TypeDouble, schema.Binary: capi.TypeBlob,
	schema.SmallInt: capi.TypeSmallInt, schema.Integer: capi.TypeInteger, schema.BigInt: capi.TypeBigInt,
	schema.Char: capi.TypeVarchar, schema.Varchar: capi.TypeVarchar, schema.Other: capi.TypeVarchar,
	schema.Date: capi.TypeDate, schema.Time: capi.TypeTime, schema.Timestamp: capi.TypeTimestamp,
}

// logicalType returns the type of a vector of t. The caller destroys it.
func logicalType(t schema.Type) capi.LogicalType {
	if t.Kind == schema.Decimal {
		return capi.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	}
	return capi.CreateLogicalType(typeIDs[t.Kind])
}

// columns describes n columns, and destroys the types that column returns.
func (db *database) columns(n capi.IdxT, column func(capi.IdxT) (string, capi.LogicalType)) (schema.Columns, error) {
	columns := make(schema.Columns, n)
	for i := range n {
		name, logical := column(i)
		t, err := db.typeOf(logical)
		capi.DestroyLogicalType(&logical)
		if err != nil {
			return nil, err
		}
		columns[i] = schema.Column{Name: name, Type: t}
	}
	return columns, nil
}

func (db *database) resultColumns(result *capi.Result) (schema.Columns, error) {
	return db.columns(capi.ColumnCount(result), func(i capi.IdxT) (string, capi.LogicalType) {
		return capi.ColumnName(result, i), capi.ColumnLogicalType(result, i)
	})
}

func (db *database) typeOf(logical capi.LogicalType) (schema.Type, error) {
	id := capi.GetTypeId(logical)
	switch t, known := types[id]; {
	case id == capi.TypeInvalid || id == capi.TypeAny: // not known until the query runs
		return schema.Type{}, nil
	case id == capi.TypeDecimal:
		return schema.Type{
			Kind: schema.Decimal, Precision: int(capi.DecimalWidth(logical)), Scale: int(capi.DecimalScale(logical)),
		}, nil
	case id == capi.TypeVarchar && capi.LogicalTypeGetAlias(logical) == "JSON":
		return schema.Type{Native: "json"}, nil
	case known:
		return t, nil
	}
	// The C API cannot name a type, but SQL can.
	s, err := db.connect()
	if err != nil {
		return schema.Type{}, err
	}
	defer s.Close()
	relation, withdraw := offer(&vectorFeed{logical: logical})
	defer withdraw()
	rows, err := warehouse.Rows(context.Background(), s, "DESCRIBE FROM "+relation)
	if err != nil {
		return schema.Type{}, err
	}
	return schema.Type{Native: rows[0][1].String}, nil
}
