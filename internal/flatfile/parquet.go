package flatfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/parquet"
	"dayend/internal/schema"
)

// parquetFile reads Parquet. A column whose type holds the file's is passed on
// as it is; any other is spelled out and read as text is, so that it has rejects.
type parquetFile struct {
	*file
	rows     *parquet.Reader
	stored   schema.Columns
	selected schema.Columns // the fields as they are read; nil before the first block
}

func startParquet(f *file, l Layout) (*parquetFile, error) {
	whole, err := f.random()
	if err != nil {
		return nil, err
	}
	f.syntax = newSyntax(l, plainUTF8, nil)
	rows, err := parquet.Open(whole, whole.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return &parquetFile{file: f, rows: rows, stored: rows.Columns()}, nil
}

func (q *parquetFile) heading() (heading, error) {
	fields := slices.Clone(q.stored)
	for i := range fields {
		if t := &fields[i].Type; t.Kind == schema.Other {
			*t = schema.Text
		} else {
			t.Native = ""
		}
	}
	return heading{fields: fields}, nil
}

// choose asks for each field in a way that cannot fail, so that a bad value is left to be a reject.
func (q *parquetFile) choose() error {
	q.selected = slices.Clone(q.stored)
	for i, c := range q.order {
		switch t, wanted := &q.selected[i].Type, q.columns[c].Type; {
		case t.Kind == schema.Other && wanted.Kind == schema.Timestamp: // an instant
			*t = wanted
		case t.Kind != schema.Binary:
			*t = schema.Text
		}
	}
	err := q.rows.Select(q.selected, q.layout.Zone)
	q.selected = q.rows.Columns()
	return err
}

func (q *parquetFile) next([]byte) (block, error) {
	if q.selected == nil {
		if err := q.choose(); err != nil {
			return block{}, fmt.Errorf("%s: %w", q.name, err)
		}
	}
	batch, before, err := q.rows.NextAt()
	if errors.Is(err, io.EOF) {
		return block{file: q.file, last: true, parse: func(*parser) error { return nil }}, nil
	} else if err != nil {
		return block{}, fmt.Errorf("%s: %w", q.name, err)
	}
	b := block{file: q.file, line: before + 1, parse: func(p *parser) error { return q.parse(p, batch) }}
	for _, values := range batch.Columns() {
		b.weight += 2 * int(values.Data().SizeInBytes())
	}
	return b, nil
}

func (q *parquetFile) parse(p *parser, batch arrow.RecordBatch) error {
	fields := outColumns(q.selected, batch)
	var converted, all []int
	for i, c := range q.order {
		if all = append(all, i); !q.passes(&fields[i], p.builders[c].Type) {
			converted = append(converted, i)
		}
	}
	rows := int(batch.NumRows())
	if in := &p.reader.in; in.recall == nil {
		for ; p.rows < rows; p.lineNo++ {
			if _, reason := p.take(func() (string, string) { return q.row(p, batch, fields, converted, p.rows) }); reason != "" {
				break
			}
		}
		if p.rows == rows {
			for i, c := range q.order {
				if !slices.Contains(converted, i) {
					p.builders[c].given = batch.Column(i)
				}
			}
			return nil
		}
		p.rows, p.lineNo = 0, p.block.line // with a reject among them, no column can be passed on
		p.truncate()
	}
	for row := 0; row < rows; row, p.lineNo = row+1, p.lineNo+1 {
		if column, reason := p.take(func() (string, string) { return q.row(p, batch, fields, all, row) }); reason != "" {
			if err := p.keep(Reject{Line: p.lineNo, Offset: p.lineNo, Column: column, Reason: reason, Raw: csvLine(shownRow(fields, row))}); err != nil {
				return err
			}
		}
	}
	return nil
}

// passes reports whether a field's values are, as they stand, those of a column of type t.
func (q *parquetFile) passes(f *outColumn, t schema.Type) bool {
	if f.offsets == nil || !t.IsText() {
		return t.Holds(f.Type) && arrow.TypeEqual(t.Arrow(), f.Type.Arrow())
	}
	if q.layout.Trim || q.nulls != nil || bytes.IndexByte(f.text, 0) >= 0 {
		return false
	}
	for i := 1; i < len(f.offsets) && t.Length > 0; i++ {
		text := f.text[f.offsets[i-1]:f.offsets[i]]
		if len(text) > t.Length && utf8.RuneCount(text) > t.Length || t.Kind == schema.Char && len(text) > 0 && text[len(text)-1] == ' ' {
			return false
		}
	}
	return true
}

func (q *parquetFile) row(p *parser, batch arrow.RecordBatch, fields []outColumn, which []int, row int) (column, reason string) {
	for _, i := range which {
		b, f := &p.builders[q.order[i]], &fields[i]
		if f.null(row) {
			b.addNull(p.rows)
			continue
		}
		if data, ok := batch.Column(i).(*array.Binary); ok && b.Type.Kind != schema.Binary { // text, from a writer that does not mark it
			reason = p.addWritten(b, plainUTF8, data.Value(row))
		} else if p.unescaped, _ = f.spell(p.unescaped[:0], row); q.stored[i].Type.IsText() || f.Type.IsNumber() && b.format != nil {
			reason = p.addWritten(b, plainUTF8, p.unescaped)
		} else {
			reason = b.addSpelled(p.unescaped, p.rows)
		}
		if reason != "" {
			return b.Name, reason
		}
	}
	return "", ""
}

func shownRow(fields []outColumn, row int) []string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		if !f.null(row) {
			text, _ := f.spell(nil, row)
			texts[i] = string(text)
		}
	}
	return texts
}
