// Package export writes a query's rows to files for other systems.
//
// Whoever looks into the folder, at any moment and after any crash, finds only
// whole files, and a marker only beside the very files that it lists:
//
//  1. Every piece is written under a hidden name. A refusal ends here, and
//     leaves an earlier export as it was.
//  2. The earlier marker is removed.
//  3. The pieces take their names, and those of an earlier, larger export go.
//  4. The marker is written.
package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/whole"
)

// Order is one export of one date.
type Order struct {
	project.ExportSpec // with its Select bound

	Date calendar.Date

	// Progress, if set, is given the rows written since its last call.
	Progress func(rows, bytes int64)
}

// Result is what an export has left in its folder.
type Result struct {
	Files  []marker.Item
	Marker string // "" if there is none
}

// Rows returns the number of rows in all the files.
func (r Result) Rows() (n int64) {
	for _, f := range r.Files {
		n += f.Rows
	}
	return n
}

// Run makes the export, or leaves the folder as it was.
func Run(ctx context.Context, s warehouse.Session, o Order) (Result, error) {
	query, err := o.settle(ctx, s)
	if err != nil {
		return Result{}, err
	}
	files := &pieces{order: &o}
	defer files.discard()
	err = o.write(ctx, s, query, files)
	if errors.Is(err, warehouse.ErrUnfit) {
		if wider, scales := warehouse.Widen(ctx, s, query); len(scales) > 0 {
			for i, c := range o.Columns {
				if scale, ok := scales[strings.ToLower(c.Name)]; ok && warehouse.IsFree(c.Type) {
					o.Columns[i].Type.Scale = scale
				}
			}
			files.discard()
			err = o.write(ctx, s, wider, files)
		}
	}
	if errors.Is(err, warehouse.ErrCommit) { // it wrote nothing, so no ledger can tell more
		err = errors.New(err.Error())
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w; nothing was exported", strings.Replace(o.File.For(o.Date), "*", "{piece}", 1), err)
	}
	return o.publish(files)
}

// write is step 1.
func (o Order) write(ctx context.Context, s warehouse.Session, query string, files *pieces) error {
	return warehouse.Transact(ctx, s, func() error {
		if o.Layout.Format == flatfile.DBase {
			if err := o.measure(ctx, s, query); err != nil {
				return err
			}
		}
		return s.Unload(ctx, query, func(source warehouse.Source) error {
			if o.Layout.Format == flatfile.XLSX || o.Layout.Format == flatfile.Parquet {
				return o.writeTyped(source, files)
			}
			return o.writeRecords(source, files)
		})
	})
}

// settle fills in the file's columns, and returns the query that gives just those.
func (o *Order) settle(ctx context.Context, s warehouse.Session) (query string, err error) {
	query, where := o.Queries()[0], "the select"
	if o.Select == "" {
		where = o.Table.String()
		if columns, err := s.Columns(ctx, o.Table); err != nil {
			return "", err
		} else if len(columns) == 0 {
			return "", fmt.Errorf("there is no table %s", o.Table)
		}
	}
	source, err := s.Describe(ctx, query)
	if err != nil {
		return "", err
	}
	for i, c := range source {
		if source[:i].Has(c.Name) {
			return "", fmt.Errorf("%s has two columns named %s; give one another name", where, c.Name)
		}
	}
	if o.Columns = slices.Clone(o.Columns); len(o.Columns) == 0 {
		o.Columns = source
	}
	names := make([]string, len(o.Columns))
	for i, c := range o.Columns {
		at := source.Index(c.Name)
		if at < 0 {
			return "", fmt.Errorf("column %q is not in %s%s", c.Name, where, schema.DidYouMean(c.Name, source.Names()))
		}
		if names[i] = source[at].Name; c.Type == (schema.Type{}) {
			o.Columns[i].Type = source[at].Type
		}
	}
	if o.Select == "" {
		query = "SELECT " + warehouse.QuoteAll("", names) + " FROM " + warehouse.QuoteTable(o.Table)
	} else if rest := source.Without(names...); len(rest) > 0 {
		return "", fmt.Errorf("the select has %s, which columns lacks; list every column there, or none", strings.Join(rest.Names(), ", "))
	}
	o.Output.Date = o.Date
	return query, errors.Join(o.Check()...)
}

// measure reads the rows once ahead, if the widths of dBASE fields depend on them.
func (o *Order) measure(ctx context.Context, s warehouse.Session, query string) error {
	gauge, unmeasured := flatfile.NewGauge(o.Output), o.Columns
	if o.Columns = gauge.Columns; !gauge.NeedsRows() {
		return nil
	}
	return s.Unload(ctx, query, func(source warehouse.Source) error {
		return inOrder(source, unmeasured, func() stage {
			return func(b numbered) (func() error, error) {
				return func() error { gauge.Add(b); return nil }, nil
			}
		})
	})
}

// publish takes the hidden pieces through steps 2 to 4.
func (o *Order) publish(files *pieces) (Result, error) {
	r := Result{Marker: o.MarkerFor(o.Date)}
	if r.Marker != "" {
		if err := removeNow(filepath.Join(o.Folder, r.Marker)); err != nil {
			return r, err
		}
	}
	stale, err := os.ReadDir(o.Folder)
	if err != nil {
		return r, err
	}
	for _, p := range files.done {
		if err := p.file.Commit(); err != nil {
			return r, err
		}
		r.Files = append(r.Files, p.Item)
	}
	for _, entry := range stale {
		if name := entry.Name(); o.PieceOf(o.Date, whole.Meant(name)) > len(r.Files) {
			if err := removeNow(filepath.Join(o.Folder, name)); err != nil {
				return r, err
			}
		}
	}
	if r.Marker == "" {
		return r, nil
	}
	return r, whole.WriteFile(filepath.Join(o.Folder, r.Marker), marker.Content(r.Marker, o.Date, r.Files), 0o666)
}

// removeNow removes a file, if it is there, so that no power cut brings it back.
func removeNow(path string) error {
	if err := os.Remove(path); errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return whole.SyncFolder(filepath.Dir(path))
}
