package warehouse

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/schema"
)

// NextBatch is source.Next for an engine that copies raw buffers: it refuses a
// batch that is not laid out as columns, whose bytes would mean other values.
func NextBatch(source Source, columns schema.Columns) (arrow.RecordBatch, error) {
	batch, err := source.Next()
	if err != nil {
		return nil, err
	}
	if err := checkLayout(batch, columns); err != nil {
		batch.Release()
		return nil, err
	}
	return batch, nil
}

func checkLayout(batch arrow.RecordBatch, columns schema.Columns) error {
	if int(batch.NumCols()) != len(columns) {
		return fmt.Errorf("a batch has %d columns, and its source %d", batch.NumCols(), len(columns))
	}
	for i, c := range columns {
		if got := batch.Column(i).DataType(); !arrow.TypeEqual(got, c.Type.Arrow()) {
			return fmt.Errorf("column %s is %s, but a batch has it as %s", c.Name, c.Type, got)
		}
	}
	return nil
}
