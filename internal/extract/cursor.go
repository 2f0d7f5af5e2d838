package extract

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
)

// A batch is full at either of these.
const (
	batchRows  = 8192
	batchBytes = 1 << 20
)

// Open connects, and finds the columns of the request's rows.
func (f Foreign) Open(ctx context.Context, r Request) (Reading, error) {
	v, err := f.visit(ctx)
	if err != nil {
		return nil, err
	}
	c := &cursor{visit: v, text: v.bind(r), nullText: r.NullText}
	if err := c.prepare(r); err != nil {
		v.Close()
		return nil, err
	}
	c.columns = columnsOf(c.fields)
	for i, f := range c.fields {
		if at := r.Declared.Index(f.name); at >= 0 && f.Type != Zoned {
			c.columns[i].Type = r.Declared[at].Type
		}
	}
	return c, nil
}

// A cursor reads a foreign query's rows as text, and parses that into batches.
type cursor struct {
	*visit
	text     string
	fields   []field
	columns  schema.Columns
	nullText []string

	rows  *sql.Rows
	cells []any // fill row
	row   warehouse.Row
	count int64
	ended bool
	err   error
}

func (c *cursor) Columns() schema.Columns { return c.columns }

func (c *cursor) Origin() string { return c.text }

func (c *cursor) prepare(r Request) (err error) {
	if c.direct && r.Watermark == "" {
		return c.start()
	}
	if c.fields, err = c.describe(c.text); err != nil {
		return err
	}
	conditions, err := c.since(columnsOf(c.fields), r)
	c.text = selectFrom(c.values(c.fields), c.text, conditions...)
	return err
}

// start runs the query, unless it is running.
func (c *cursor) start() (err error) {
	if c.rows != nil {
		return nil
	}
	if c.rows, err = c.query(c.text); err == nil && c.fields == nil { //nolint:rowserrcheck // next does
		c.fields, err = c.visit.fields(c.rows)
	}
	c.row = make(warehouse.Row, len(c.fields))
	for i := range c.fields {
		c.cells = append(c.cells, &cell{&c.fields[i], &c.row[i]})
	}
	return err
}

// next reads a row. After the last, it sets err unless all were read.
func (c *cursor) next() bool {
	if c.ended {
		return false
	}
	if c.rows.Next() {
		c.count++
		c.err = c.explain(c.rows.Scan(c.cells...))
	} else if c.ended, c.err = true, c.explain(c.rows.Err()); c.err == nil {
		// A driver may take a lost connection for the end of the rows. Only a live one can roll back.
		c.err = c.explain(c.tx.Rollback())
	}
	c.ended = c.ended || c.err != nil
	return !c.ended
}

func (c *cursor) Stream(_ context.Context, use func(warehouse.Source) error) error {
	if err := c.start(); err != nil {
		return err
	}
	gatherer := flatfile.NewGatherer(c.columns)
	return warehouse.Stream(c.columns, func() (arrow.RecordBatch, error) { return c.gather(gatherer) }, use)
}

func (c *cursor) gather(g *flatfile.Gatherer) (arrow.RecordBatch, error) {
	for size := 0; size < batchBytes && g.Len() < batchRows && c.next(); {
		for i := range c.row {
			value := &c.row[i]
			if size += len(value.String); !c.columns[i].Type.IsText() && slices.Contains(c.nullText, value.String) {
				value.Valid = false
			}
		}
		if err := cmp.Or(c.vetBlanks(), g.Add(c.row)); err != nil {
			return nil, c.unfit(err)
		}
	}
	switch {
	case c.err != nil:
		return nil, fmt.Errorf("reading the source, after %d rows: %w", c.count, c.err)
	case g.Len() == 0:
		return nil, io.EOF
	}
	return g.Batch(), nil
}

// vetBlanks refuses the stand-ins for no value, where they are not text. In a file, "" would be NULL.
func (c *cursor) vetBlanks() error {
	for i, value := range c.row {
		if value.Valid && (value.String == "" || value.String == zeroDate) && !c.columns[i].Type.IsText() {
			return fmt.Errorf("column %s: %q is not of type %s", c.columns[i].Name, value.String, c.columns[i].Type)
		}
	}
	return nil
}

// unfit adds, to what is wrong with a value, what can be done.
func (c *cursor) unfit(err error) error {
	advice := "Declare the column under columns, with a type that holds the value, such as text; " +
		"or list the value in null_text; or convert it in a query"
	if slices.Contains(c.row, sql.NullString{String: zeroDate, Valid: true}) {
		advice = "If " + zeroDate + " means NULL, say null_text: " + zeroDate + " under extract"
	}
	return fmt.Errorf("row %d of the source: %w. %s", c.count, err, advice)
}
