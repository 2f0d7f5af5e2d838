// Package report writes queries' results to a workbook or a Word document.
package report

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/whole"
)

// Order is a report for one date.
type Order struct {
	Spec   *project.ReportSpec
	Path   string
	Values map[string]schema.Value // the dates and params, by name
	Bind   func(sql string) string
	Log    io.Writer
}

// Write writes the file whole, or leaves any earlier one as it was, and returns
// the number of rows read. All the queries see one state of the database.
func Write(ctx context.Context, session warehouse.Session, o Order) (rows int64, err error) {
	file, err := whole.Create(o.Path, 0o666)
	if err != nil {
		return 0, err
	}
	defer file.Discard()
	write, out := writeWorkbook, bufio.NewWriterSize(file, 64<<10)
	if o.Spec.Template != nil {
		write = writeDocument
	}
	if err := warehouse.Transact(ctx, session, func() error {
		rows, err = write(ctx, session, o, out)
		return err
	}); err != nil {
		return 0, err
	}
	if err := out.Flush(); err != nil {
		return 0, err
	}
	return rows, file.Commit()
}

// done logs a query's rows, or names it in its error.
func (o Order) done(query project.NamedQuery, rows int64, err error) error {
	if err != nil {
		return fmt.Errorf("query %s: %w", query.Name, err)
	}
	fmt.Fprintf(o.Log, "%s: %d rows\n", query.Name, rows)
	return nil
}

func writeWorkbook(ctx context.Context, session warehouse.Session, o Order, w io.Writer) (total int64, _ error) {
	book := flatfile.NewWorkbookWriter(w)
	for _, query := range o.Spec.Sheets {
		var rows int64
		sql, err := forCells(ctx, session, o.Bind(query.SQL))
		if err == nil {
			err = session.Unload(ctx, sql, func(source warehouse.Source) (err error) {
				rows, err = writeSheet(book, query.Name, source)
				return err
			})
		}
		if err := o.done(query, rows, err); err != nil {
			return 0, err
		}
		total += rows
	}
	return total, book.Close()
}

// forCells returns the query with the endless fractions of PostgreSQL's numeric, such as
// those of an avg, rounded to what a cell holds. Other engines give a double there.
func forCells(ctx context.Context, session warehouse.Session, query string) (string, error) {
	columns, err := session.Describe(ctx, query)
	endless := func(c schema.Column) bool { return warehouse.IsFree(c.Type) && c.Type.Scale > 0 }
	if !slices.ContainsFunc(columns, endless) {
		return query, err
	}
	var aliases, values []string // two columns may have one name
	for i, c := range columns {
		alias := fmt.Sprint("c", i)
		value := alias
		if endless(c) {
			value = fmt.Sprintf("CASE WHEN %[1]s = round(%[1]s, %[2]d) THEN %[1]s "+
				"ELSE round(%[1]s, least(%[2]d, greatest(2, 15 - length(CAST(trunc(abs(%[1]s)) AS text))))) END", alias, c.Type.Scale)
		}
		aliases, values = append(aliases, alias), append(values, value+" AS "+warehouse.Quote(c.Name))
	}
	return fmt.Sprintf("SELECT %s FROM (%s\n) AS q (%s)", strings.Join(values, ", "), query, strings.Join(aliases, ", ")), nil
}

func writeSheet(book *flatfile.WorkbookWriter, name string, source warehouse.Source) (rows int64, _ error) {
	sheet, err := book.AddSheet(name, source.Columns(), true)
	if err != nil {
		return 0, err
	}
	for {
		batch, err := source.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return 0, err
		}
		rows += batch.NumRows()
		err = sheet.Write(batch)
		if batch.Release(); err != nil {
			return 0, err
		}
	}
}
