package syntax

import "strings"

func (p *parser) create() Stmt {
	start, verb := p.tok.Start, p.word
	p.next()
	replace := verb == "REPLACE"
	switch {
	case verb == "CT":
		return p.createTable(start, &CreateTable{})
	case verb == "CV", p.got("VIEW"):
		return p.createView(start, &CreateView{Replace: replace})
	case p.gotAll("RECURSIVE VIEW"):
		return p.createView(start, &CreateView{Replace: replace, Recursive: true})
	case verb == "CM", p.got("MACRO"):
		return p.createMacro(start, replace)
	case p.word == "PROCEDURE", p.word == "FUNCTION":
		return p.createRoutine(start, replace)
	case p.got("TRIGGER"):
		return p.createTrigger(start, replace)
	case replace:
		p.expected("VIEW, MACRO, PROCEDURE, FUNCTION or TRIGGER")
	case verb == "CD":
		return p.define(start, false, "DATABASE")
	case p.word == "DATABASE", p.word == "USER", p.word == "ROLE", p.word == "PROFILE":
		return p.define(start, false, p.take())
	case p.atIndex():
		s := &CreateIndex{Indexes: list(p, p.index)}
		p.want("ON")
		p.got("TEMPORARY")
		s.Table = p.name()
		s.Span = p.from(start)
		return s
	case p.gotAll("JOIN INDEX"):
		return p.createJoinIndex(start)
	case p.gotAll("HASH INDEX"):
		return p.createHashIndex(start)
	case p.gotAll("ERROR TABLE"):
		s := &CreateErrorTable{}
		if p.word != "FOR" {
			s.Name = p.name()
		}
		p.want("FOR")
		s.Table = p.name()
		p.gotAll("NO RLS")
		s.Span = p.from(start)
		return s
	case p.got("TYPE"):
		return p.createType(start)
	}
	s := &CreateTable{}
	p.tableKind(s)
	return p.createTable(start, s)
}

func (p *parser) createView(start Pos, s *CreateView) Stmt {
	s.Name, s.Columns = p.name(), p.optionalIdents()
	p.want("AS")
	enclosed := p.at("( LOCKING") || p.at("( LOCK")
	if enclosed {
		p.next()
	}
	if s.Locks = p.locks(); p.atTimeQualifier() {
		s.Times = p.timeQualifiers()
	}
	s.Query = p.query()
	s.CheckOption = p.gotAll("WITH CHECK OPTION")
	if enclosed {
		p.want(")")
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) createJoinIndex(start Pos) Stmt {
	s := &CreateJoinIndex{Name: p.name(), Options: p.tableOptions()}
	p.want("AS")
	s.Query = p.query()
	var clauses CreateTable
	for p.tableClause(&clauses) {
	}
	s.Span, s.Indexes, s.PartitionBy = p.from(start), clauses.Indexes, clauses.PartitionBy
	return s
}

func (p *parser) createHashIndex(start Pos) Stmt {
	s := &CreateJoinIndex{Name: p.name(), Options: p.tableOptions()}
	body := &Select{Span: p.tok.Span}
	body.Items = parenthesised(p, p.item)
	p.want("ON")
	table := p.name()
	body.Stop, body.From = p.last, []Source{&Table{Span: table.Span, Name: table}}
	if by := p.tok.Start; p.got("BY") {
		columns := p.idents()
		s.Indexes = []*Index{{Span: p.from(by), Primary: true, Columns: columns}}
	}
	s.Query = &Query{Body: body}
	if p.gotAll("ORDER BY") {
		if p.gotOne("VALUES", "HASH"); p.word == "(" {
			s.Query.OrderBy = parenthesised(p, p.order)
		}
	}
	s.Span, s.Query.Span = p.from(start), p.from(body.Start)
	return s
}

func (p *parser) alter() Stmt {
	start := p.tok.Start
	p.next()
	switch kind := p.wantOne("TABLE", "FOREIGN TABLE", "TYPE", "PROCEDURE", "TRIGGER"); kind {
	case "TYPE":
		return p.alterType(start)
	case "PROCEDURE", "TRIGGER":
		s := &Alter{Kind: kind, Name: p.name(), Action: p.wantOne("COMPILE", "ENABLED", "DISABLED", "TIMESTAMP")}
		s.Span = p.from(start)
		return s
	}
	return p.alterTable(start)
}

var objectKinds = []string{
	"TABLE", "VIEW", "MACRO", "PROCEDURE", "FUNCTION", "SPECIFIC FUNCTION", "TRIGGER", "INDEX", "JOIN INDEX", "HASH INDEX",
	"ERROR TABLE", "FOREIGN TABLE", "DATABASE", "USER", "ROLE", "PROFILE", "TYPE", "METHOD", "SPECIFIC METHOD", "CAST", "TRANSFORM",
	"CONSTRAINT", "AVRO SCHEMA", "CSV SCHEMA",
}

func (p *parser) objectKind() string {
	if p.peek() == "." {
		return ""
	}
	return p.gotOne(objectKinds...)
}

func (p *parser) wantObjectKind() string {
	kind := p.objectKind()
	if kind == "" {
		p.expected("a kind of object, such as TABLE")
	}
	return kind
}

// signature parses the types that single out one function among those of a name, if they come next.
func (p *parser) signature() []*Type {
	if p.word != "(" {
		return nil
	}
	return perhapsEmpty(p, p.dataType)
}

func (p *parser) drop() Stmt {
	start := p.tok.Start
	if p.next(); p.atStatistics() {
		s := p.statistics(start)
		s.Drop = true
		return s
	}
	s := &Drop{Temporary: p.got("TEMPORARY"), Kind: p.wantObjectKind(), IfExists: p.gotAll("IF EXISTS")}
	switch s.Kind {
	case "INDEX":
		if s.Columns = p.optionalIdents(); s.Columns == nil {
			s.Name = p.name()
		}
		p.want("ON")
		s.Temporary = p.got("TEMPORARY")
		s.On = p.name()
	case "CAST":
		p.want("(")
		from := p.dataType()
		p.want("AS")
		s.Signature = []*Type{from, p.dataType()}
		p.want(")")
	default:
		if p.word != "FOR" && (s.Kind != "TRANSFORM" || !p.got("ALL")) {
			s.Name, s.Signature = p.name(), p.signature()
		}
		if (s.Kind == "ERROR TABLE" || s.Kind == "TRANSFORM") && p.got("FOR") {
			s.On = p.name()
		} else if s.Name.Name.Name == "" {
			p.expected("a name")
		}
		p.got("ALL")
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) rename() Stmt {
	start := p.tok.Start
	p.next()
	s := &Rename{Kind: p.wantObjectKind(), Name: p.name(), Signature: p.signature()}
	p.wantOne("TO", "AS")
	s.To = p.name()
	s.Span = p.from(start)
	return s
}

func (p *parser) comment() Stmt {
	s := &Comment{Span: p.tok.Span}
	p.next()
	p.got("ON")
	if s.Kind = p.gotOne("COLUMN"); s.Kind == "" {
		s.Kind = p.objectKind()
	}
	s.Name = p.name()
	if p.got(".") {
		s.Kind, s.Column = "COLUMN", p.anyIdent()
	} else if table := s.Name.Database; s.Kind == "COLUMN" {
		if table.Name == "" {
			p.expected(`"." and the column's name`)
		}
		s.Name, s.Column = Name{Span: table.Span, Name: table}, s.Name.Name
	}
	if p.gotOne("IS", "AS") != "" || p.tok.kind == text {
		s.Text = p.stringLiteral()
	}
	s.Stop = p.last
	return s
}

var ownerOptions = vocabulary{
	modifiers: []string{"NO", "DUAL", "NOT", "LOCAL", "BEFORE", "AFTER", "DROP", "DEFAULT", "IGNORE"},
	plain:     []string{"FALLBACK", "RELEASE PASSWORD LOCK", "DBA"},
	valued: []string{
		"PERMANENT", "PERM", "SPOOL", "TEMPORARY", "SKEW", "ACCOUNT", "PASSWORD ATTRIBUTES", "PASSWORD", "STARTUP", "TIME ZONE",
		"DATEFORM", "COLLATION", "PROFILE", "COST PROFILE", "EXPORTWIDTH", "JOURNAL TABLE", "JOURNAL", "QUERY_BAND VALUES",
		"QUERY_BAND", "TRANSFORM", "CONSTRAINT",
	},
	named: []string{"DATABASE", "ROLE", "CHARACTER SET", "MAP"},
}

func (p *parser) define(start Pos, modify bool, kind string) Stmt {
	s := &Define{Modify: modify, Kind: kind, Name: p.ident()}
	if p.got("FROM") {
		s.From = p.ident()
	}
	for more := p.got("AS"); more; more = p.got(",") || p.tok.kind == word {
		o := p.wantOption(ownerOptions, "an option such as PERM")
		if p.word == "(" { // of QUERY_BAND, TRANSFORM or CONSTRAINT
			o.Values = append(o.Values, perhapsEmpty(p, p.ownerSetting)...)
			o.Stop = p.last
		}
		s.Options = append(s.Options, o)
	}
	s.Span = p.from(start)
	return s
}

// ownerSetting parses a name, perhaps marked as the default, or type = transform.
func (p *parser) ownerSetting() Expr {
	start := p.tok.Start
	x := p.optionWord()
	if p.gotAll("CHARACTER SET") {
		p.keyword("a character set")
	}
	if p.got("DEFAULT"); p.got("=") {
		return p.newBinary(start, Eq, x, p.optionWord())
	}
	return x
}

func (p *parser) grant() Stmt {
	s := &Grant{Span: p.tok.Span}
	if s.Revoke = p.take() == "REVOKE"; s.Revoke {
		s.GrantOption = p.gotOne("GRANT OPTION FOR", "ADMIN OPTION FOR") != ""
	}
	s.AllBut = p.gotAll("ALL BUT")
	s.Privileges = list(p, p.privilege)
	if p.got("ON") {
		s.Kind, s.On, s.Signature = p.objectKind(), p.name(), p.signature()
	}
	p.wantOne("TO", "FROM")
	s.Descendants = p.got("ALL")
	s.To = list(p, p.ident)
	if p.gotOne("WITH GRANT OPTION", "WITH ADMIN OPTION") != "" {
		s.GrantOption = true
	}
	s.Stop = p.last
	return s
}

func (p *parser) privilege() *Privilege {
	start := p.tok.Start
	var words []string
	if p.tok.kind == quotedName {
		words = append(words, p.anyIdent().Name)
	}
	for (p.tok.kind == word || p.tok.kind == placeholder) && p.word != "ON" && p.word != "TO" && p.word != "FROM" {
		if word := p.take(); word != "PRIVILEGES" {
			words = append(words, word)
		}
	}
	if words == nil {
		p.expected("a privilege or a role")
	}
	columns := p.optionalIdents()
	return &Privilege{p.from(start), strings.Join(words, " "), columns}
}

func (p *parser) createType(start Pos) Stmt {
	s := &DefineType{Name: p.name()}
	switch p.want("AS"); {
	case p.word == "(":
		s.Attributes = parenthesised(p, p.columnDef)
	case p.gotOne("VARRAY", "VARYING ARRAY") != "":
		s.Bounds = p.arrayBounds("(", ")")
		p.want("OF")
		s.Base = p.dataType()
	default:
		if s.Base = p.dataType(); p.got("ARRAY") {
			s.Bounds = p.arrayBounds("[", "]")
		}
	}
	p.gotOne("DEFAULT NULL", "FINAL", "NOT FINAL", "INSTANTIABLE NOT FINAL")
	if p.word != ";" && p.word != "" {
		s.Methods = list(p, p.method)
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) arrayBounds(left, right string) (bounds []*Range) {
	for bounds == nil || p.word == left {
		r := &Range{Span: p.tok.Span}
		p.want(left)
		if r.To = p.value(); p.got(":") {
			r.From, r.To = r.To, p.value()
		}
		p.want(right)
		r.Stop = p.last
		bounds = append(bounds, r)
	}
	return bounds
}

func (p *parser) alterType(start Pos) Stmt {
	s := &DefineType{Name: p.name()}
	switch s.Alter = p.wantOne("COMPILE ONLY", "COMPILE", "ADD ATTRIBUTE", "DROP ATTRIBUTE", "DROP SPECIFIC METHOD", "ADD"); s.Alter {
	case "ADD ATTRIBUTE", "DROP ATTRIBUTE":
		s.Attributes = list(p, p.columnDef)
	case "DROP SPECIFIC METHOD":
		name := p.name()
		s.Methods = []*CreateRoutine{{Span: name.Span, Function: true, Name: name}}
	case "ADD":
		s.Alter, s.Methods = "ADD METHOD", list(p, p.method)
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) method() *CreateRoutine {
	start := p.tok.Start
	p.gotOne("INSTANCE METHOD", "CONSTRUCTOR METHOD", "METHOD")
	m := &CreateRoutine{Function: true}
	p.routineHeading(m)
	m.Span = p.from(start)
	return m
}
