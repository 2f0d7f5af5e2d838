package profile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Files profiles the records that a load would accept, and counts the others.
// It stops after about sample rows, unless that is 0.
func Files(ctx context.Context, in flatfile.Input, sample int64) (*Profile, error) {
	header, err := nameColumns(&in)
	if err != nil {
		return nil, err
	}
	var s *study
	var rejected int64
	var first string
	tooMany := func() error { return fmt.Errorf("%s. Most records are rejects", first) }
	in.OnReject = func(reject flatfile.Reject) error {
		if rejected++; first == "" {
			first = reject.String()
		}
		if rejected > s.rows+100_000 {
			return tooMany()
		}
		return nil
	}
	reader, err := flatfile.Open(in)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	columns := slices.Clone(reader.Columns())
	for i, name := range header[:min(len(header), len(columns))] {
		if strings.EqualFold(name, columns[i].Name) {
			columns[i].Name = name
		}
	}
	s = newStudy(columns)
	for _, o := range s.columns { // other formats' numbers come in the plain spelling
		o.types.comma = in.Layout.DecimalComma && o.Type == schema.Text && (in.Layout.Format == flatfile.Delimited || in.Layout.Format == flatfile.Fixed)
	}
	for err == nil && (sample == 0 || s.rows < sample) {
		var batch arrow.RecordBatch
		if batch, err = reader.Next(); err == nil {
			s.add(int(batch.NumRows()), func(column, row int) sql.NullString { return textOf(batch.Column(column), row) })
			batch.Release()
			err = ctx.Err()
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if rejected > s.rows {
		return nil, tooMany()
	}
	p := s.profile()
	p.Sampled, p.Rejected, p.FirstReject = err == nil, rejected, first
	return p, nil
}

// nameColumns gives columns to a delimited file that cannot name its own: one
// with no header, or with a heading too long for a name. It returns the header.
func nameColumns(in *flatfile.Input) ([]string, error) {
	if len(in.Columns) > 0 || in.Layout.Format != flatfile.Delimited || !Rereadable(in.Paths) {
		return nil, nil
	}
	fields, err := flatfile.FirstRecord(in.Paths[0], in.Layout)
	if in.Layout.Header && !slices.ContainsFunc(fields, func(name string) bool { return len(name) > schema.MaxName }) {
		return fields, nil // Open has more to say of a faulty header
	}
	for i, field := range fields {
		if !in.Layout.Header {
			field = fmt.Sprint("c", i+1)
		}
		in.Columns = append(in.Columns, schema.Column{Name: field, Type: schema.Text})
	}
	in.Columns = named(in.Columns)
	return nil, err
}

// Rereadable reports whether the paths are all files, and not pipes.
func Rereadable(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

func textOf(values arrow.Array, row int) sql.NullString {
	if values.IsNull(row) {
		return sql.NullString{}
	}
	var text string
	switch values := values.(type) {
	case *array.String:
		text = values.Value(row)
	case *array.Binary:
		text = fmt.Sprintf(`\x%x`, values.Value(row))
	case *array.Decimal64:
		text = values.Value(row).ToString(values.DataType().(arrow.DecimalType).GetScale())
	case *array.Decimal128:
		text = values.Value(row).ToString(values.DataType().(arrow.DecimalType).GetScale())
	case *array.Timestamp:
		text = values.Value(row).ToTime(arrow.Microsecond).Format("2006-01-02 15:04:05.999999")
	default:
		text = values.ValueStr(row)
	}
	return sql.NullString{String: text, Valid: true}
}

// Database is a warehouse's session, or a source of extracts.
type Database interface {
	Query(ctx context.Context, query string, sink warehouse.Sink) (int64, error)
}

// Query profiles a query's rows. The stamped columns are a mode's own, so nothing is proposed for them.
func Query(ctx context.Context, db Database, query string, stamped ...string) (*Profile, error) {
	var sink batcher
	if _, err := db.Query(ctx, query, &sink); err != nil {
		return nil, err
	}
	sink.flush()
	sink.study.stamped = stamped
	return sink.study.profile(), nil
}

// A batcher gives a study rows by the megabyte.
type batcher struct {
	study  *study
	values []sql.NullString
	bytes  int
}

func (b *batcher) Columns(columns schema.Columns) error {
	b.study = newStudy(columns)
	return nil
}

func (b *batcher) Row(row warehouse.Row) error {
	for _, value := range row {
		b.bytes += 24 + len(value.String)
	}
	if b.values = append(b.values, row...); b.bytes > 1<<20 {
		b.flush()
	}
	return nil
}

func (b *batcher) flush() {
	width := len(b.study.columns)
	b.study.add(len(b.values)/max(width, 1), func(column, row int) sql.NullString { return b.values[row*width+column] })
	b.values, b.bytes = b.values[:0], 0
}
