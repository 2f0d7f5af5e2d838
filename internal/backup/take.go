package backup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/parquet"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Order is a request for a set.
type Order struct {
	Dir        string
	Connection string
	Tables     []string // names and patterns; none is all

	// For a job, whose set takes the place of one that is there.
	Job, Attempt string
	Date         calendar.Date

	Progress func(rows, bytes int64) // gets increments; may be nil
}

// Take makes a set, which appears whole or not at all. The ledger must have been prepared.
//
// The repository is copied after the warehouse. So it knows every attempt that
// the set's ledger has, and a restore finds those that the ledger lacks.
func Take(ctx context.Context, p *project.Project, s warehouse.Session, o Order) (*Set, error) {
	if err := vetPlace(o); err != nil {
		return nil, err
	}
	draft, err := makeDraft(o.Dir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	t := taker{Order: o, project: p, session: s, set: &Set{
		Dir: draft, Format: format, Taken: time.Now(), Job: o.Job, Date: o.Date, Attempt: o.Attempt, Owners: Owners(p),
		Connection: o.Connection, Engine: s.Dialect().Name(), DefaultSchema: s.Dialect().DefaultSchema(), Whole: true,
	}}
	if err := warehouse.Transact(ctx, s, func() error { return t.copyWarehouse(ctx) }); errors.Is(err, warehouse.ErrCommit) {
		return nil, errors.New(err.Error()) // no ledger can say more, as nothing was written
	} else if err != nil {
		return nil, err
	}
	if err := t.copyRepository(ctx); err != nil {
		return nil, fmt.Errorf("repository: %w", err)
	}
	if err := t.seal(); err != nil {
		return nil, err
	}
	t.set.Dir = o.Dir
	return t.set, publish(draft, o.Dir)
}

// Owners returns the table of each table job.
func Owners(p *project.Project) map[string]Place {
	owners := map[string]Place{}
	for _, job := range p.Jobs {
		if job.Table != nil {
			owners[job.Name] = Place{job.Connection, job.Table.Name.String()}
		}
	}
	return owners
}

type taker struct {
	Order
	project *project.Project
	session warehouse.Session
	set     *Set
}

func (t *taker) copyWarehouse(ctx context.Context) (err error) {
	set := t.set
	if set.LedgerFormat, err = ledgerFormat(ctx, t.session); err != nil {
		return err
	}
	all, err := takeInventory(ctx, t.session)
	if err == nil {
		err = all.pair(ctx, t.session)
	}
	if set.Tables = all.tables; err == nil && len(t.Tables) > 0 {
		set.Tables, err = choose(all.tables, t.Tables, set.DefaultSchema, "connection "+t.Connection)
		set.Whole = len(set.Tables) == len(all.tables)
	}
	if err == nil {
		err = t.hold(ctx)
	}
	if err != nil {
		return err
	}
	var names []string
	for i := range set.Tables {
		if table := set.Tables[i]; all.parents[table.table()] {
			return fmt.Errorf("other tables inherit from %s, so their rows would be copied twice; name tables that leave it out", table)
		}
		if err := t.copyTable(ctx, &set.Tables[i], all); err != nil {
			return err
		}
		names = append(names, set.Tables[i].String())
	}
	for _, name := range all.ledger {
		table := Table{Schema: name.Schema, Name: name.Name}
		if err := t.copy(ctx, &table, "dayend/"+fileName(name.Name), nil, ofTables(names, set.Whole)); err != nil {
			return err
		}
		set.Ledger = append(set.Ledger, table)
	}
	script, err := objects(ctx, t.session, set.Tables)
	if err != nil || script == "" {
		return err
	}
	set.Objects = new(fileOf(objectsFile, []byte(script)))
	return t.writeBytes(objectsFile, []byte(script))
}

// hold sees to it that PostgreSQL gives all the snapshot's rows, or fails. A policy would
// hide some, and a table that a script truncated before its turn would seem empty.
func (t *taker) hold(ctx context.Context) error {
	if t.set.Engine != "postgres" || len(t.set.Tables) == 0 {
		return nil
	}
	var names []string
	for _, table := range t.set.Tables {
		names = append(names, warehouse.QuoteTable(table.table()))
	}
	return exec(ctx, t.session, "SET LOCAL row_security = off", "LOCK TABLE "+strings.Join(names, ", ")+" IN ACCESS SHARE MODE")
}

func (t *taker) copyTable(ctx context.Context, table *Table, all inventory) error {
	var declared schema.Columns
	if owners := t.project.Owners(t.Connection, table.table()); len(owners) == 1 {
		declared = owners[0].Table.Columns
	}
	if err := t.copy(ctx, table, "tables/"+fileName(table.Schema)+"."+fileName(table.Name), declared, "TRUE"); err != nil {
		return err
	}
	for _, name := range sideTables(table.table()) {
		if side := (Table{Schema: name.Schema, Name: name.Name}); all.own[name] {
			if err := t.copy(ctx, &side, "dayend/"+name.Name, declared, "TRUE"); err != nil {
				return err
			}
			table.Side = append(table.Side, side)
		}
	}
	return nil
}

func sideTables(of schema.Table) []schema.Table {
	return apply.SideTables(schema.Table{Schema: strings.ToLower(of.Schema), Name: strings.ToLower(of.Name)})
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]`)

func fileName(name string) string {
	return unsafeInName.ReplaceAllStringFunc(name, func(c string) string { return fmt.Sprintf("%%%X", c) })
}

// copy writes those of a table's rows that meet a condition, and describes them in table.
func (t *taker) copy(ctx context.Context, table *Table, path string, declared schema.Columns, condition string) (err error) {
	if table.Columns, err = describe(ctx, t.session, table.table(), declared); err == nil {
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", selection(table.Columns), warehouse.QuoteTable(table.table()), condition)
		err = t.session.Unload(ctx, query, func(rows warehouse.Source) error { return t.writeRows(table, path, rows) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", table, err)
	}
	return nil
}

func (t *taker) copyRepository(ctx context.Context) error {
	store, err := repository.Open(ctx, t.project.Repository)
	if err != nil {
		return err
	}
	defer store.Close()
	t.set.RepositoryFormat, err = store.Copy(ctx, func(name string, rows warehouse.Source) error {
		table := Table{Name: name}
		for _, c := range rows.Columns() {
			table.Columns = append(table.Columns, columnOf(c))
		}
		err := t.writeRows(&table, "repository/"+name, rows)
		t.set.Repository = append(t.set.Repository, table)
		return err
	})
	return err
}

// writeRows encodes each batch while the engine makes the next.
func (t *taker) writeRows(table *Table, path string, rows warehouse.Source) error {
	table.Path = path + ".parquet"
	return t.write(table.Path, func(f *os.File) error {
		sum := sha256.New()
		w, err := parquet.NewWriter(io.MultiWriter(f, sum), rows.Columns())
		if err != nil {
			return err
		}
		batches := make(chan arrow.RecordBatch, 4)
		encoding, failed := errgroup.WithContext(context.Background())
		encoding.Go(func() error {
			for batch := range batches {
				table.Rows += batch.NumRows()
				if t.Progress != nil {
					t.Progress(batch.NumRows(), 0)
				}
				err := w.Write(batch)
				if batch.Release(); err != nil {
					return err
				}
			}
			return w.Close()
		})
		for err == nil && failed.Err() == nil {
			var batch arrow.RecordBatch
			if batch, err = rows.Next(); err == nil {
				select {
				case batches <- batch:
				case <-failed.Done():
				}
			}
		}
		close(batches)
		if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a lost connection
			err = nil
		}
		if err := errors.Join(err, encoding.Wait()); err != nil {
			return err
		}
		table.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
		table.Bytes, err = f.Seek(0, io.SeekCurrent)
		return err
	})
}

func (t *taker) write(path string, fill func(*os.File) error) error {
	if folder := filepath.Dir(path); folder != "." {
		if err := os.Mkdir(filepath.Join(t.set.Dir, folder), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	f, err := os.OpenFile(filepath.Join(t.set.Dir, path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

func (t *taker) writeBytes(path string, data []byte) error {
	return t.write(path, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// seal writes the manifest and the checksums.
func (t *taker) seal() error {
	manifest, err := json.MarshalIndent(t.set, "", "  ")
	if err != nil {
		return err
	}
	manifest = append(manifest, '\n')
	var sums strings.Builder
	for _, f := range append(t.set.files(), fileOf(manifestFile, manifest)) {
		sums.WriteString(f.sumLine())
	}
	return errors.Join(t.writeBytes(manifestFile, manifest), t.writeBytes(sumsFile, []byte(sums.String())))
}
