package task

import (
	"context"
	"fmt"
	"io"

	"dayend/internal/backup"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// backup makes a date's set. It has no ledger entry: after a crash it is made again.
func (s Site) backup(ctx context.Context, o Order, a repository.Attempt, log io.Writer) (entry ledger.Entry, err error) {
	spec := o.Job.Output.(*project.BackupSpec)
	session, err := s.Databases.Prepared(ctx, s.Connections[a.Connection])
	if err != nil {
		return entry, err
	}
	defer session.Close()
	set, err := backup.Take(ctx, s.Project, session, backup.Order{
		Dir: spec.Dir(o.Date), Connection: a.Connection, Tables: spec.Tables, Job: a.Job, Attempt: a.ID, Date: o.Date, Progress: o.Progress,
	})
	if err != nil {
		return entry, err
	}
	for _, t := range set.Tables {
		fmt.Fprintf(log, "%s: %d rows\n", t, t.Rows)
	}
	fmt.Fprintln(log, "wrote", set.Dir)
	if entry.Written = set.Rows(); spec.Sets == 0 {
		return entry, nil
	}
	removed, err := set.Prune(spec.Sets)
	for _, dir := range removed {
		fmt.Fprintln(log, "removing", dir)
	}
	return entry, err
}
