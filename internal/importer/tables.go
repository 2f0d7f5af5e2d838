package importer

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"dayend/internal/batch"
	"dayend/internal/calendar"
)

// Tables is another scheduler's repository. Names of tables and columns match
// by their letters and digits, in any case.
//
// The first error sticks: reads give no rows from then on, and Finish returns it.
type Tables struct {
	place  string // for messages
	tables map[string]*table
	notes  Notes
	err    error
}

type table struct {
	name    string
	columns func() ([]string, error)
	rows    func(dates []string) ([][]string, error) // the columns named in dates start with YYYY-MM-DD
	used    bool
}

// fold returns the form in which names are compared.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func newTables(place string) *Tables {
	return &Tables{place: place, tables: map[string]*table{}, notes: Notes{}}
}

func (ts *Tables) add(name string, t *table) {
	if other := ts.tables[fold(name)]; other != nil {
		ts.fail(batch.Usagef("%s has both %s and %s; keep one", ts.place, other.name, t.name))
	}
	ts.tables[fold(name)] = t
}

func (ts *Tables) fail(err error) {
	if ts.err == nil && err != nil {
		ts.err = batch.Usagef("%w", err)
	}
}

// Notes returns the notes that reading adds to.
func (ts *Tables) Notes() Notes { return ts.notes }

// Layout is what is wanted of a table. Each list is names with blanks between.
type Layout struct {
	Table    string
	Required bool

	Keys    string // columns that it must have
	Columns string // columns that it may have
	Dates   string // the same, for dates
	Ignored string // columns that are known, and of no use
}

// Find returns the name of the first table that has all the columns, or "".
func (ts *Tables) Find(columns ...string) string {
	for _, name := range slices.Sorted(maps.Keys(ts.tables)) {
		has, _ := ts.tables[name].columns() // one that cannot be read is reported as left over
		if !slices.ContainsFunc(columns, func(c string) bool { return index(has, c) < 0 }) {
			return name
		}
	}
	return ""
}

func index(columns []string, name string) int {
	return slices.IndexFunc(columns, func(c string) bool { return fold(c) == fold(name) })
}

// Read returns a table's rows, less the blank ones, and notes the columns that
// are absent or left over.
func (ts *Tables) Read(layout Layout) []Row {
	t := ts.tables[fold(layout.Table)]
	switch {
	case ts.err != nil:
		return nil
	case t == nil && layout.Required:
		ts.fail(fmt.Errorf("%s has no table %s", ts.place, layout.Table))
		return nil
	case t == nil:
		ts.notes.Add(absent, layout.Table, "")
		return nil
	}
	t.used = true
	columns, err := t.columns()
	if ts.fail(err); len(columns) == 0 && !layout.Required {
		return nil // some tools export an empty table as an empty file
	}
	head := ts.match(t.name, columns, layout)
	var dates []string
	for name := range strings.FieldsSeq(layout.Dates) {
		if i := head.places[name]; i >= 0 {
			dates = append(dates, columns[i])
		}
	}
	records, err := t.rows(dates)
	if ts.fail(err); ts.err != nil {
		return nil
	}
	var rows []Row
	filled := make([]bool, len(columns))
	for n, values := range records {
		blank := true
		for i, value := range values {
			if values[i] = strings.TrimSpace(value); values[i] != "" {
				filled[i], blank = true, false
			}
		}
		if !blank {
			rows = append(rows, Row{head: head, number: n + 1, values: values})
		}
	}
	if rows == nil && layout.Required { // or a later import would remove every job
		ts.fail(fmt.Errorf("%s has no rows", t.name))
	}
	known := strings.Fields(layout.Keys + " " + layout.Columns + " " + layout.Dates + " " + layout.Ignored)
	for i, column := range columns {
		if filled[i] && index(known, column) < 0 {
			ts.notes.Add(leftOver, t.name, "column %s", column)
		}
	}
	return rows
}

func (ts *Tables) match(name string, columns []string, layout Layout) *head {
	h := &head{name, map[string]int{}, ts.notes}
	for key := range strings.FieldsSeq(layout.Keys) {
		if h.places[key] = index(columns, key); h.places[key] < 0 {
			ts.fail(fmt.Errorf("%s has no column %s, only %.200q; the first line must name the columns", name, key, strings.Join(columns, ", ")))
		}
	}
	for column := range strings.FieldsSeq(layout.Columns + " " + layout.Dates) {
		if h.places[column] = index(columns, column); h.places[column] < 0 {
			ts.notes.Add(absent, name, "column %s", column)
		}
	}
	return h
}

// Finish notes the tables that were not read, and returns the first error.
func (ts *Tables) Finish() error {
	for _, t := range ts.tables {
		if !t.used {
			ts.notes.Add(leftOver, t.name, "")
		}
	}
	return ts.err
}

type head struct {
	table  string
	places map[string]int // by the layout's spelling; -1 if absent
	notes  Notes
}

// Row is one row of a table. Its methods take the columns of its Layout. They
// note a value that cannot be read, and treat it as blank.
type Row struct {
	head   *head
	number int
	values []string

	// Spoils, if it is not nil, is set when a value cannot be read.
	Spoils *bool
}

// Place says where the row is.
func (r Row) Place() string { return fmt.Sprintf("%s row %d", r.head.table, r.number) }

// Text returns a value without its padding, or "" if the column is absent.
func (r Row) Text(column string) string {
	i, ok := r.head.places[column]
	if !ok {
		panic("importer: " + column + " is not in the layout of " + r.head.table)
	} else if i < 0 {
		return ""
	}
	return r.values[i]
}

// Refuse notes that a value is not what is wanted.
func (r Row) Refuse(column, wanted string) {
	r.head.notes.Add(Unreadable, r.Place(), "%s is %q, and should be %s", column, r.Text(column), wanted)
	if r.Spoils != nil {
		*r.Spoils = true
	}
}

// Flag reads 1 or 0, or Y or N.
func (r Row) Flag(column string, blank bool) bool {
	switch strings.ToLower(r.Text(column)) {
	case "1", "1.0", "y", "yes", "t", "true":
		return true
	case "0", "0.0", "n", "no", "f", "false":
		return false
	case "":
	default:
		r.Refuse(column, "1 or 0, or Y or N")
	}
	return blank
}

// Number reads a whole number from least to most.
func (r Row) Number(column string, least, most, blank int) int {
	n, err := strconv.ParseFloat(r.Text(column), 64) // exports write a decimal column's 5 as 5.0 or 5.
	if err == nil && n == math.Trunc(n) && n >= float64(least) && n <= float64(most) {
		return int(n)
	}
	if r.Text(column) != "" {
		r.Refuse(column, fmt.Sprintf("a number from %d to %d", least, most))
	}
	return blank
}

// Date reads one of the layout's Dates. A blank is 0.
func (r Row) Date(column string) calendar.Date {
	day, _, _ := strings.Cut(r.Text(column), " ")
	date, err := calendar.Parse(day)
	if err != nil && day != "" {
		r.Refuse(column, "a date")
	}
	return date
}
