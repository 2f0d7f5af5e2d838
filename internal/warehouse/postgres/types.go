package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"dayend/internal/schema"
)

// types maps the server's types to the nearest of ours, when they have no size.
var types = map[uint32]schema.Type{
	pgtype.BoolOID:      {Kind: schema.Boolean},
	pgtype.Int2OID:      {Kind: schema.SmallInt},
	pgtype.Int4OID:      {Kind: schema.Integer},
	pgtype.Int8OID:      {Kind: schema.BigInt},
	pgtype.Float8OID:    {Kind: schema.Double},
	pgtype.TextOID:      schema.Text,
	pgtype.VarcharOID:   schema.Text,
	pgtype.BPCharOID:    schema.Text,
	pgtype.NameOID:      schema.Text,
	pgtype.DateOID:      {Kind: schema.Date},
	pgtype.TimeOID:      {Kind: schema.Time, Scale: schema.MaxFraction},
	pgtype.TimestampOID: {Kind: schema.Timestamp, Scale: schema.MaxFraction},
	pgtype.ByteaOID:     {Kind: schema.Binary},
	pgtype.Float4OID:    {Kind: schema.Double, Native: "real"},
	pgtype.NumericOID:   {Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: 10, Native: "numeric"},
}

// typeOf returns the type of a field, or false if the server must name it.
func typeOf(f pgconn.FieldDescription) (schema.Type, bool) {
	const header = 4 // that the server adds to a length
	t, known := types[f.DataTypeOID]
	size := int(f.TypeModifier)
	if size < 0 {
		return t, known
	}
	switch f.DataTypeOID {
	case pgtype.BPCharOID:
		t.Kind, t.Length = schema.Char, size-header
	case pgtype.VarcharOID:
		t.Length = size - header
	case pgtype.TimeOID, pgtype.TimestampOID:
		t.Scale = size
	case pgtype.NumericOID:
		precision, scale := (size-header)>>16, (size-header)&0xffff
		if precision > schema.MaxPrecision || scale > precision {
			return schema.Type{}, false
		}
		t = schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
	}
	return t, known
}

func (s *session) columns(ctx context.Context, fields []pgconn.FieldDescription) (schema.Columns, error) {
	var columns schema.Columns
	for _, f := range fields {
		t, known := typeOf(f)
		if !known {
			name, err := s.value(ctx, fmt.Sprintf("SELECT pg_catalog.format_type(%d, %d)", f.DataTypeOID, f.TypeModifier))
			if err != nil {
				return nil, err
			}
			t = schema.Type{Native: string(name)}
		}
		columns = append(columns, schema.Column{Name: f.Name, Type: t})
	}
	return columns, nil
}
