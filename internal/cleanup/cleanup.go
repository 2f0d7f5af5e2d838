// Package cleanup deletes archives, logs and records that are past their system's retention.
package cleanup

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// Run deletes what is past its time, except what a run may still need.
func Run(ctx context.Context, p *project.Project, store *repository.Repository) error {
	systems := map[string]project.Keep{"": p.Keep}
	for _, job := range p.Jobs {
		systems[job.System()] = p.KeepOf(job.System())
	}
	maps.Copy(systems, p.Systems)
	var needed map[string]bool
	var errs []error
	for system, keep := range systems {
		if keep == (project.Keep{}) {
			continue
		}
		if needed == nil {
			attempts, err := neededAttempts(ctx, p, store)
			if err != nil {
				return err
			}
			needed = pathsOf(p.Home, attempts)
		}
		for dir, days := range folders(system, keep) {
			if days > 0 {
				errs = append(errs, sweep(ctx, filepath.Join(p.Home, dir), ago(days), needed))
			}
		}
		if keep.Records > 0 {
			errs = append(errs, store.Forget(ctx, system, ago(keep.Records)))
		}
	}
	return errors.Join(errs...)
}

// neededAttempts adds to the repository's those that loaded a file which another job has yet to.
func neededAttempts(ctx context.Context, p *project.Project, store *repository.Repository) ([]repository.Attempt, error) {
	attempts, err := store.Needed(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := store.Unfinished(ctx)
	for _, r := range unfinished {
		job, ok := p.Lookup(r.Job)
		if !ok || job.Table == nil {
			continue
		}
		for _, sharer := range job.Table.SharedFile {
			theirs, err := store.Attempts(ctx, sharer.Name, r.Date)
			if err != nil {
				return nil, err
			}
			attempts = append(attempts, theirs...)
		}
	}
	return attempts, err
}

func ago(days int) time.Time { return time.Now().AddDate(0, 0, -days) }

// folders returns those that hold a system's day folders, with how long they are kept.
func folders(system string, keep project.Keep) map[string]int {
	if system == "" {
		return map[string]int{filepath.Join(intake.FailDir, string(intake.Unknown)): keep.Data}
	}
	system = strings.ToUpper(system)
	all := map[string]int{filepath.Join("LOG", system): keep.Logs, filepath.Join(intake.CompleteDir, system): keep.Data}
	for _, fate := range []intake.Fate{intake.Bypass, intake.Corrupt, intake.Duplicate, intake.Error} {
		all[filepath.Join(intake.FailDir, string(fate), system)] = keep.Data
	}
	return all
}

// pathsOf returns the attempts' files and logs, and the folders that hold them.
func pathsOf(home string, attempts []repository.Attempt) map[string]bool {
	paths := map[string]bool{}
	for _, a := range attempts {
		own := append(slices.Clone(a.Files), a.Log)
		for _, file := range a.Files {
			own = append(own, filepath.Join(a.Origin, filepath.Base(file)))
		}
		for _, step := range a.Steps {
			own = append(own, step.Log)
		}
		for _, path := range own {
			path = filepath.Join(home, path)
			paths[path], paths[filepath.Dir(path)] = true, true
		}
	}
	return paths
}

// sweep empties the day folders in dir that are old both by name and by their last
// change: the name may be a business date that was only caught up yesterday.
func sweep(ctx context.Context, dir string, before time.Time, needed map[string]bool) error {
	days, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, day := range days {
		date, notDay := calendar.Parse(day.Name())
		info, gone := day.Info()
		if notDay != nil || gone != nil || !day.IsDir() || date >= calendar.Of(before) || !info.ModTime().Before(before) || ctx.Err() != nil {
			continue
		}
		err = errors.Join(err, empty(filepath.Join(dir, day.Name()), info.ModTime(), needed))
	}
	return err
}

// empty removes a folder or, if some of it is needed, the rest; and then leaves it as old as it was.
func empty(dir string, changed time.Time, needed map[string]bool) error {
	entries, err := os.ReadDir(dir)
	kept := false
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); needed[path] {
			kept = true
		} else {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if kept || err != nil {
		return errors.Join(err, os.Chtimes(dir, time.Time{}, changed))
	}
	return os.Remove(dir)
}
