package schema

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Column is a column of a table, a query or a file.
type Column struct {
	Name   string
	Type   Type
	Title  string // the name that people use; a header may have it in place of Name
	Format string // how a file spells a date or time, such as DD/MM/YYYY
	Width  int    // bytes in a fixed-width record
	Field  *Field // in a mainframe record
}

// Columns is a list of columns. Their names match without regard to case.
type Columns []Column

// Index returns the position of the named column, or -1.
func (cs Columns) Index(name string) int {
	return slices.IndexFunc(cs, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Has reports whether the named column is there.
func (cs Columns) Has(name string) bool { return cs.Index(name) >= 0 }

// Names returns the columns' names.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

// Without returns the columns that are not among names.
func (cs Columns) Without(names ...string) Columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c Column) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(c.Name, name) })
	})
}

// Arrow returns the schema of a record batch with these columns.
func (cs Columns) Arrow() *arrow.Schema {
	fields := make([]arrow.Field, len(cs))
	for i, c := range cs {
		fields[i] = arrow.Field{Name: c.Name, Type: c.Type.Arrow(), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}
