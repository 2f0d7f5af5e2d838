package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/parquet"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// Target returns the name that one of the set's tables has on an engine: one in
// the default schema stays in the default schema.
func (s *Set) Target(t schema.Table, d warehouse.Dialect) schema.Table {
	if t.Schema == s.DefaultSchema {
		t.Schema = d.DefaultSchema()
	}
	if d.Name() != s.Engine { // only PostgreSQL minds the case, and dayend's own names are in lower
		t.Schema, t.Name = strings.ToLower(t.Schema), strings.ToLower(t.Name)
	}
	return t
}

// Change is what a restore does to one table.
type Change struct {
	Table    schema.Table
	Rows     int64
	Replaces bool     // the table is there
	Drops    []string // columns that it has gained since
}

// Changes returns what Restore would do.
func (s *Set) Changes(ctx context.Context, session warehouse.Session) ([]Change, error) {
	changes := make([]Change, len(s.Tables))
	for i, t := range s.Tables {
		name := s.Target(t.table(), session.Dialect())
		have, err := session.Columns(ctx, name)
		if err != nil {
			return nil, err
		}
		changes[i] = Change{Table: name, Rows: t.Rows, Replaces: len(have) > 0}
		for _, c := range t.Columns {
			have = have.Without(c.Name)
		}
		changes[i].Drops = have.Names()
	}
	return changes, nil
}

// Restore replaces the tables, and all that the schema dayend has of them, in one
// transaction. A table that is there is emptied and altered, and never dropped,
// so that what hangs on it stays. The ledger and the schemas must have been prepared.
func (s *Set) Restore(ctx context.Context, session warehouse.Session) error {
	r := restorer{Set: s, session: session}
	return warehouse.Transact(ctx, session, func() error {
		known, err := ledgerFormat(ctx, session)
		if err != nil {
			return err
		} else if s.LedgerFormat > known {
			return fmt.Errorf("the set's ledger has format %d, and this dayend knows only up to %d; use a newer dayend", s.LedgerFormat, known)
		}
		all, err := takeInventory(ctx, session)
		if err != nil {
			return err
		}
		if r.computed, err = generated(ctx, session); err != nil {
			return err
		}
		back, err := r.empty(ctx, all)
		if err != nil {
			return err
		}
		for _, t := range s.Tables {
			if err := r.table(ctx, t); err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
		}
		if err := exec(ctx, r.session, back...); err != nil {
			return err
		}
		return r.ledger(ctx, all)
	})
}

type restorer struct {
	*Set
	session  warehouse.Session
	computed map[string][]string // columns, by table
}

func exec(ctx context.Context, s warehouse.Session, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (r restorer) target(t Table) schema.Table { return r.Target(t.table(), r.session.Dialect()) }

// empty empties the tables that are there, and drops their undo records, which would undo
// the wrong versions. It returns the statements to run when the tables are full again.
func (r restorer) empty(ctx context.Context, all inventory) (back []string, _ error) {
	changes, err := r.Changes(ctx, r.session)
	if err != nil {
		return nil, err
	}
	var there []schema.Table
	var statements []string
	for _, c := range changes {
		if all.parents[c.Table] {
			return nil, fmt.Errorf("other tables inherit from %s, and would be emptied with it", c.Table)
		} else if c.Replaces {
			there, statements = append(there, c.Table), append(statements, "TRUNCATE "+warehouse.QuoteTable(c.Table))
		}
		for _, side := range sideTables(c.Table) {
			if all.own[side] {
				statements = append(statements, "DROP TABLE "+warehouse.QuoteTable(side))
			}
		}
	}
	aside, back, err := hindrances(ctx, r.session, there)
	if err != nil {
		return nil, err
	}
	return back, exec(ctx, r.session, append(aside, statements...)...)
}

func (r restorer) table(ctx context.Context, t Table) error {
	if err := r.fill(ctx, t, r.target(t)); err != nil {
		return err
	}
	for _, side := range t.Side { // their names follow the table's
		at := slices.Index(sideTables(t.table()), side.table())
		if at < 0 {
			return fmt.Errorf("%s is not one of its tables", side)
		}
		if err := r.fill(ctx, side, sideTables(r.target(t))[at]); err != nil {
			return err
		}
	}
	return nil
}

// fill makes or alters an empty table to have the columns of t, and loads t's rows.
func (r restorer) fill(ctx context.Context, t Table, into schema.Table) error {
	dialect := r.session.Dialect()
	have, err := r.session.Columns(ctx, into)
	if err != nil {
		return err
	}
	sameEngine := dialect.Name() == r.Engine
	wanted := make(schema.Columns, len(t.Columns))
	for i, c := range t.Columns {
		if wanted[i], err = c.typed(sameEngine); err != nil {
			return err
		}
		switch at := have.Index(c.Name); {
		case at >= 0 && !sameEngine && have[at].Type.IsText() && wanted[i].Type == schema.Text: // the other engine kept no length
			wanted[i] = have[at]
		case at >= 0:
			wanted[i].Name = have[at].Name
		case !sameEngine:
			wanted[i].Name = strings.ToLower(c.Name)
		}
		if lacks, err := lacksType(ctx, r.session, wanted[i].Type); err != nil {
			return err
		} else if lacks {
			wanted[i].Type.Native = ""
		}
	}
	if err := exec(ctx, r.session, reshape(dialect, into, have, wanted)...); err != nil {
		return err
	}
	if err := r.load(ctx, t, into, wanted.Names(), r.computed[nameOf(into)]); err != nil || dialect.Analyze(into) == "" {
		return err
	}
	return exec(ctx, r.session, dialect.Analyze(into))
}

func reshape(d warehouse.Dialect, table schema.Table, have, wanted schema.Columns) (statements []string) {
	var definitions []string
	alter := "ALTER TABLE " + warehouse.QuoteTable(table)
	for _, c := range wanted {
		name, typ := warehouse.Quote(c.Name), d.Type(c.Type)
		definitions = append(definitions, name+" "+typ)
		if at := have.Index(c.Name); at < 0 {
			statements = append(statements, fmt.Sprintf("%s ADD COLUMN %s %s", alter, name, typ))
		} else if d.Type(have[at].Type) != typ {
			statements = append(statements, fmt.Sprintf("%s ALTER COLUMN %s TYPE %s USING CAST(NULL AS %[3]s)", alter, name, typ))
		}
	}
	if len(have) == 0 {
		return []string{fmt.Sprintf("CREATE TABLE %s (%s)", warehouse.QuoteTable(table), strings.Join(definitions, ", "))}
	}
	for _, c := range have.Without(wanted.Names()...) {
		statements = append(statements, alter+" DROP COLUMN "+warehouse.Quote(c.Name))
	}
	return statements
}

// load loads t's rows into the named columns, but for those that are computed.
func (r restorer) load(ctx context.Context, t Table, into schema.Table, names, computed []string) error {
	return r.read(t, func(rows *parquet.Reader) (int64, error) {
		source := picked{Source: rows}
		if len(rows.Columns()) != len(names) {
			return 0, fmt.Errorf("it has %d columns, and the manifest says %d", len(rows.Columns()), len(names))
		}
		for i, c := range rows.Columns() {
			if c.Name = names[i]; !slices.Contains(computed, c.Name) {
				source.places, source.columns = append(source.places, i), append(source.columns, c)
			}
		}
		return r.session.Load(ctx, into, source)
	})
}

// picked is some columns of a source, under other names.
type picked struct {
	warehouse.Source
	places  []int
	columns schema.Columns
}

func (p picked) Columns() schema.Columns { return p.columns }

func (p picked) Next() (arrow.RecordBatch, error) {
	batch, err := p.Source.Next()
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	arrays := make([]arrow.Array, len(p.places))
	for i, at := range p.places {
		arrays[i] = batch.Column(at)
	}
	return array.NewRecordBatch(p.columns.Arrow(), arrays, batch.NumRows()), nil
}

// ledger replaces the tables' rows in the ledger and the tables beside it.
func (r restorer) ledger(ctx context.Context, all inventory) error {
	var from, to []string
	for _, t := range r.Tables {
		from, to = append(from, t.String()), append(to, nameOf(r.target(t)))
	}
	for _, table := range all.ledger {
		if err := exec(ctx, r.session, "DELETE FROM "+warehouse.QuoteTable(table)+" WHERE "+ofTables(to, r.Whole)); err != nil {
			return err
		}
	}
	scratch := schema.Table{Name: "dayend_restored"}
	old, now := r.DefaultSchema, r.session.Dialect().DefaultSchema()
	for _, t := range r.Ledger {
		var names, values []string
		for _, c := range t.Columns {
			value := warehouse.Quote(c.Name)
			switch c.Name { // see Target
			case "table_name":
				value = fmt.Sprintf("regexp_replace(table_name, %s, %s)", text("^"+old+"[.]"), text(now+"."))
			case "method":
				value = fmt.Sprintf("replace(method, %s, %s)", text(`"Schema":"`+old+`"`), text(`"Schema":"`+now+`"`))
			}
			names, values = append(names, c.Name), append(values, value)
		}
		table, columns := warehouse.QuoteTable(t.table()), warehouse.QuoteAll("", names)
		err := exec(ctx, r.session, fmt.Sprintf("CREATE TEMPORARY TABLE %s AS SELECT %s FROM %s LIMIT 0", scratch, columns, table))
		if err == nil {
			err = r.load(ctx, t, scratch, names, nil)
		}
		if err == nil {
			err = exec(ctx, r.session, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s", table, columns, strings.Join(values, ", "), scratch, ofTables(from, r.Whole)),
				"DROP TABLE "+scratch.Name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
	}
	return nil
}
