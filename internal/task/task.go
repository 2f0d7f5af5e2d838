// Package task makes one attempt at one job, and finds out how an attempt ended
// when dayend was stopped in the middle of it.
package task

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/pipeline"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schema"
	"dayend/internal/sqltext"
	"dayend/internal/warehouse"
)

// Site is what all of a home's attempts share.
type Site struct {
	*project.Project
	Databases *Connections
}

// Order is what an attempt is to do.
type Order struct {
	Job            *project.Job
	Date, Previous calendar.Date

	// For a table job.
	Table *project.Table
	Way   pipeline.Way
	Input Input

	Progress func(rows, bytes int64)
}

// NewID returns an identity for an attempt. Identities sort by time.
func NewID() string {
	return time.Now().UTC().Format("20060102T150405.000000") + "-" + strings.ToLower(rand.Text()[:4])
}

// Begin returns the record of an attempt, to be stored before Run is called.
func (o Order) Begin(number int) repository.Attempt {
	a := repository.Attempt{ID: NewID(), Job: o.Job.Name, Date: o.Date, Number: number, Connection: o.Job.Connection,
		Outcome: repository.Running, Started: time.Now()}
	a.Log = filepath.Join("LOG", folder(a), label(a)+".log")
	a.Files = o.Input.in(archiveDir(a))
	return a
}

// folder is where an attempt's log and input are filed: SYSTEM/YYYYMMDD.
func folder(a repository.Attempt) string {
	system, _, _ := strings.Cut(a.Job, ".")
	return filepath.Join(strings.ToUpper(system), a.Date.Compact())
}

func label(a repository.Attempt) string { return a.Job + "." + a.ID }

// Run makes the attempt and returns it with its outcome. That stays Running
// only if it cannot be known now; Recover settles it later.
func (s Site) Run(ctx context.Context, o Order, a repository.Attempt) repository.Attempt {
	log, err := s.createLog(a)
	if err != nil {
		return ended(a, repository.Failed, err)
	}
	defer log.Close()
	if o.Job.Kind == project.Run {
		if err := s.command(ctx, o, a, log); err != nil {
			return ended(a, repository.Failed, err)
		}
		return ended(a, repository.Done, nil)
	}

	fmt.Fprintln(log, startMark(a))
	var entry ledger.Entry
	if o.Job.Kind == project.SQL {
		entry, err = s.statements(ctx, o, a, log)
	} else {
		entry, err = s.table(ctx, o, a, log)
	}
	switch {
	case err == nil:
		a = s.settle(a, &entry, "", nil)
	case errors.Is(err, warehouse.ErrCommit):
		a = s.consultLedger(context.WithoutCancel(ctx), a, repository.Failed, err)
	case ctx.Err() != nil:
		a = s.settle(a, nil, repository.Interrupted, errors.New("interrupted"))
	default:
		a.Counts.Rejected = entry.Rejected
		a = s.settle(a, nil, repository.Failed, err)
	}
	fmt.Fprintf(log, "dayend: %s: %s\n", a.Outcome, Report(a))
	return a
}

func ended(a repository.Attempt, outcome repository.Outcome, err error) repository.Attempt {
	if a.Outcome, a.Ended = outcome, time.Now(); err != nil {
		a.Message = err.Error()
	}
	return a
}

func (s Site) path(relative string) string { return filepath.Join(s.Home, relative) }

func (s Site) createLog(a repository.Attempt) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(s.path(a.Log)), 0o750); err != nil {
		return nil, err
	}
	return os.OpenFile(s.path(a.Log), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o640)
}

func startMark(a repository.Attempt) string {
	return fmt.Sprintf("dayend: %s %s, attempt %d (%s)", a.Job, a.Date, a.Number, a.ID)
}

// values returns what a job's SQL and commands may refer to, by name.
func (o Order) values() map[string]schema.Value {
	values := map[string]schema.Value{
		"date":        schema.DateValue(o.Date),
		"prev_date":   schema.DateValue(o.Previous),
		"month_start": schema.DateValue(o.Date.MonthStart()),
	}
	maps.Copy(values, o.Job.Params)
	return values
}

// Bind returns SQL with its parameters as typed constants.
func (o Order) Bind(sql string) string {
	literals := map[string]string{}
	for name, value := range o.values() {
		literals[name] = warehouse.Literal(value)
	}
	return sqltext.Bind(sql, literals)
}

// Load returns a table job's order as the pipeline takes it, reading new files where they came.
func (s Site) Load(o Order) pipeline.Load {
	table := *o.Table
	table.Select, table.Rule.DeletedWhen = o.Bind(table.Select), o.Bind(table.Rule.DeletedWhen)
	return pipeline.Load{Job: o.Job.Name, Date: o.Date, Table: table, Files: s.paths(o.Input.in(ReceiveDir)),
		Way: o.Way, UndoDays: s.UndoDays, Progress: o.Progress}
}

func (s Site) table(ctx context.Context, o Order, a repository.Attempt, log *os.File) (ledger.Entry, error) {
	session, err := s.Databases.Prepared(ctx, s.Connections[a.Connection], pipeline.Schemas(o.Table)...)
	if err != nil {
		return ledger.Entry{}, err
	}
	defer session.Close()
	if err := s.claim(a, o.Input); err != nil {
		return ledger.Entry{}, err
	}
	for _, file := range o.Input.in(ReceiveDir) {
		fmt.Fprintln(log, "reading", file)
	}
	load := s.Load(o)
	load.Attempt, load.Files = a.ID, s.paths(o.Input.in(claimDir(a)))
	return pipeline.Run(ctx, session, load)
}
