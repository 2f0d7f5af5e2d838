package sqltext

import (
	"slices"
	"strings"

	"dayend/internal/schema"
)

// IsQuery reports whether sql is one statement that returns rows and writes
// no table.
func IsQuery(sql string) bool {
	statements := Split(sql)
	if len(statements) != 1 {
		return false
	}
	p := parse(statements[0].Text)
	for p.at(0).is("(") {
		p = p[0].inner
	}
	_, writes := Tables(sql)
	return p.isQuery() && len(writes) == 0
}

// Ordered reports whether a query has an ORDER BY of its own, and not only in a window or a subquery.
func Ordered(query string) bool {
	p := parse(query)
	for len(p) == 1 && p[0].is("(") {
		p = p[0].inner
	}
	for i := range p {
		if p[i].is("order") && p.at(i+1).is("by") {
			return true
		}
	}
	return false
}

// MayWrite reports whether a statement is of a kind that can change a database.
// What a function does is not seen.
func MayWrite(statement string) bool {
	p := parse(statement)
	if p.at(0).is("explain") {
		return strings.Contains(strings.ToLower(statement), "analy") && !slices.ContainsFunc(p[1:min(3, len(p))], func(n node) bool { return n.is("select") })
	}
	return !IsQuery(statement) && !p.at(0).is("show", "describe", "desc", "summarize", "set", "use", "begin", "start", "commit", "end")
}

// Output returns the names of a query's columns, in lower case, where its text
// leaves no doubt about them. For SELECT * FROM one table it returns that table
// instead. For any other query it returns neither.
func Output(query string) (names []string, all schema.Table) {
	p := parse(query)
	if !p.at(0).is("select") || slices.ContainsFunc(p, func(n node) bool { return n.is("union") }) {
		return nil, schema.Table{}
	}
	if p.at(1).is("*") && p.at(2).is("from") {
		if t, end := p.table(3); end == len(p) || p[end].is("where", ";") {
			return nil, t
		}
	}
	start := p.skip(1, "distinct", "all")
	for i := start; ; i++ {
		if i < len(p) && !p[i].is(",", "from") {
			continue
		}
		item := p[start:i]
		last := item.at(len(item) - 1)
		_, end := item.table(0)
		many := slices.ContainsFunc(item, func(n node) bool { return n.is("columns", "unnest") }) || item.at(0).is("*")
		if many || !last.isName() || end < len(item) && !item.at(len(item)-2).is("as") {
			return nil, schema.Table{}
		}
		if names = append(names, last.text); !p.at(i).is(",") {
			return names, schema.Table{}
		}
		start = i + 1
	}
}
