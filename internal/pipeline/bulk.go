package pipeline

import (
	"context"
	"slices"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

// fitsInBulk reports whether batches of the source's columns can go straight into the table.
func (f fitting) fitsInBulk() bool {
	for _, c := range f.given {
		if t := f.tableType(c); !t.Holds(c.Type) || t.Arrow().Fingerprint() != c.Type.Arrow().Fingerprint() {
			return false
		}
	}
	_, ok := stampColumns(f)
	return ok
}

// withPlace returns the columns of a staged source.
func (r *run) withPlace(given schema.Columns) schema.Columns {
	if r.placed {
		return append(slices.Clip(given), flatfile.PlaceColumn)
	}
	return given
}

// stageInBulk makes the scratch table, has load fill it, and returns its name.
func (r *run) stageInBulk(ctx context.Context, columns schema.Columns, load func() (int64, error)) (string, error) {
	if _, err := r.exec(ctx, "CREATE TEMPORARY TABLE "+scratch.Name+definitions(r.session.Dialect(), r.withPlace(columns))); err != nil {
		return "", err
	}
	if _, err := load(); err != nil {
		return "", err
	}
	return scratch.Name, r.analyze(ctx, scratch)
}
