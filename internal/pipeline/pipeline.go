// Package pipeline takes one date's rows from a file or a query to a commit:
// source, checks, mode, ledger. All of it is one transaction.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Load is a request to bring a table to a date.
type Load struct {
	Job, Attempt string
	Date         calendar.Date
	Table        project.Table // with its parameters bound
	Files        []string      // the source, unless Table.Select is
	Way          Way
	UndoDays     int
	Progress     func(rows, bytes int64) // gets increments; may be nil
}

// Way says what becomes of the dates that the table already has.
type Way uint8

// The ways.
const (
	Advance Way = iota // the date must be the latest; if it is there, it is replaced
	Add                // as Advance, but what the date already brought stays
	Replay             // this date and all later ones are taken back first
	InPlace            // the date is replaced, and later ones stay
)

// Run commits the load or changes nothing. Rejects are stored either way.
// The ledger must have been prepared, and the table's schema made.
func Run(ctx context.Context, s warehouse.Session, l Load) (ledger.Entry, error) {
	r := newRun(s, l)
	defer r.rejects.Close()
	err := warehouse.Transact(ctx, s, func() error {
		if err := r.change(ctx); err != nil {
			return err
		}
		return r.record(ctx)
	})
	if err == nil || r.rejects.Count == 0 || ctx.Err() != nil || errors.Is(err, warehouse.ErrCommit) {
		return r.entry, err
	}
	r.entry.Rejected = r.rejects.Count
	return r.entry, errors.Join(err, r.rejects.Store(ctx, s, r.entry, l.Table.Layout.Encoding))
}

// Explain writes the statements that Run would execute. It runs only those that
// make a missing table, so that later loads can be explained too: the caller
// must hold a transaction, and roll it back.
func Explain(ctx context.Context, s warehouse.Session, l Load, w io.Writer) error {
	r := newRun(s, l)
	r.explain = w
	return r.change(ctx)
}

// Schemas returns the schemas that a table's definition writes in.
func Schemas(t *project.Table) []string {
	return slices.DeleteFunc(slices.Compact([]string{t.Name.Schema, t.Rule.Current.Schema}), func(name string) bool { return name == "" })
}

// run is the state of one Load.
type run struct {
	Load
	session warehouse.Session
	explain io.Writer

	standing ledger.Standing
	target   apply.Load
	entry    ledger.Entry
	rejects  ledger.Spool
}

func newRun(s warehouse.Session, l Load) *run {
	for _, table := range []*schema.Table{&l.Table.Name, &l.Table.Rule.Current} {
		if table.Schema == "" && table.Name != "" {
			table.Schema = s.Dialect().DefaultSchema()
		}
	}
	return &run{
		Load:    l,
		session: s,
		target:  apply.Load{Dialect: s.Dialect(), Table: l.Table.Name, Rule: l.Table.Rule, Date: l.Date, Recursive: l.Table.ReadsItself},
		entry:   ledger.Entry{Table: l.Table.Name.String(), Date: l.Date, Job: l.Job, Attempt: l.Attempt},
	}
}

func (r *run) change(ctx context.Context) error {
	if err := r.survey(ctx); err != nil {
		return err
	}
	rewound, err := r.rewind(ctx)
	if err != nil {
		return err
	}
	source, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer source.close()
	mirrorIsNew, err := r.shape(ctx, source.columns())
	if err != nil {
		return err
	}
	if err := r.adopt(ctx); err != nil {
		return err
	}
	if err := r.fill(ctx, source); err != nil {
		return err
	}
	if rewound || mirrorIsNew || r.target.Copies() || r.target.Rule.Current != r.earlier().Current {
		if err := r.do(ctx, r.target.Mirror()); err != nil {
			return err
		}
	}
	if err := r.purge(ctx); err != nil {
		return err
	}
	return r.analyze(ctx, r.target.Table, r.target.Rule.Current)
}

// fill checks the source's rows and applies them. They stream into the table
// and are checked there, unless they must be examined or compared beforehand.
func (r *run) fill(ctx context.Context, source source) error {
	target, given := r.target, source.columns()
	fit := fitting{target, given, r.Table.Columns}
	if target.Copies() && source.streams(fit) && !target.Recursive && len(target.Foreign("", given)) == 0 {
		return r.copy(ctx, func() (int64, error) { return source.copy(ctx, fit) })
	}
	staged, err := source.stage(ctx)
	if err != nil {
		return err
	}
	rows := fit.relation(staged)
	if err := r.do(ctx, apply.Guarded(slices.Concat(fit.guards(staged), target.Foreign(rows, given))...)); err != nil {
		return err
	}
	if target.Copies() {
		return r.copy(ctx, func() (int64, error) { return r.exec(ctx, fit.insert(staged)) })
	}
	count, err := r.count(ctx, staged)
	if err != nil {
		return err
	}
	if err := r.check(ctx, rows, count, nil); err != nil {
		return err
	}
	if err := r.do(ctx, target.Merge(rows)); err != nil {
		return err
	}
	if target.Rule.Mode == apply.Compare {
		r.entry.Duplicates = count - r.entry.Written
	}
	return nil
}

func (r *run) copy(ctx context.Context, insert func() (int64, error)) (err error) {
	if r.Way != Add || r.target.Rule.Mode != apply.Append {
		if err := r.do(ctx, r.target.MakeRoom()); err != nil {
			return err
		}
	}
	if r.entry.Written, err = insert(); err != nil {
		return err
	}
	return r.check(ctx, r.target.Copied(), r.entry.Written, r.target.Rule.Key)
}

// check runs the job's checks on the date's rows, and makes sure that key, if
// given, is unique among them.
func (r *run) check(ctx context.Context, rows string, count int64, key []string) error {
	r.entry.Rejected = r.rejects.Count
	r.entry.Records = count + r.rejects.Count
	if count == 0 && r.target.Rule.Snapshot() && !r.Table.AllowEmpty && r.explain == nil {
		if r.rejects.Count > 0 {
			return fmt.Errorf("%s. Every record was rejected, which would empty %s; nothing was loaded. See: dayend rejects %s --date %s",
				r.rejects.First, r.target.Table, r.Job, r.Date)
		}
		return fmt.Errorf("the source has no rows, which would empty %s; nothing was loaded. If that is right, set allow_empty", r.target.Table)
	}
	checks := r.Table.Checks
	if len(key) > 0 {
		checks = append([]quality.Check{{Kind: quality.Unique, Columns: key}}, checks...)
	}
	var guards []quality.Guard
	for _, c := range checks {
		c.Columns = r.target.Spell(c.Columns...)
		for _, g := range c.Guards(rows, identity(r.target)) {
			if !slices.Contains(guards, g) {
				guards = append(guards, g)
			}
		}
	}
	return r.do(ctx, apply.Guarded(guards...))
}

// identity returns the columns that a message names a row by.
func identity(target apply.Load) []string {
	if len(target.Rule.Key) > 0 {
		return target.Spell(target.Rule.Key...)
	}
	return target.Data().Names()[:1]
}

// record writes the ledger's entry and the rejects, and drops old undo records.
func (r *run) record(ctx context.Context) error {
	e, target := &r.entry, r.target
	e.Version, e.Undoable = target.Version, target.Undoable()
	e.Rule, e.First, e.Recursive = target.Rule, target.First, target.Recursive
	if undone := r.superseded(); len(undone) > 0 {
		if err := ledger.Supersede(ctx, r.session, *e, undone[0].Date, undone[len(undone)-1].Date); err != nil {
			return err
		}
	}
	if horizon := r.Date - calendar.Date(r.UndoDays); target.Records() && r.standing.Earliest != 0 && r.standing.Earliest < horizon {
		if err := r.do(ctx, target.Forget(horizon)); err != nil {
			return err
		}
		if err := ledger.Expire(ctx, r.session, *e, horizon); err != nil {
			return err
		}
	}
	if err := r.rejects.Store(ctx, r.session, *e, r.Table.Layout.Encoding); err != nil {
		return err
	}
	return ledger.Write(ctx, r.session, *e)
}
