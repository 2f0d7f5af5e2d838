package repository

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/warehouse"
)

// Copied is a repository as Copy gave it, being read back into a scratch file.
type Copied struct {
	Repository
	path string
}

// ReadCopy makes a scratch file at path from the rows that tables gives to its
// argument, and brings it from their format to today's.
func ReadCopy(ctx context.Context, path string, format int64, tables func(load func(string, warehouse.Source) (int64, error)) error) (_ *Copied, err error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_journal_mode=OFF&_synchronous=OFF"}
	db, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, err
	}
	c := &Copied{Repository{db}, path}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("the set's repository: %w", err), c.Close())
		}
	}()
	provider, err := migrator(db)
	if err != nil {
		return nil, err
	}
	if known := int64(len(provider.ListSources())); format > known {
		return nil, errNewer(format, known)
	}
	if _, err := provider.UpTo(ctx, format); err != nil {
		return nil, err
	}
	if err := tables(func(name string, rows warehouse.Source) (n int64, err error) {
		err = c.transact(func(t *transaction) { n = t.insertAll(ctx, name, rows) })
		return n, err
	}); err != nil {
		return nil, err
	}
	return c, migrate(ctx, db)
}

func (t *transaction) insertAll(ctx context.Context, table string, rows warehouse.Source) (n int64) {
	names := rows.Columns().Names()
	insert, err := t.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)",
		warehouse.Quote(table), warehouse.QuoteAll("", names), strings.Repeat(", ?", len(names)-1)))
	if t.err = err; err != nil {
		return 0
	}
	defer insert.Close()
	values := make([]any, len(names))
	for t.err == nil {
		batch, err := rows.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.err = err
			}
			break
		}
		for row := 0; row < int(batch.NumRows()) && t.err == nil; row, n = row+1, n+1 {
			for i, column := range batch.Columns() {
				values[i] = column.GetOneForMarshal(row)
				if text, ok := column.(*array.Binary); ok && column.IsValid(row) {
					values[i] = text.ValueString(row)
				}
			}
			_, t.err = insert.Exec(values...)
		}
		t.err = errors.Join(t.err, ctx.Err())
	}
	return n
}

// Close removes the scratch file.
func (c *Copied) Close() error { return errors.Join(c.Repository.Close(), os.Remove(c.path)) }

// Succeed records as done an attempt that was running: the one that made the copy.
func (c *Copied) Succeed(id string) error {
	return c.transact(func(t *transaction) {
		t.exec(`UPDATE run SET state = iif(tainted, 'stale', 'done'), fingerprint = a.fingerprint, redo = '', named = 0, tainted = 0, cued = 0, failures = 0, retry_at = 0
			FROM attempt a WHERE a.outcome = 'running' AND a.id = ? AND a.job = run.job AND a.date = run.date`, id)
		t.exec("UPDATE attempt SET outcome = 'done', ended = started WHERE outcome = 'running' AND id = ?", id)
	})
}

// Merge adds what a copy knows of some jobs and this repository does not, and
// its audit trail. It takes nothing away, so it can be repeated. Messages that
// were waiting to go are left behind, as they may have gone since.
func (r *Repository) Merge(ctx context.Context, c *Copied, jobs []string) error {
	conn, err := r.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "ATTACH ? AS copy", c.path); err != nil {
		return err
	}
	defer conn.ExecContext(context.WithoutCancel(ctx), "DETACH copy") //nolint:errcheck // only a second merge would mind
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed
	const wanted = " IN (SELECT value FROM json_each(?1))"
	t := transaction{Tx: tx}
	for _, statement := range []string{
		"INSERT OR IGNORE INTO main.hold SELECT * FROM copy.hold WHERE job NOT IN (SELECT name FROM main.job) AND job" + wanted,
		"INSERT INTO main.job SELECT * FROM copy.job WHERE name" + wanted + ` ON CONFLICT DO UPDATE SET session = max(session, excluded.session),
			first_date = iif(first_date = '' OR excluded.first_date BETWEEN '0' AND first_date, excluded.first_date, first_date)`,
		"INSERT OR REPLACE INTO main.run SELECT * FROM copy.run c WHERE job" + wanted + ` AND NOT EXISTS (SELECT 1 FROM main.run r
			WHERE r.job = c.job AND r.date = c.date AND (r.fingerprint <> '' OR r.state = 'skipped' OR c.fingerprint = ''))`,
		"INSERT OR IGNORE INTO main.attempt SELECT * FROM copy.attempt a WHERE job" + wanted + `
			AND (outcome <> 'running' OR EXISTS (SELECT 1 FROM main.run r WHERE r.job = a.job AND r.date = a.date AND state = 'running'))`,
		"INSERT INTO main.receipt SELECT * FROM copy.receipt WHERE job" + wanted + " EXCEPT SELECT * FROM main.receipt",
		"INSERT OR IGNORE INTO main.event (key, at, kind, job, date, text) SELECT key, at, kind, job, date, text FROM copy.event WHERE job" + wanted + " ORDER BY id",
	} {
		t.exec(statement, inJSON{jobs})
	}
	if t.exec("INSERT INTO main.action SELECT * FROM copy.action EXCEPT SELECT * FROM main.action ORDER BY 1"); t.err != nil {
		return t.err
	}
	return tx.Commit()
}

// Completed is a run with the last of its attempts that was done, if that is still on record.
type Completed struct {
	Run
	Attempt, Checksum string
	Ended             int64 // in microseconds since 1970
}

// Completions returns all of a job's runs, by date.
func (r *Repository) Completions(ctx context.Context, job string) ([]Completed, error) {
	return query(ctx, r, func(c *Completed, row *sql.Rows) error {
		return row.Scan(append(c.fields(), &c.Attempt, &c.Checksum, &c.Ended)...)
	}, `SELECT run.*, coalesce(max(a.id), ''), coalesce(a.checksum, ''), coalesce(a.ended, 0)
		FROM run LEFT JOIN attempt a ON a.date = run.date AND a.job = run.job AND a.outcome = 'done'
		WHERE run.job = ? GROUP BY run.date ORDER BY run.date`, job)
}
