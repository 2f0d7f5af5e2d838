package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/sqltext"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// Querier is a database that an operator's statements run on.
type Querier interface {
	Query(ctx context.Context, statement string, sink warehouse.Sink) (int64, error)
}

// SQL is an operator's statements.
type SQL struct {
	Connection, Script, Reason string
}

// RunSQL calls run for each statement until one fails. Those that may write are
// in the audit trail before any runs. It needs no definitions but the settings.
func RunSQL(ctx context.Context, settings project.Settings, sql SQL, note func(string), run func(Querier, string) error) (err error) {
	if c := settings.Connections[sql.Connection]; c.SourceOnly() {
		return querySource(settings, c, sql.Script, run)
	}
	statements := sqltext.Split(sql.Script)
	var writes []string
	for _, statement := range statements {
		if sqltext.MayWrite(statement.Text) {
			writes = append(writes, "sql on "+sql.Connection+": "+statement.Text)
		}
	}
	var store *repository.Repository
	if len(writes) > 0 || sql.Connection == project.RepositoryConnection {
		if store, err = repository.Open(ctx, settings.Repository); err != nil {
			return err
		}
		defer store.Close()
	}
	var db Querier = store
	if sql.Connection == project.RepositoryConnection {
		if writes = nil; settings.Timezone != time.Local {
			err = os.Setenv("TZ", settings.Timezone.String()) // the views show times on SQLite's clock
		}
	} else {
		databases := task.Connections{Note: note}
		defer func() { err = errors.Join(err, databases.Close()) }()
		session, err := databases.Session(ctx, settings.Connections[sql.Connection])
		if err != nil {
			return err
		}
		defer session.Close()
		db = session
	}
	if len(writes) > 0 {
		err = Audit(store, settings, sql.Reason, writes...)
	}
	for i := 0; err == nil && i < len(statements); i++ {
		if err = run(db, statements[i].Text); err != nil && len(statements) > 1 {
			err = fmt.Errorf("line %d: %w", statements[i].Line, err)
		}
		if err != nil && len(writes) > 0 {
			err = errors.Join(err, Audit(store, settings, "", fmt.Sprintf("that sql stopped at statement %d of %d: %v", i+1, len(statements), err)))
		}
	}
	return err
}
