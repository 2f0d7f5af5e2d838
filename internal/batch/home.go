// Package batch is what operators ask of a home: it feeds events to the
// schedule, starts attempts, and reports where the batch stands.
package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/task"
)

// Home is an open home.
type Home struct {
	task.Site
	watcher Watcher
	jobs    map[string]*project.Job

	repository *repository.Repository // opened when it is first needed
	unsaved    []repository.Attempt   // for drive's next commit
	lock       *os.File

	stopServing context.CancelFunc
	serving     sync.WaitGroup
}

// Watcher follows a home's work. Only Note and the function that Started
// returns are called from several goroutines.
type Watcher interface {
	Note(text string)
	Expect(runs int)
	Started(repository.Attempt) (progress func(rows, bytes int64))
	Ended(repository.Attempt)
}

// Purpose is what a home is opened for.
type Purpose uint8

// The purposes.
const (
	Glance  Purpose = iota // to read the repository; no warehouse is asked about views
	Inspect                // to read anything, or to work on a table outside the schedule
	Operate                // to change the state of runs, which one process does at a time
)

// UsageError is a request that cannot be meant as it stands.
type UsageError struct{ error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Open reads the home in dir. To operate, it waits for any other operator, and
// settles the attempts that one left behind.
func Open(ctx context.Context, dir string, purpose Purpose, w Watcher) (_ *Home, err error) {
	h := &Home{watcher: w, jobs: map[string]*project.Job{}, stopServing: func() {}}
	h.Databases = &task.Connections{Serve: purpose == Operate, Note: w.Note}
	defer func() {
		if err != nil {
			err = errors.Join(err, h.Close())
		}
	}()
	if purpose == Operate {
		if err := h.takeLock(ctx, dir); err != nil {
			return nil, err
		}
	}
	var views project.Views
	if purpose != Glance {
		views = h.Databases.Views(ctx)
	}
	if h.Project, err = project.Open(dir, views); err != nil {
		return nil, err
	}
	for _, job := range h.Jobs {
		h.jobs[job.Name] = job
	}
	if purpose == Operate {
		h.serve(ctx)
		return h, h.recover(ctx)
	}
	return h, nil
}

// Close ends the home's work, once other processes have finished with its DuckDB files.
func (h *Home) Close() error {
	h.stopServing()
	h.serving.Wait()
	err := h.Databases.Close()
	if h.repository != nil {
		err = errors.Join(err, h.repository.Close())
	}
	if h.lock != nil {
		err = errors.Join(err, h.lock.Close())
	}
	return err
}

func (h *Home) takeLock(ctx context.Context, dir string) (err error) {
	if task.Inside(dir) {
		return Usagef("a job cannot run or skip jobs of its own home, because it would wait for itself; use after")
	}
	if err := os.MkdirAll(filepath.Join(dir, "state"), 0o700); err != nil {
		return err
	}
	if h.lock, err = os.OpenFile(filepath.Join(dir, "state", "batch.lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return err
	}
	return task.Lock(ctx, h.lock, func() { h.watcher.Note("waiting for another dayend to finish in this home") }, nil)
}

// serve opens the DuckDB files ahead of need, so that scripts and operators share them from the start.
func (h *Home) serve(ctx context.Context) {
	ctx, h.stopServing = context.WithCancel(ctx)
	for _, c := range h.Connections {
		if c.Engine == "duckdb" && !task.Absent(c) {
			h.serving.Go(func() {
				if s, err := h.Databases.Session(ctx, c); err == nil { // a job that needs it reports the error
					s.Close()
				}
			})
		}
	}
}

func (h *Home) store(ctx context.Context) (_ *repository.Repository, err error) {
	if h.repository == nil {
		h.repository, err = repository.Open(ctx, h.Repository)
	}
	return h.repository, err
}

// board returns the state of the runs from a date on, with all that they and
// any unfinished rerun depend on. The zero date gives every run.
func (h *Home) board(ctx context.Context, from calendar.Date) (*schedule.Board, error) {
	store, err := h.store(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := store.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range unfinished {
		if r.Redo != "" {
			from = min(from, r.Date)
		}
	}
	reach := 0
	for _, job := range h.Jobs {
		for _, e := range job.Upstream {
			reach = min(reach, e.Offset)
		}
	}
	runs, err := store.Runs(ctx, max(0, from+calendar.Date(reach)))
	if err != nil {
		return nil, err
	}
	record := schedule.Record{Runs: make([]schedule.Run, 0, len(runs))}
	for _, r := range runs {
		if job := h.jobs[r.Job]; job != nil {
			record.Runs = append(record.Runs, schedule.Run{Job: job, Date: r.Date, State: schedule.State(r.State), Skip: schedule.Skip(r.Skip),
				Fingerprint: r.Fingerprint, Attempts: r.Attempts, Redo: schedule.Redo(r.Redo), Named: r.Named, Tainted: r.Tainted})
		}
	}
	if record.Firsts, err = store.Firsts(ctx); err != nil {
		return nil, err
	}
	return schedule.NewBoard(h.Project, record), nil
}

// save stores changed runs together with the rest of a change.
func (h *Home) save(record schedule.Record, c repository.Change) error {
	c.Firsts = record.Firsts
	for _, r := range record.Runs {
		c.Runs = append(c.Runs, repository.Run{Job: r.Job.Name, Date: r.Date, State: string(r.State), Skip: string(r.Skip),
			Fingerprint: r.Fingerprint, Attempts: r.Attempts, Redo: string(r.Redo), Named: r.Named, Tainted: r.Tainted})
	}
	if err := h.repository.Save(c); err != nil {
		return fmt.Errorf("repository: %w", err)
	}
	return nil
}

// action returns the audit record of what the operator is doing.
func action(reason, format string, args ...any) repository.Change {
	who := "uid " + strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		who = u.Username
	}
	return repository.Change{Actions: []repository.Action{{At: time.Now(), Who: who, What: fmt.Sprintf(format, args...), Reason: reason}}}
}

// recover settles the attempts that an earlier dayend did not see end.
func (h *Home) recover(ctx context.Context) error {
	store, err := h.store(ctx)
	if err != nil {
		return err
	}
	attempts, err := store.Unsettled(ctx)
	if err != nil || len(attempts) == 0 {
		return err
	}
	from := attempts[0].Date
	for _, a := range attempts {
		from = min(from, a.Date)
	}
	board, err := h.board(ctx, from)
	if err != nil {
		return err
	}
	for i, a := range attempts {
		if a = h.Recover(ctx, a); a.Outcome == repository.Running {
			return fmt.Errorf("%s %s was running when dayend stopped: %s", a.Job, a.Date, a.Message)
		}
		if attempts[i] = a; h.jobs[a.Job] != nil {
			board.Finish(board.Run(h.jobs[a.Job], a.Date), stateAfter[a.Outcome])
		}
		h.watcher.Note(fmt.Sprintf("%s %s was running when dayend stopped, and turned out %s", a.Job, a.Date, a.Outcome))
	}
	return h.save(board.Changes(), repository.Change{Attempts: attempts})
}

var stateAfter = map[repository.Outcome]schedule.State{
	repository.Done: schedule.Done, repository.Failed: schedule.Failed, repository.Interrupted: schedule.Waiting, repository.Running: schedule.Running,
}
