package sqltext

import "dayend/internal/schema"

// Removed returns the tables and views that a statement drops, replaces or renames.
func Removed(statement string) (tables []schema.Table, replaced bool, newName string) {
	var verb token
	for verb = range tokens(statement) { // most statements need no more than this
		break
	}
	if !parse(verb.text).at(0).is("drop", "create", "alter") {
		return nil, false, ""
	}
	p := parse(statement)
	i := p.skip(1, "or", "replace")
	if !p.at(i).is("table", "view") {
		return nil, false, ""
	}
	t, end := p.table(p.skip(i+1, "if", "exists", "only"))
	switch {
	case p[0].is("drop"):
		_, tables = Tables(statement)
		return tables, false, ""
	case p[0].is("create") && i > 1:
		return []schema.Table{t}, true, ""
	case p[0].is("alter") && p.at(end).is("rename") && p.at(end+1).is("to"):
		return []schema.Table{t}, false, p.at(end + 2).text
	}
	return nil, false, ""
}
