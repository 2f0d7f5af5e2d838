package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"dayend/internal/export"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/task"
)

// ExportFile makes an export that no job describes, and records who took what. A date of 0 is today.
func (h *Home) ExportFile(ctx context.Context, from project.Connection, o export.Order) (export.Result, error) {
	if err := errors.Join(project.CheckExport(&o.ExportSpec)...); err != nil {
		return export.Result{}, UsageError{err}
	}
	if o.Date == 0 {
		o.Date = h.today()
	}
	o.Select = task.Order{Job: &project.Job{}, Date: o.Date, Previous: o.Date - 1}.Bind(o.Select)
	store, err := h.Records(ctx)
	if err == nil {
		err = Audit(store, h.Settings, "", fmt.Sprintf("export to %s from %s: %s", filepath.Join(o.Folder, o.File.For(o.Date)), from.Name, o.Queries()[0]))
	}
	if err != nil {
		return export.Result{}, err
	}
	o.Progress = h.watcher.Started(repository.Attempt{ID: task.NewID(), Job: o.File.For(o.Date), Date: o.Date})
	return h.Export(ctx, from, o)
}
