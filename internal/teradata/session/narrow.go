package session

import (
	"strings"

	"dayend/internal/schema"
	"dayend/internal/teradata/syntax"
)

// narrowed returns the database and the table that a query on one view of DBC
// is certain to be about, so that a test for one table does not list thousands.
func narrowed(stmt syntax.Stmt) (only schema.Table) {
	var where syntax.Expr
	tables := 0
	syntax.Inspect(stmt, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Table:
			tables += 1 + len(n.Columns)
		case *syntax.Select:
			if len(n.From) == 1 {
				if _, ok := n.From[0].(*syntax.Table); ok {
					where = n.Where
				}
			}
		}
		return true
	})
	if tables == 1 {
		narrow(where, &only)
	}
	return only
}

func narrow(condition syntax.Expr, only *schema.Table) {
	b, ok := condition.(*syntax.Binary)
	if ok && b.Op == syntax.And {
		narrow(b.X, only)
		narrow(b.Y, only)
	}
	if !ok || b.Op != syntax.Eq {
		return
	}
	column, _ := inside(b.X).(*syntax.Column)
	value, _ := inside(b.Y).(*syntax.Literal)
	if column == nil || value == nil || value.Kind != syntax.String {
		return
	}
	switch name := strings.ToLower(strings.TrimSpace(value.Value)); strings.ToLower(column.Name.Name) {
	case "databasename":
		only.Schema = name
	case "tablename":
		only.Name = name
	}
}

// inside returns an expression without the functions that change only its case or the blanks round it.
func inside(e syntax.Expr) syntax.Expr {
	if call, ok := e.(*syntax.Call); ok && len(call.Args) == 1 && (call.Name == "TRIM" || call.Name == "UPPER" || call.Name == "LOWER") {
		return inside(call.Args[0])
	}
	return e
}
