package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/syntax"
	"dayend/internal/teradata/translate"
)

// statement runs one, and returns its activity count.
func (s *Session) statement(ctx context.Context, r *request, stmt syntax.Stmt) (int64, error) {
	switch stmt := unwrapUsing(stmt).(type) {
	case *syntax.Transaction:
		return 0, s.control(ctx, r, stmt)
	case *syntax.Database:
		s.opts.Database = strings.ToLower(stmt.Name.Name)
		return 0, nil
	case *syntax.SetSession:
		return 0, s.set(stmt)
	case *syntax.Help:
		return s.help(ctx, r, stmt)
	case *syntax.Echo:
		return 0, unsupported("ECHO", "put the command in the script")
	}
	n, err := s.perform(ctx, r, stmt, func(env *translate.Env) (translate.Plan, error) { return translate.Statement(env, r.src, stmt) })
	s.tx.defined = err == nil && isDDL(stmt)
	return n, err
}

func (s *Session) control(ctx context.Context, r *request, stmt *syntax.Transaction) error {
	switch {
	case stmt.Kind == "ROLLBACK":
		return s.abort(ctx, r, stmt)
	case stmt.Kind == "COMMIT" && !s.opts.ANSI:
		return refusal(errSyntax, "Syntax error: COMMIT WORK is not allowed in Teradata's session mode; write ET.")
	case stmt.Kind != "COMMIT" && s.opts.ANSI:
		return refusal(errSyntax, "Syntax error: BT and ET are not allowed in ANSI session mode; write COMMIT.")
	case stmt.Kind == "BT":
		s.tx.depth++
		return nil
	case stmt.Kind == "ET" && s.tx.depth == 0:
		return refusal(errTooManyETs, "Too many END TRANSACTION statements.")
	case s.tx.depth > 1:
		s.tx.depth--
		return nil
	}
	return s.commit(ctx)
}

// abort fails if its condition holds, as that is how Teradata reports a rollback.
func (s *Session) abort(ctx context.Context, r *request, stmt *syntax.Transaction) error {
	fault := refusal(errAbort, "User-generated transaction ABORT.")
	if stmt.Message != nil {
		fault = refusal(errAbortMessage, "%s", stmt.Message.Value)
	}
	if stmt.Where == nil {
		return fault
	}
	// An aggregate in the condition is over the whole of the tables.
	one := &syntax.Select{Span: stmt.Span, From: stmt.From, Where: stmt.Where,
		Items: []*syntax.Item{{Span: stmt.Span, X: &syntax.Literal{Span: stmt.Span, Kind: syntax.Integer, Value: "1"}}}}
	if aggregates(stmt.Where) {
		one.Where, one.Having = nil, stmt.Where
	}
	query := &syntax.Query{Span: stmt.Span, Body: one}
	_, err := s.perform(ctx, r, query, func(env *translate.Env) (translate.Plan, error) {
		plan, err := translate.Statement(env, r.src, query)
		if err == nil {
			last := &plan.Steps[len(plan.Steps)-1]
			*last = translate.Step{SQL: "SELECT 1 FROM (" + last.SQL + ") AS found LIMIT 1", Role: translate.Guard, Error: fault}
		}
		return plan, err
	})
	return err
}

// aggregates reports whether an expression has an aggregate outside its subqueries.
func aggregates(e syntax.Expr) (found bool) {
	syntax.Inspect(e, func(n syntax.Node) bool {
		call, ok := n.(*syntax.Call)
		found = found || ok && scalar.IsAggregate(call.Name)
		_, inner := n.(*syntax.Query)
		return !inner
	})
	return found
}

func (s *Session) set(stmt *syntax.SetSession) error {
	switch stmt.Name + " " + stmt.Word {
	case "DATEFORM ANSIDATE", "DATEFORM INTEGERDATE":
		s.opts.ANSIDate = stmt.Word == "ANSIDATE"
		return nil
	case "COLLATION ASCII", "CALENDAR TERADATA", "TIME ZONE LOCAL", "TIME ZONE USER": // as they are already
		return nil
	}
	switch stmt.Name {
	case "ACCOUNT", "ROLE", "CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL", "CHARACTER SET UNICODE PASS THROUGH", "FOR": // no effect on results
		return nil
	case "DATEFORM":
		return refusal(errSyntax, "Syntax error: DATEFORM is ANSIDATE or INTEGERDATE.")
	}
	return unsupported(strings.TrimSpace("SET SESSION "+stmt.Name+" "+stmt.Word), "leave it out if the script does not depend on it")
}

func (s *Session) help(ctx context.Context, r *request, stmt *syntax.Help) (int64, error) {
	listing, err := s.listing(ctx, stmt)
	if err != nil {
		return 0, err
	}
	if err := r.columns(listing.Columns); err != nil {
		return 0, err
	}
	for _, row := range listing.Rows {
		if err := r.row(row); err != nil {
			return 0, err
		}
	}
	return int64(len(listing.Rows)), nil
}

func (s *Session) listing(ctx context.Context, stmt *syntax.Help) (*catalog.Listing, error) {
	name := schema.Table{Schema: strings.ToLower(stmt.Name.Database.Name), Name: strings.ToLower(stmt.Name.Name.Name)}
	switch what := kindOf(stmt) + " " + stmt.Kind; what {
	case "HELP DATABASE":
		return s.catalog(schema.Table{}).HelpDatabase(ctx, name.Name)
	case "HELP VOLATILE TABLE":
		if name.Name == "" {
			var names []string
			for _, t := range s.temporary {
				if t.Kind == catalog.Volatile {
					names = append(names, t.Name.Name)
				}
			}
			return catalog.HelpVolatile(slices.Sorted(slices.Values(names))), nil
		}
	case "HELP TABLE", "HELP VIEW", "SHOW TABLE", "SHOW VIEW":
	default:
		return nil, unsupported(strings.TrimSpace(what), "use HELP TABLE, SHOW TABLE or the views of DBC")
	}
	table, err := s.volatile(name.Name), error(nil)
	if table == nil || name.Schema != "" && !strings.EqualFold(name.Schema, s.opts.User) {
		name.Schema = cmp.Or(name.Schema, s.opts.Database)
		table, err = s.catalog(schema.Table{}).Lookup(ctx, name)
	}
	switch {
	case err != nil:
		return nil, err
	case table == nil:
		return nil, refusal(errNoObject, "Object '%s' does not exist.", stmt.Name)
	case !stmt.Show:
		return table.Help(s.opts.Settings), nil
	case stmt.Kind == "VIEW" && table.Kind != catalog.View:
		return nil, refusal(errNotView, "'%s' is not a view.", stmt.Name.Name.Name)
	case stmt.Kind == "TABLE" && table.Kind == catalog.View:
		return nil, refusal(errNotTable, "'%s' is not a table.", stmt.Name.Name.Name)
	}
	return table.Show(), nil
}
