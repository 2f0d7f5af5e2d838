package catalog

import (
	"database/sql"
	"fmt"
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// Listing is a result that is made from definitions, and not by the engine.
type Listing struct {
	Columns []Column
	Rows    []warehouse.Row
}

type field struct {
	name string
	scalar.Type
}

var (
	integer   = scalar.Type{Kind: scalar.Integer}
	smallint  = scalar.Type{Kind: scalar.SmallInt}
	flag      = scalar.Type{Kind: scalar.Char, Length: 1}
	code      = scalar.Type{Kind: scalar.Char, Length: 2}
	shortName = scalar.Type{Kind: scalar.Char, Length: 30, Unicode: true}
	longName  = varchar(128)
	remark    = varchar(255)
)

func varchar(length int) scalar.Type {
	return scalar.Type{Kind: scalar.Varchar, Length: length, Unicode: true}
}

func newListing(fields ...field) *Listing {
	l := new(Listing)
	for _, f := range fields {
		l.Columns = append(l.Columns, Column{Name: f.name, Stored: strings.ToLower(f.name), Type: f.Type})
	}
	return l
}

// add adds a row, in which nil is NULL. Text is cut to its column's length.
func (l *Listing) add(values ...any) {
	row := make(warehouse.Row, len(values))
	for i, v := range values {
		if v == nil {
			continue
		}
		if row[i] = (sql.NullString{String: fmt.Sprint(v), Valid: true}); l.Columns[i].Length > 0 {
			row[i].String = fmt.Sprintf("%.*s", l.Columns[i].Length, row[i].String)
		}
	}
	l.Rows = append(l.Rows, row)
}

// relation returns a query for the rows, in parentheses.
func (l *Listing) relation(d warehouse.Dialect) string {
	items, names := make([]string, len(l.Columns)), make([]string, len(l.Columns))
	for i, c := range l.Columns {
		t, name := c.Schema(), warehouse.Quote(c.Stored)
		if t.IsText() {
			t = schema.Text
		}
		names[i], items[i] = name, "CAST("+name+" AS "+d.Type(t)+") AS "+name
	}
	rows, filter := l.Rows, ""
	if len(rows) == 0 {
		rows, filter = []warehouse.Row{make(warehouse.Row, len(l.Columns))}, " WHERE FALSE"
	}
	tuples, values := make([]string, len(rows)), make([]string, len(l.Columns))
	for i, row := range rows {
		for j, v := range row {
			if values[j] = "NULL"; v.Valid {
				values[j] = text(v.String)
			}
		}
		tuples[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return fmt.Sprintf("(SELECT %s FROM (VALUES %s) AS listing(%s)%s)", strings.Join(items, ", "), strings.Join(tuples, ", "), strings.Join(names, ", "), filter)
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
