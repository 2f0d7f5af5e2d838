package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayend/internal/backup"
	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
	"dayend/internal/schema"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// After a restore the repository is not turned back, as it knows where later
// dates' files are archived and which commands have run. It gains what the set's
// copy knows and it does not, and is then made to agree with the tables:
//
//   - A table job's run is done only if the ledger has its last attempt. The first
//     that is not, and all that ran after it, become stale.
//   - A date that the ledger has beyond the job's last run becomes done.
//   - Any other job that may write the tables becomes stale from its first run
//     that ended after the set was taken.
//
// A stale run holds up its job, so nothing builds on rows that are gone, and
// nothing is repeated until an operator reruns it.

// Span is some dates of a job.
type Span struct {
	Job           string
	From, Through calendar.Date
	SideEffects   bool
}

func (h *Home) agree(ctx context.Context, r Restoration, connection string, copied *repository.Copied, done *Restored) error {
	ledgers := ledgers{h, map[string]warehouse.Session{}}
	defer ledgers.close()
	session, err := ledgers.session(ctx, connection)
	if err != nil {
		return err
	}
	owners, restored := h.ownersAfter(done.Set, connection, session.Dialect()), map[backup.Place]bool{}
	for _, c := range done.Changes {
		restored[backup.Place{Connection: connection, Table: strings.ToLower(c.Table.String())}] = true
	}
	// A set that is put beside the tables that the jobs maintain says nothing of the jobs.
	ours := connection == done.Set.Connection || slices.ContainsFunc(h.Jobs, func(j *project.Job) bool { return restored[owners[j.Name]] })

	theirs, err := copied.Jobs(ctx)
	if err != nil {
		return err
	}
	mine, err := h.repository.Jobs(ctx)
	if err != nil {
		return err
	}
	known, merged := map[string]bool{}, []string{}
	for _, job := range mine {
		known[job.Name] = true
	}
	for _, job := range theirs {
		at, isOwner := owners[job.Name]
		wanted := restored[at] || ours && len(r.Tables) == 0
		if wanted && isOwner && !restored[at] { // a job whose table is gone starts afresh
			commits, err := ledgers.commits(ctx, job.Name, at)
			if err != nil {
				return err
			}
			wanted = len(commits) > 0 && (r.Repository || !known[job.Name])
		}
		if wanted {
			merged = append(merged, job.Name)
		}
	}
	if err := h.repository.Merge(ctx, copied, merged); err != nil {
		return err
	}

	var change repository.Change
	concerned, writers := map[string]bool{}, h.writersOf(done, connection, ours)
	for _, name := range merged {
		_, concerned[name] = owners[name]
	}
	for name := range known {
		concerned[name] = concerned[name] || restored[owners[name]]
	}
	maps.Copy(concerned, writers)
	for _, name := range slices.Sorted(maps.Keys(concerned)) {
		if !concerned[name] {
			continue
		}
		runs, err := h.repository.Completions(ctx, name)
		if err != nil {
			return err
		}
		lost := func(run repository.Completed) bool { return run.Ended > done.Set.Taken.UnixMicro() }
		if !writers[name] {
			commits, err := ledgers.commits(ctx, name, owners[name])
			if err != nil {
				return err
			}
			lost = commits.lack
			change.Runs = append(change.Runs, h.ahead(name, runs, commits)...)
		}
		if stale := staleFrom(runs, lost); len(stale) > 0 {
			change.Runs = append(change.Runs, stale...)
			done.Stale = append(done.Stale, Span{name, stale[0].Date, stale[len(stale)-1].Date, writers[name]})
		}
	}
	return h.repository.Save(change)
}

// ownersAfter returns each table job's table: by the home's definitions, or where it has none, the set's.
func (h *Home) ownersAfter(set *backup.Set, connection string, d warehouse.Dialect) map[string]backup.Place {
	owners := backup.Owners(h.Project)
	for name, at := range set.Owners {
		if table, err := schema.ParseTable(at.Table); err == nil && at.Connection == set.Connection && connection == set.Connection {
			at.Table = set.Target(table, d).String()
		}
		if _, defined := h.Lookup(name); !defined {
			owners[name] = at
		}
	}
	return owners
}

// writersOf returns the sql and shell jobs that may write restored tables. Under
// a whole warehouse that is any that does not say otherwise, but for one that
// only follows a backup. It notes the tables that no job is known to write.
func (h *Home) writersOf(done *Restored, connection string, ours bool) map[string]bool {
	writers := map[string]bool{}
	for _, c := range done.Changes {
		known := h.Writers(connection, c.Table)
		for _, job := range known {
			writers[job.Name] = true
		}
		if c.Replaces && len(known)+len(h.Owners(connection, c.Table)) == 0 {
			done.Unowned = append(done.Unowned, c.Table.String())
		}
	}
	for _, job := range h.Jobs {
		shipsSet := len(job.Upstream) == 1 && job.Upstream[0].Up.Kind == project.Backup
		if ours && done.Set.Whole && (job.Kind == project.SQL && job.Connection == connection || job.Kind.Shell() && !shipsSet) {
			writers[job.Name] = true
		}
	}
	return writers
}

// staleFrom returns, made stale, the first completed run that is lost and all that completed after it.
func staleFrom(runs []repository.Completed, lost func(repository.Completed) bool) (stale []repository.Run) {
	for _, c := range runs {
		if c.Fingerprint == "" || len(stale) == 0 && !lost(c) {
			continue
		}
		if schedule.State(c.State).Settled() {
			c.State, c.Skip = string(schedule.Stale), ""
		} else {
			c.Tainted = true // a rerun that was cut short has yet to redo it
		}
		stale = append(stale, c.Run)
	}
	return stale
}

// ahead returns, as done, the dates that the ledger has beyond a job's last completed run.
func (h *Home) ahead(name string, runs []repository.Completed, commits commits) (done []repository.Run) {
	job, ok := h.Lookup(name)
	if !ok {
		return nil
	}
	var last calendar.Date
	for _, c := range runs {
		if c.Fingerprint != "" || c.State == string(schedule.Running) {
			last = c.Date
		}
	}
	for date := range commits {
		if date > last {
			done = append(done, repository.Run{Job: name, Date: date, State: string(schedule.Done), Fingerprint: job.Fingerprint})
		}
	}
	return done
}

// commits are a job's standing entries in a ledger.
type commits map[calendar.Date]struct{ attempt, checksum string }

// lack reports whether the table lacks what a completed run left in it.
func (c commits) lack(run repository.Completed) bool {
	switch commit, ok := c[run.Date]; {
	case run.Fingerprint == schedule.TakenOver, run.Redo != "":
		return false
	case !ok || run.Attempt == "":
		return !ok
	default: // a later attempt with the same input left the same
		return commit.attempt < run.Attempt || commit.attempt > run.Attempt && commit.checksum != run.Checksum
	}
}

// ledgers reads the ledgers of a home's connections.
type ledgers struct {
	home     *Home
	sessions map[string]warehouse.Session
}

func (l ledgers) session(ctx context.Context, connection string) (warehouse.Session, error) {
	if l.sessions[connection] == nil {
		session, err := l.home.Databases.Prepared(ctx, l.home.Connections[connection])
		if err != nil {
			return nil, err
		}
		l.sessions[connection] = session
	}
	return l.sessions[connection], nil
}

func (l ledgers) commits(ctx context.Context, job string, at backup.Place) (commits, error) {
	if settings, ok := l.home.Connections[at.Connection]; !ok || task.Absent(settings) {
		return nil, nil
	}
	session, err := l.session(ctx, at.Connection)
	if err != nil {
		return nil, err
	}
	rows, err := warehouse.Rows(ctx, session, fmt.Sprintf(
		"SELECT business_date, attempt, checksum FROM dayend.ledger WHERE table_name = %s AND job = %s AND undone_by IS NULL ORDER BY version",
		warehouse.Literal(schema.TextValue(at.Table)), warehouse.Literal(schema.TextValue(job))))
	found := commits{}
	for _, row := range rows {
		date, err := calendar.Parse(row[0].String)
		if err != nil {
			return nil, err
		}
		found[date] = struct{ attempt, checksum string }{row[1].String, row[2].String}
	}
	return found, err
}

func (l ledgers) close() {
	for _, session := range l.sessions {
		session.Close()
	}
}
