package flatfile

import (
	"database/sql"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// Gatherer makes batches of rows whose values are UTF-8 text, by the rules of a file's fields.
type Gatherer struct {
	builders []builder
	schema   *arrow.Schema
	rows     int
}

// NewGatherer returns an empty Gatherer.
func NewGatherer(columns schema.Columns) *Gatherer {
	g := &Gatherer{schema: columns.Arrow()}
	for _, c := range columns {
		g.builders = append(g.builders, newBuilder(c))
	}
	return g
}

// Add adds a row, or says which of its values is not of its column's type.
func (g *Gatherer) Add(row []sql.NullString) error {
	for i, value := range row {
		if b := &g.builders[i]; !value.Valid {
			b.addNull(g.rows)
		} else if reason := b.add(plainUTF8, []byte(value.String), g.rows); reason != "" {
			g.keep(g.rows)
			return fmt.Errorf("column %s: %s", b.Name, reason)
		}
	}
	g.rows++
	return nil
}

// Len returns the number of rows gathered.
func (g *Gatherer) Len() int { return g.rows }

// Batch returns the rows gathered, and starts afresh.
func (g *Gatherer) Batch() arrow.RecordBatch {
	defer g.keep(0)
	arrays := make([]arrow.Array, len(g.builders))
	for i := range g.builders {
		arrays[i] = g.builders[i].array(g.schema.Field(i).Type, g.rows)
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(g.schema, arrays, int64(g.rows))
}

func (g *Gatherer) keep(rows int) {
	g.rows = rows
	for i := range g.builders {
		g.builders[i].truncate(rows)
	}
}
