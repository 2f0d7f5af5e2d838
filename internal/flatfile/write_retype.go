package flatfile

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// Retype returns a batch of columns from as one of columns to, which follows
// before other rows. A value changes type as it would in a load: exactly, or not at all.
func Retype(batch arrow.RecordBatch, from, to schema.Columns, before int64) (arrow.RecordBatch, error) {
	layout, rows := to.Arrow(), int(batch.NumRows())
	arrays := make([]arrow.Array, len(to))
	for c, column := range to {
		arrays[c] = batch.Column(c)
		if t, was := column.Type, from[c].Type; t == was ||
			t.Kind != schema.Char && t.Holds(was) && arrow.TypeEqual(t.Arrow(), was.Arrow()) && was.Native == "" {
			continue
		}
		source, b := newOutColumn(&from[c], arrays[c]), newBuilder(schema.Column{Type: column.Type})
		var value []byte
		for i := range rows {
			var reason string
			if source.null(i) {
				b.addNull(i)
			} else if value, reason = source.spell(value[:0], i); reason != "" {
				return nil, source.refuse(before, i, reason)
			} else if from := source.Type; column.Type.Kind == schema.Double && from.IsNumber() && from.Kind != schema.Double && !fitsCell(value) {
				return nil, source.refuse(before, i, "has more digits than a double keeps")
			} else if reason = b.add(plainUTF8, value, i); reason != "" {
				return nil, fmt.Errorf("row %d: column %s: %s", before+int64(i)+1, column.Name, reason)
			}
		}
		arrays[c] = b.array(layout.Field(c).Type, rows)
	}
	return array.NewRecordBatch(layout, arrays, int64(rows)), nil
}
