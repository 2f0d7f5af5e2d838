package ledger

import (
	"encoding/gob"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

// rejectSource streams a spool as the rows of dayend.rejects.
type rejectSource struct {
	entry    Entry
	encoding string

	mu      sync.Mutex
	decoder *gob.Decoder
}

func (*rejectSource) Columns() schema.Columns {
	columns := schema.Columns{
		{Name: "business_date", Type: schema.Type{Kind: schema.Date}},
		{Name: "line", Type: schema.Type{Kind: schema.BigInt}},
		{Name: "byte_offset", Type: schema.Type{Kind: schema.BigInt}},
		{Name: "raw", Type: schema.Type{Kind: schema.Binary}},
	}
	for _, name := range []string{"table_name", "job", "attempt", "encoding", "file", "column_name", "reason"} {
		columns = append(columns, schema.Column{Name: name, Type: schema.Text})
	}
	return columns
}

func (s *rejectSource) Next() (arrow.RecordBatch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := array.NewRecordBuilder(memory.DefaultAllocator, s.Columns().Arrow())
	defer b.Release()
	for size := 0; size < 1<<20; {
		var r flatfile.Reject
		if err := s.decoder.Decode(&r); errors.Is(err, io.EOF) && size > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		b.Field(0).(*array.Date32Builder).Append(arrow.Date32FromTime(s.entry.Date.Time()))
		b.Field(1).(*array.Int64Builder).Append(r.Line)
		b.Field(2).(*array.Int64Builder).Append(r.Offset)
		b.Field(3).(*array.BinaryBuilder).Append(r.Raw)
		for i, value := range []string{s.entry.Table, s.entry.Job, s.entry.Attempt, s.encoding, r.File, r.Column, r.Reason} {
			b.Field(4 + i).(*array.StringBuilder).Append(strings.ToValidUTF8(value, "?"))
		}
		size += len(r.Raw) + len(r.Reason) + 100
	}
	return b.NewRecordBatch(), nil
}
