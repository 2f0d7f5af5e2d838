package pipeline

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// stamped is a source under the table's names, with constant columns after its own.
type stamped struct {
	warehouse.Source
	names  []string
	stamps []stampColumn
}

type stampColumn struct {
	schema.Column
	value scalar.Scalar
}

// stampColumns returns the stamps as columns, unless one needs the engine to convert it.
func stampColumns(f fitting) ([]stampColumn, bool) {
	var columns []stampColumn
	for _, s := range f.stamps() {
		c := f.target.Columns[f.target.Columns.Index(s.Column)]
		t := c.Type
		plain := t.IsInteger() || t.Kind == schema.Date || t.IsText() && (t.Length == 0 || utf8.RuneCountInString(s.Value.Text) <= t.Length)
		if !plain || t.Native != "" {
			return nil, false
		}
		value, err := scalar.ParseScalar(t.Arrow(), s.Value.Text)
		if err != nil || t.IsInteger() && value.String() != s.Value.Text {
			return nil, false
		}
		columns = append(columns, stampColumn{c, value})
	}
	return columns, true
}

func (s stamped) Columns() schema.Columns {
	columns := slices.Clone(s.Source.Columns())
	for i := range columns {
		columns[i].Name = s.names[i]
	}
	for _, stamp := range s.stamps {
		columns = append(columns, stamp.Column)
	}
	return columns
}

func (s stamped) Next() (arrow.RecordBatch, error) {
	batch, err := s.Source.Next()
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	arrays := slices.Clone(batch.Columns())
	for _, stamp := range s.stamps {
		constant, err := scalar.MakeArrayFromScalar(stamp.value, int(batch.NumRows()), memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
		defer constant.Release()
		arrays = append(arrays, constant)
	}
	return array.NewRecordBatch(s.Columns().Arrow(), arrays, batch.NumRows()), nil
}
