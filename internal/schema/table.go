package schema

import (
	"fmt"
	"regexp"
	"strings"
)

// Table names a table. With no Schema it is a temporary table of the session
// or one in the engine's default schema.
type Table struct {
	Schema, Name string
}

// MaxName is the most bytes in a name. PostgreSQL would cut a longer one short.
const MaxName = 63

var tableSyntax = regexp.MustCompile(`^(?:([\pL\pN_$#]+)\.)?([\pL\pN_$#-]+)$`)

// ParseTable reads name or schema.name, and folds it to lower case.
func ParseTable(text string) (Table, error) {
	m := tableSyntax.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return Table{}, fmt.Errorf("%q is not a table's name; write schema.table with letters, digits and _", text)
	}
	if len(m[1]) > MaxName || len(m[2]) > MaxName {
		return Table{}, fmt.Errorf("%q: a name has at most %d bytes", text, MaxName)
	}
	return Table{m[1], m[2]}, nil
}

func (t Table) String() string {
	if t.Schema == "" {
		return t.Name
	}
	return t.Schema + "." + t.Name
}
