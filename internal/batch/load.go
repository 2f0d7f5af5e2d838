package batch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/intake"
	"dayend/internal/ledger"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schema"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// FileLoad is a load of files that no job describes. They stay where they are.
type FileLoad struct {
	Files      []string
	Connection project.Connection
	Table      project.Table
	Date       calendar.Date // 0 is today
	Replace    bool          // take the place of what the date has brought
}

// LoadFiles commits the files or changes nothing. It returns the entry of an
// earlier load, and true, if that appended the very same files.
func (h *Home) LoadFiles(ctx context.Context, f FileLoad) (entry ledger.Entry, before bool, err error) {
	f.Table.Rule.Dating = h.Dating
	if err := errors.Join(project.CheckTable(&f.Table)...); err != nil {
		return entry, false, UsageError{err}
	}
	for _, table := range []schema.Table{f.Table.Name, f.Table.Rule.Current} {
		if owners := h.Owners(f.Connection.Name, table); len(owners) > 0 {
			return entry, false, Usagef("%s belongs to the job %s; put the file in %s and run that", table, owners[0].Name, intake.ReceiveDir)
		}
	}
	session, err := h.Databases.Prepared(ctx, f.Connection, pipeline.Schemas(&f.Table)...)
	if err != nil {
		return entry, false, err
	}
	defer session.Close()
	if f.Table.Name.Schema == "" {
		f.Table.Name.Schema = session.Dialect().DefaultSchema()
	}
	load := pipeline.Load{Job: f.Table.Name.String(), Attempt: task.NewID(), Date: f.Date, Table: f.Table, Files: f.Files,
		Way: pipeline.Add, UndoDays: h.UndoDays, Teradata: h.Teradata}
	if f.Date == 0 {
		load.Date = h.today()
	}
	if f.Replace {
		load.Way = pipeline.Advance
	} else if same, err := loadedBefore(ctx, session, f, load.Date); err != nil {
		return entry, false, err
	} else if same != nil {
		return *same, true, nil
	}
	store, err := h.Records(ctx)
	if err == nil {
		err = Audit(store, h.Settings, "", fmt.Sprintf("load %s into %s:%s, mode %s, date %s", strings.Join(f.Files, " "), f.Connection.Name, load.Job, f.Table.Rule.Mode, load.Date))
	}
	if err != nil {
		return entry, false, err
	}
	a := repository.Attempt{ID: load.Attempt, Job: load.Job, Date: load.Date}
	load.Progress = h.watcher.Started(a)
	entry, err = pipeline.Run(ctx, session, load)
	return entry, false, err
}

// loadedBefore guards the two modes where a second load of a date could mean
// either "these too" or "these instead".
func loadedBefore(ctx context.Context, s warehouse.Session, f FileLoad, date calendar.Date) (*ledger.Entry, error) {
	rule, table := f.Table.Rule, f.Table.Name.String()
	if rule.Mode != apply.Append && !rule.Delta {
		return nil, nil
	}
	if columns, err := s.Columns(ctx, f.Table.Name); err != nil || len(columns) == 0 {
		return nil, err
	}
	checksum, err := flatfile.Checksum(f.Files)
	if err != nil {
		return nil, err
	}
	same, err := ledger.Loaded(ctx, s, table, rule, checksum)
	if err != nil || same != nil && (same.Date == date || f.Date == 0 && !rule.Delta) {
		return same, err
	}
	standing, err := ledger.Read(ctx, s, table, rule, date)
	if err == nil && len(standing.Since) > 0 && standing.Since[0].Date == date && (f.Date != 0 || rule.Delta) {
		return nil, fmt.Errorf("%s already has another file for %s; nothing was loaded. "+
			"Give --replace to load this one instead, with any others of that date", table, date)
	}
	return nil, err
}
