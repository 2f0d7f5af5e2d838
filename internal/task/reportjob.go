package task

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/report"
	"dayend/internal/repository"
)

// report runs a report job. It leaves no ledger entry: an attempt that a crash cut short is just made again.
func (s Site) report(ctx context.Context, o Order, a repository.Attempt, log io.Writer) (entry ledger.Entry, _ error) {
	spec := o.Job.Output.(*project.ReportSpec)
	session, err := s.Databases.Session(ctx, s.Connections[a.Connection])
	if err != nil {
		return entry, err
	}
	defer session.Close()
	path := filepath.Join(spec.Folder, spec.File.For(o.Date))
	if entry.Written, err = report.Write(ctx, session, report.Order{Spec: spec, Path: path, Values: o.values(), Bind: o.Bind, Log: log}); err == nil {
		fmt.Fprintln(log, "wrote", path)
	}
	return entry, err
}
