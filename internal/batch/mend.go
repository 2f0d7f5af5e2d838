package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/intake"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/task"
	"dayend/internal/whole"
)

// mend puts corrected copies of a date's archived files in DATA/receive, for a
// rerun to load: the fixed records stand in place of the rejected ones. It
// returns a function that takes the copies away again, and any reason to confirm.
func (h *Home) mend(ctx context.Context, req Request) (undo func(), cautions []string, err error) {
	job, err := h.Job(strings.Join(req.Patterns, " "))
	if err != nil {
		return nil, nil, Usagef("--fixed needs the name of one job")
	}
	date, fixed := req.From, req.Fixed
	board, err := h.load(ctx, date)
	if err != nil {
		return nil, nil, err
	}
	table := board.Table(job, date)
	if table == nil || table.File == "" {
		return nil, nil, Usagef("%s loads no file", job.Name)
	}
	if received, err := h.received(job, table, date); err != nil {
		return nil, nil, err
	} else if !received.Empty() {
		return nil, nil, Usagef("%s has not been loaded; correct that file itself, and rerun without --fixed", filepath.Join(intake.ReceiveDir, received.String()))
	}
	accepted, err := h.accepted(ctx, job, &project.Table{}, date)
	if err != nil {
		return nil, nil, err
	}
	if accepted.Counts.Rejected == 0 {
		return nil, nil, Usagef("%s has no rejects on %s", job.Name, date)
	}
	if err := h.VetArchive(task.Input{Archived: accepted.Files}, accepted); err != nil {
		return nil, nil, err
	}
	session, err := h.Databases.Prepared(ctx, h.Connections[job.Connection])
	if err != nil {
		return nil, nil, err
	}
	defer session.Close()
	byFile := map[string][]flatfile.Reject{}
	if err := ledger.Rejects(ctx, session, accepted.ID, func(r ledger.Reject) error {
		byFile[r.File] = append(byFile[r.File], r.Reject)
		return flatfile.Mendable(table.Layout, r.Reject)
	}); err != nil {
		return nil, nil, err
	}

	if int64(flatfile.CountRecords(table.Layout, table.Columns, fixed)) < accepted.Counts.Rejected {
		cautions = []string{fmt.Sprintf("the date has %d rejects, and there are fewer fixed records, so the rest would be dropped for good", accepted.Counts.Rejected)}
	}
	made := map[string]os.FileInfo{}
	undo = func() {
		for path, copied := range made {
			if now, err := os.Lstat(path); err == nil && os.SameFile(now, copied) { // a sender may have used the name since
				os.Remove(path)
			}
		}
	}
	for _, path := range slices.DeleteFunc(accepted.Files, func(path string) bool { return byFile[filepath.Base(path)] == nil }) {
		to := filepath.Join(h.Home, intake.ReceiveDir, filepath.Base(path))
		copied, err := mendFile(to, filepath.Join(h.Home, path), table.Layout, byFile[filepath.Base(path)], fixed)
		if err != nil {
			undo()
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		made[to], fixed = copied, nil
	}
	return undo, cautions, nil
}

func mendFile(to, from string, layout flatfile.Layout, rejects []flatfile.Reject, fixed []byte) (os.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return nil, err
	}
	f, err := whole.Create(to, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Discard()
	info, err := f.Stat()
	if err := errors.Join(err, flatfile.Mend(f, from, layout, rejects, fixed)); err != nil {
		return nil, err
	}
	return info, f.Commit()
}
