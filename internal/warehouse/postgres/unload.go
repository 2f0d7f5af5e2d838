package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

var errChanged = errors.New("the query's columns changed as it started")

// Unload asks for rows in the server's binary form, and for text only where the
// type is none of ours. Unlike COPY, that takes any query as it is written.
func (s *session) Unload(ctx context.Context, query string, use func(warehouse.Source) error) error {
	fields, err := s.fields(ctx, query)
	if err != nil {
		return err
	}
	if len(fields) == 0 {
		return warehouse.ErrNoQuery
	}
	columns, err := s.columns(ctx, fields)
	if err != nil {
		return err
	}
	u := unloader{batch: warehouse.NewBuilder(columns)}
	formats := make([]int16, len(columns))
	for i, c := range columns {
		u.decoders = append(u.decoders, decoderOf(c.Type, fields[i].DataTypeOID))
		if c.Type.Kind != schema.Other {
			formats[i] = pgtype.BinaryFormatCode
		}
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	u.result = s.conn.ExecParams(running, query, nil, nil, nil, formats)
	defer func() {
		stop()
		_, _ = u.result.Close() // cancelled, or next has seen the outcome
	}()
	switch started := u.result.FieldDescriptions(); {
	case len(started) == 0:
		_, err := u.result.Close()
		return explain(ctx, err)
	case !slices.EqualFunc(started, fields, sameType):
		return errChanged
	}
	return warehouse.Stream(columns, func() (arrow.RecordBatch, error) { return u.next(ctx) }, use)
}

func sameType(a, b pgconn.FieldDescription) bool {
	return a.DataTypeOID == b.DataTypeOID && a.TypeModifier == b.TypeModifier
}

// unloader decodes a result's rows into batches.
type unloader struct {
	result   *pgconn.ResultReader
	decoders []decoder
	batch    *warehouse.Builder
}

func (u *unloader) next(ctx context.Context) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for !u.batch.Full() {
		if !u.result.NextRow() {
			if _, err := u.result.Close(); err != nil {
				return nil, explain(ctx, err)
			}
			break
		}
		if err := u.gather(u.result.Values()); err != nil {
			return nil, err
		}
	}
	return u.batch.Batch()
}

func (u *unloader) gather(row [][]byte) error {
	for c, field := range row {
		out, d := &u.batch.Vectors[c], &u.decoders[c]
		if field == nil {
			out.Nulls = append(out.Nulls, u.batch.Rows)
			out.Data = append(out.Data, make([]byte, d.size)...)
		} else if out.Data = d.decode(out.Data, field); out.Data == nil && d.size > 0 {
			return u.batch.Unfit(u.batch.Rows, c, d.spell(field))
		}
		if d.size == 0 {
			out.Ends = append(out.Ends, int32(len(out.Data)))
		}
	}
	u.batch.Rows++
	return nil
}
