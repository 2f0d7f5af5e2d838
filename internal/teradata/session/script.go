package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/syntax"
	"dayend/internal/teradata/translate"
	"dayend/internal/warehouse"
)

// one returns a request of one of r's statements.
func (r *request) one(i int) *request {
	return &request{src: r.src, first: r.first, stmts: r.stmts[i : i+1], lines: r.lines[i : i+1], sink: r.sink}
}

// Script runs each statement as a request, and calls done after each, until one
// fails. If one does not parse, none runs. It is an error to leave work uncommitted.
func (s *Session) Script(ctx context.Context, script string, sink Sink, done func(Result) error) error {
	r := parse(Request{Text: script})
	r.sink = sink
	return s.script(ctx, r, done)
}

func (s *Session) script(ctx context.Context, r *request, done func(Result) error) error {
	if err := r.syntaxError(); err != nil {
		return &Failure{Err: r.fault(err), Statement: r.at + 1}
	}
	for i := range r.stmts {
		results, err := s.run(ctx, r.one(i))
		if err != nil {
			return err
		}
		if err := done(results[0]); err != nil {
			return err
		}
	}
	switch {
	case s.tx.depth > 0:
		return errors.New("a BT has no ET, so its statements were rolled back")
	case s.InTransaction() && !s.whole:
		return errors.New("in ANSI mode changes need a COMMIT, so those after the last one were rolled back")
	}
	return nil
}

// Atomically is Script in one transaction of the engine's, whatever BT, ET,
// COMMIT and DDL the script has. The engine's statements in last are part of it
// too; it may be called more than once. An error that is warehouse.ErrCommit
// leaves it open whether the transaction committed.
func (s *Session) Atomically(ctx context.Context, script string, done func(Result) error, last func(context.Context) error) error {
	defer s.Close()
	s.whole = true
	r := parse(Request{Text: script})
	err := s.lockAhead(ctx, r.stmts)
	if err == nil {
		err = s.script(ctx, r, done)
	}
	if err == nil {
		err = s.begin(ctx)
	}
	if err == nil {
		err = last(ctx)
	}
	if s.whole = false; err != nil {
		return err
	}
	s.journal(0, last)
	return s.commit(ctx)
}

// Explain writes the engine's statements for a script, and runs none. A table
// that is not there, and that the script does not make, is guessed at.
func (s *Session) Explain(ctx context.Context, script string, out io.Writer) error {
	r := parse(Request{Text: script})
	made := map[schema.Table]*catalog.Table{}
	for i, stmt := range r.stmts {
		r.at = i
		fmt.Fprintf(out, "-- line %d: %s\n", r.lines[i], kindOf(stmt))
		var plan translate.Plan
		var err error
		switch stmt.(type) {
		case *syntax.Transaction, *syntax.Help:
		case *syntax.Database, *syntax.SetSession:
			_, err = s.statement(ctx, r, stmt)
		default:
			env := s.env(ctx, &work{Session: s, stmt: stmt, used: map[schema.Table]*catalog.Table{}})
			lookup := env.Lookup
			env.Lookup = func(name schema.Table) (*catalog.Table, error) {
				if table, ok := made[name]; ok {
					return table, nil
				}
				return lookup(name)
			}
			if plan, err = translate.Statement(env, script, stmt); err != nil && r.fault(err).Code == errNoObject {
				fmt.Fprintf(out, "-- %s Its types are not known, so the SQL that runs may differ.\n", r.fault(err).Msg)
				env.Guess = true
				plan, err = translate.Statement(env, script, stmt)
			}
		}
		if err != nil {
			return r.fault(err)
		}
		for _, step := range plan.Steps {
			if step.Role == translate.Guard {
				fmt.Fprintf(out, "-- Must find nothing: %s\n", step.Error.Msg)
			}
			fmt.Fprintf(out, "%s;\n", step.SQL)
		}
		if fmt.Fprintln(out); plan.Drop != nil {
			made[plan.Drop.Name] = nil
		}
		if plan.Define != nil {
			made[plan.Define.Name] = plan.Define
		}
	}
	return nil
}

// Query translates one query for the caller to run, in engine's transaction if
// it has one. The engine's names for its columns are Stored. It needs Prepare.
func Query(ctx context.Context, engine warehouse.Session, opts Options, query string) (string, []catalog.Column, error) {
	s, r := newSession(engine, opts), parse(Request{Text: query})
	if err := r.syntaxError(); err != nil {
		return "", nil, r.fault(err)
	} else if len(r.stmts) != 1 || kindOf(r.stmts[0]) != "SELECT" {
		return "", nil, errors.New("this must be one query")
	}
	w := &work{Session: s, stmt: r.stmts[0], used: map[schema.Table]*catalog.Table{}}
	plan, err := translate.Statement(s.env(ctx, w), query, r.stmts[0])
	if err != nil {
		return "", nil, r.fault(err)
	}
	rules := scalar.Rules{Dialect: engine.Dialect(), Settings: opts.Settings}
	items, places := make([]string, len(plan.Columns)), make([]string, len(plan.Columns))
	for i := range plan.Columns {
		c := &plan.Columns[i]
		if c.Stored = strings.ToLower(c.Name); c.Stored == "" {
			return "", nil, fmt.Errorf("column %d of the query needs a name; give it one with AS", i+1)
		}
		places[i] = fmt.Sprint("c", i+1)
		if items[i] = places[i]; !c.IsText() && c.Kind != scalar.Unknown { // the engine's type may be wider
			items[i] = "CAST(" + places[i] + " AS " + rules.EngineType(c.Type) + ")"
		}
		items[i] += " AS " + warehouse.Quote(c.Stored)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM (" + plan.Steps[0].SQL + ") AS translated(" + strings.Join(places, ", ") + ")", plan.Columns, nil
}
