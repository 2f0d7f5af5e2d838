package batch

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"dayend/internal/backup"
	"dayend/internal/project"
)

// Backup makes a set that no job describes, while the batch may be running.
func (h *Home) Backup(ctx context.Context, o backup.Order, reason string) (_ *backup.Set, err error) {
	if o.Dir, err = filepath.Abs(cmp.Or(o.Dir, filepath.Join(h.Home, project.BackupDir, h.now().Format("20060102T150405")))); err != nil {
		return nil, err
	}
	store, err := h.Records(ctx)
	if err != nil {
		return nil, err
	}
	if err := Audit(store, h.Settings, reason, strings.Join(append([]string{"backup of", o.Connection, "to", o.Dir}, o.Tables...), " ")); err != nil {
		return nil, err
	}
	session, err := h.Databases.Prepared(ctx, h.Connections[o.Connection])
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return backup.Take(ctx, h.Project, session, o)
}
