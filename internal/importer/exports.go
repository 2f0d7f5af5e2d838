package importer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

// Exports is a folder with a CSV file for each table, named TABLE.csv or SCHEMA.TABLE.csv.
type Exports struct {
	Dir                 string
	Encoding, Delimiter string
	DateFormat          string // "" takes any spelling that is not ambiguous
}

// Tables lists the folder. A file is read when its table is.
func (e Exports) Tables() *Tables {
	ts := newTables(e.Dir)
	entries, err := os.ReadDir(e.Dir)
	ts.fail(err)
	for _, entry := range entries {
		name, isCSV := strings.CutSuffix(strings.ToLower(entry.Name()), ".csv")
		if !isCSV || strings.HasPrefix(name, ".") {
			continue
		}
		ts.add(name[strings.LastIndex(name, ".")+1:], &table{
			name:    entry.Name(),
			columns: func() ([]string, error) { return e.columns(entry.Name()) },
			rows:    func(dates []string) ([][]string, error) { return e.rows(entry.Name(), dates) },
		})
	}
	return ts
}

func (e Exports) open(file string, columns schema.Columns) (*flatfile.Reader, error) {
	layout := flatfile.DefaultLayout(flatfile.Delimited)
	layout.Encoding, layout.Delimiter, layout.Trim = e.Encoding, e.Delimiter, true
	layout.NullText = []string{"?", "NULL", "null", `\N`} // BTEQ writes ?
	return flatfile.Open(flatfile.Input{Paths: []string{filepath.Join(e.Dir, file)}, Layout: layout, Columns: columns})
}

// advise names the flags that stand for the load keys in a reader's error.
func advise(err error) error {
	return fmt.Errorf("%w (an import takes --encoding, --delimiter and --date-format)", err)
}

func (e Exports) columns(file string) ([]string, error) {
	if info, err := os.Stat(filepath.Join(e.Dir, file)); err != nil || info.Size() == 0 {
		return nil, err
	}
	r, err := e.open(file, nil)
	if err != nil {
		return nil, advise(err)
	}
	defer r.Close()
	return r.Columns().Names(), nil
}

func (e Exports) rows(file string, dates []string) (rows [][]string, _ error) {
	names, err := e.columns(file)
	if err != nil {
		return nil, err
	}
	columns := make(schema.Columns, len(names))
	for i, name := range names {
		if columns[i] = (schema.Column{Name: name, Type: schema.Text}); index(dates, name) >= 0 {
			columns[i].Type, columns[i].Format = schema.Type{Kind: schema.Timestamp}, e.DateFormat
		}
	}
	r, err := e.open(file, columns)
	if err != nil {
		return nil, advise(err)
	}
	defer r.Close()
	for {
		records, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, advise(err)
		}
		for n := range int(records.NumRows()) {
			row := make([]string, len(columns))
			for i, column := range records.Columns() {
				row[i] = cell(column, n)
			}
			rows = append(rows, row)
		}
		records.Release()
	}
}

func cell(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return ""
	}
	if times, ok := column.(*array.Timestamp); ok {
		return times.Value(row).ToTime(arrow.Microsecond).Format(time.DateOnly)
	}
	return strings.Clone(column.ValueStr(row)) // the batch's memory is used again
}
