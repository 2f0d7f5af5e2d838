package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// spareRejects is how far past max_rejects a load reads on, so that one look at
// the rejects shows all that is wrong with a file, but a wrong file fails quickly.
const spareRejects = 1000

type files struct {
	run    *run
	given  schema.Columns
	input  flatfile.Input
	reader *flatfile.Reader // nil when the load is only explained
}

func (r *run) openFiles() (source, error) {
	f := &files{run: r, given: r.Table.Columns}
	r.files = f
	optional := r.standing.NewColumns
	if len(f.given) == 0 {
		f.given = fileColumns(r.target.Data())
		for _, p := range r.target.Rule.Part {
			if optional = append(slices.Clip(optional), p.Column); !r.Table.Layout.Header {
				f.given = f.given.Without(p.Column)
			}
		}
	}
	if r.explain != nil && len(r.Files) == 0 {
		if len(f.given) == 0 {
			return nil, errors.New("the columns are not known until a file has come")
		}
		return f, nil
	}
	f.input = flatfile.Input{
		Paths: r.Files, Layout: r.Table.Layout, Columns: f.given, AllowNew: r.Table.AddColumns, Optional: optional,
		Placed: r.placed, OnReject: f.reject, OnProgress: r.Progress,
	}
	var err error
	if f.reader, err = flatfile.Open(f.input); err != nil {
		return nil, err
	}
	if f.given = f.reader.Columns(); r.placed {
		f.given = f.given[:len(f.given)-1]
	}
	return f, nil
}

// fileColumns returns a table's columns in types that a file can be read as.
func fileColumns(table schema.Columns) schema.Columns {
	columns := slices.Clone(table)
	for i := range columns {
		t := &columns[i].Type
		if t.Native = ""; t.Kind == schema.Other {
			*t = schema.Text
		}
	}
	return columns
}

func (f *files) columns() schema.Columns { return f.given }

func (*files) streams(fit fitting) bool { return fit.fitsInBulk() }

func (f *files) copy(ctx context.Context, fit fitting) (int64, error) {
	stamps, _ := stampColumns(fit)
	return f.load(ctx, fit.target.Table, stamped{f.reader, fit.target.Spell(f.given.Names()...), stamps})
}

func (f *files) stage(ctx context.Context) (string, error) {
	return f.run.stageInBulk(ctx, f.given, func() (int64, error) { return f.load(ctx, scratch, f.reader) })
}

func (f *files) load(ctx context.Context, table schema.Table, rows warehouse.Source) (int64, error) {
	r := f.run
	if r.explain != nil {
		_, err := fmt.Fprintf(r.explain, "-- The file's rows are loaded in bulk into %s.\n\n", table)
		return 0, err
	}
	n, err := r.session.Load(ctx, table, rows)
	if err == nil && r.dossier.Rejected > r.Table.MaxRejects || errors.Is(err, errEnoughRejects) {
		return 0, f.refusal(err != nil)
	} else if err != nil {
		return 0, err
	}
	totals := f.reader.Totals()
	if r.entry.Checksum = totals.Checksum; n+r.dossier.Rejected != totals.Records {
		return 0, fmt.Errorf("%d records were read, but %d were stored and %d rejected", totals.Records, n, r.dossier.Rejected)
	}
	return n, nil
}

var errEnoughRejects = errors.New("too many rejects")

func (f *files) reject(reject flatfile.Reject) error {
	if f.run.dossier.Rejected-spareRejects >= f.run.Table.MaxRejects {
		return errEnoughRejects
	}
	return f.run.dossier.Reject(reject, f.run.Table.Layout.Encoding)
}

// recall rejects records that were staged, with their original bytes. The places are in order.
func (f *files) recall(places []flatfile.Place, reasons []string) error {
	in, r := f.input, f.run
	want := r.dossier.Rejected + int64(len(places))
	in.OnReject = func(reject flatfile.Reject) error { return r.dossier.Reject(reject, in.Layout.Encoding) }
	err := flatfile.Recall(in, func(p flatfile.Place) string {
		if at, found := slices.BinarySearch(places, p); found {
			return reasons[at]
		}
		return ""
	})
	if err == nil && r.dossier.Rejected != want {
		return errors.New("the files changed while they were being loaded")
	}
	return err
}

func (f *files) refusal(stopped bool) error {
	r := f.run
	count := fmt.Sprintf("%d rejects", r.dossier.Rejected)
	if stopped {
		count = "Over " + count
	} else if r.dossier.Rejected == 1 {
		count = "1 reject"
	}
	return fmt.Errorf("%s. %s, max_rejects is %d; nothing was loaded. See: dayend rejects %s --date %s",
		r.dossier.FirstReject, count, r.Table.MaxRejects, r.Job, r.Date)
}

func (f *files) close() {
	if f.reader != nil {
		f.reader.Close()
	}
}
