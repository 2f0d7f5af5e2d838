package task

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"dayend/internal/export"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/remote"
	"dayend/internal/repository"
)

// export runs an export job. It writes nothing to the database, which may be a
// replica: an attempt that a crash cut short is just made again.
func (s Site) export(ctx context.Context, o Order, a repository.Attempt, log io.Writer) (ledger.Entry, error) {
	order := export.Order{ExportSpec: *o.Job.Output.(*project.ExportSpec), Date: o.Date, Progress: o.Progress}
	order.Select = o.Bind(order.Select)
	result, err := s.Export(ctx, s.Connections[a.Connection], order)
	if err != nil {
		return ledger.Entry{}, err
	}
	parcel := remote.Parcel{Folder: order.Folder, Marker: result.Marker,
		Outdated: func(name string) bool { return order.PieceOf(o.Date, name) > len(result.Files) }}
	for _, f := range result.Files {
		parcel.Files = append(parcel.Files, f.Name)
		fmt.Fprintf(log, "wrote %s: %d rows, %d bytes\n", filepath.Join(order.Folder, f.Name), f.Rows, f.Size)
	}
	if result.Marker != "" {
		fmt.Fprintln(log, "wrote", filepath.Join(order.Folder, result.Marker))
	}
	if at := slices.IndexFunc(s.Remotes, func(r project.Remote) bool { return r.Name == order.Remote }); at >= 0 {
		if err := remote.Send(ctx, s.Remotes[at], parcel); err != nil {
			return ledger.Entry{}, fmt.Errorf("the export is written, but not delivered: %w", err)
		}
		fmt.Fprintln(log, "delivered to", order.Remote)
	}
	return ledger.Entry{Counts: ledger.Counts{Written: result.Rows()}}, nil
}

// Export writes an order's files, in a session of its own.
func (s Site) Export(ctx context.Context, from project.Connection, o export.Order) (export.Result, error) {
	session, err := s.Databases.Session(ctx, from)
	if err != nil {
		return export.Result{}, err
	}
	defer session.Close()
	return export.Run(ctx, session, o)
}
