package syntax

var tableOptions = vocabulary{
	modifiers: []string{"NO", "DUAL", "NOT", "LOCAL", "BEFORE", "AFTER", "DEFAULT", "MINIMUM", "MAXIMUM", "MIN", "MAX", "WITH", "CONCURRENT"},
	plain: []string{
		"FALLBACK", "JOURNAL", "LOG", "QUEUE", "ISOLATED LOADING FOR ALL", "ISOLATED LOADING FOR INSERT", "ISOLATED LOADING FOR NONE",
		"ISOLATED LOADING", "IMMEDIATE",
	},
	valued: []string{"CHECKSUM", "FREESPACE", "MERGEBLOCKRATIO", "DATABLOCKSIZE", "BLOCKCOMPRESSION", "BLOCKCOMPRESSIONALGORITHM", "BLOCKCOMPRESSIONLEVEL"},
	named: []string{
		"JOURNAL TABLE", "MAP", "COLOCATE USING", "EXTERNAL SECURITY DEFINER TRUSTED", "EXTERNAL SECURITY INVOKER TRUSTED", "EXTERNAL SECURITY",
	},
}

// tableOptions parses the options after a table's name, each of which a comma comes before.
func (p *parser) tableOptions() (options []*Option) {
	for p.got(",") || p.word == "COLOCATE" || p.word == "IMMEDIATE" {
		options = append(options, p.wantOption(tableOptions, "a table option such as FALLBACK"))
	}
	return options
}

// flag takes phrase, if it comes next, as an option.
func (p *parser) flag(options *[]*Option, phrases ...string) bool {
	start := p.tok.Start
	phrase := p.gotOne(phrases...)
	if phrase != "" {
		*options = append(*options, &Option{Span: p.from(start), Name: phrase})
	}
	return phrase != ""
}

// tableKind parses the words between CREATE and TABLE.
func (p *parser) tableKind(s *CreateTable) {
	for !p.got("TABLE") {
		switch {
		case !s.Multiset && p.got("SET"):
			s.Set = true
		case !s.Set && p.got("MULTISET"):
			s.Multiset = true
		case p.got("VOLATILE"):
			s.Volatile = true
		case p.gotAll("GLOBAL TEMPORARY"):
			s.GlobalTemporary = true
		case p.flag(&s.Options, "TRACE", "FOREIGN"):
		case p.tok.kind == placeholder:
			p.clausePlaceholders(&s.Placeholders)
		default:
			p.expected("TABLE, VIEW or another kind of object")
		}
	}
}

func (p *parser) createTable(start Pos, s *CreateTable) Stmt {
	s.Name = p.name()
	s.Options = append(s.Options, p.tableOptions()...)
	if p.clausePlaceholders(&s.Placeholders); p.word != "AS" && p.word != "USING" {
		p.want("(")
		for more := true; more; more = p.got(",") {
			p.tableElement(s)
		}
		p.closeList()
	}
	if p.got("AS") {
		p.tableSource(s)
	} else if p.gotAll("USING (") {
		s.Options = append(s.Options, p.settings()...)
		p.want(")")
	}
	for p.tableClause(s) {
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) tableElement(s *CreateTable) {
	switch start := p.tok.Start; {
	case p.atIndex():
		s.Indexes = append(s.Indexes, p.index())
	case p.atConstraint() || p.at("PERIOD FOR"):
		s.Constraints = append(s.Constraints, p.constraint(true))
	case p.got("NORMALIZE"):
		if p.gotAll("ALL BUT") {
			p.idents()
		}
		p.want("ON")
		column := p.column()
		on := p.normalizeOn()
		s.Options = append(s.Options, &Option{p.from(start), "NORMALIZE ON " + on, []Expr{column}})
	default:
		s.Columns = append(s.Columns, p.columnDef())
	}
}

// tableSource parses what follows the AS of CREATE TABLE.
func (p *parser) tableSource(s *CreateTable) {
	if p.word == "(" || p.atQuery() {
		s.Query = p.query()
	} else {
		s.Like = new(p.name())
	}
	if p.clausePlaceholders(&s.Placeholders); s.Placeholders == nil || p.word == "WITH" {
		s.WithData = p.wantOne("WITH DATA", "WITH NO DATA") == "WITH DATA"
	}
	if p.got("AND") {
		p.got("NO")
		p.wantOne("STATISTICS", "STATS", "STAT")
	}
}

// tableClause parses one of the clauses after a table's columns, if one comes next.
func (p *parser) tableClause(s *CreateTable) bool {
	switch comma := p.got(","); {
	case p.atIndex():
		s.Indexes = append(s.Indexes, p.index())
	case p.gotAll("NO PRIMARY INDEX"):
		s.NoPrimaryIndex = true
	case p.gotAll("PARTITION BY"):
		s.PartitionBy = p.partitions()
	case p.gotAll("ON COMMIT"):
		s.PreserveRows = p.wantOne("PRESERVE ROWS", "DELETE ROWS") == "PRESERVE ROWS"
	case p.flag(&s.Options, "WITH SYSTEM VERSIONING"):
	case p.tok.kind == placeholder:
		p.clausePlaceholders(&s.Placeholders)
	case comma:
		p.expected("an index")
	default:
		return false
	}
	return true
}

func (p *parser) atIndex() bool {
	return p.word == "INDEX" || p.at("UNIQUE INDEX") || p.at("UNIQUE PRIMARY") || p.at("PRIMARY INDEX") || p.at("PRIMARY AMP")
}

func (p *parser) index() *Index {
	x := &Index{Span: p.tok.Span}
	x.Unique, x.Primary = p.got("UNIQUE"), p.got("PRIMARY")
	if !x.Primary || p.gotOne("AMP INDEX", "AMP") == "" {
		p.want("INDEX")
	}
	if p.atName() {
		x.Name = p.ident()
	}
	p.got("ALL")
	x.Columns = p.idents()
	if p.gotAll("ORDER BY") {
		if p.gotOne("VALUES", "HASH"); p.got("(") {
			x.OrderBy = p.ident()
			p.want(")")
		}
	}
	p.gotOne("WITH LOAD IDENTITY", "WITH NO LOAD IDENTITY")
	x.Stop = p.last
	return x
}

func (p *parser) partitions() []*Partition {
	if p.word == "(" {
		return parenthesised(p, p.partition)
	}
	return []*Partition{p.partition()}
}

func (p *parser) partition() *Partition {
	level := &Partition{Span: p.tok.Span}
	if !p.got("COLUMN") {
		level.X = p.value()
	} else if p.autoCompress(); p.gotAll("ALL BUT") || p.word == "(" {
		level.Groups = parenthesised(p, func() []Ident {
			defer p.autoCompress()
			if p.gotOne("ROW", "COLUMN"); p.word == "(" {
				return p.idents()
			}
			return []Ident{p.ident()}
		})
	}
	if p.word == "ADD" && p.after(p.tok).kind == number {
		p.next()
		level.Add = p.number()
	}
	level.Stop = p.last
	return level
}

func (p *parser) autoCompress() { p.gotOne("AUTO COMPRESS", "NO AUTO COMPRESS") }

// columnDef parses a name, and then a type and attributes in any order. The type may be in parentheses, with attributes.
func (p *parser) columnDef() *ColumnDef {
	c := &ColumnDef{Name: p.ident()}
	p.definition(c)
	c.Span = p.from(c.Name.Start)
	return c
}

func (p *parser) definition(c *ColumnDef) {
	if p.got("(") {
		for c.Type = p.dataType(); p.got(",") || p.columnAttribute(c); {
		}
		p.want(")")
		return
	}
	for p.word != "," {
		switch {
		case c.Type == nil && p.atType():
			c.Type = p.dataType()
		case p.columnAttribute(c):
		case c.Type == nil && p.atName() && p.word != "ADD" && p.word != "RENAME":
			c.Type = p.dataType()
		default:
			return
		}
	}
}

var columnOptions = vocabulary{
	plain: []string{
		"NO COMPRESS", "AS VALIDTIME", "AS TRANSACTIONTIME", "VALIDTIME", "TRANSACTIONTIME", "AS LOCATOR", "AS DEFERRED BY NAME",
		"AS DEFERRED", "GENERATED ALWAYS AS ROW START", "GENERATED ALWAYS AS ROW END", "AUTO COLUMN", "NOT AUTO COLUMN",
	},
	valued: []string{"INLINE LENGTH"},
	named:  []string{"COMPRESS USING", "DECOMPRESS USING", "STORAGE FORMAT", "WITH SCHEMA"},
}

func (p *parser) columnAttribute(c *ColumnDef) bool {
	switch start := p.tok.Start; {
	case p.word == ")":
		return false
	case p.attribute(&c.Attributes):
	case p.gotAll("NOT NULL"):
		c.NotNull = true
	case p.got("NULL"):
		c.Nullable = true
	case p.got("DEFAULT"):
		c.Default = p.binary(precConcat)
	case p.gotAll("WITH DEFAULT"):
		c.WithDefault = true
	case p.word == "COMPRESS" && p.peek() != "USING":
		p.next()
		values := p.compressed()
		c.Options = append(c.Options, &Option{p.from(start), "COMPRESS", values})
	case p.word == "BETWEEN": // short for a CHECK
		check := p.comparison(start, &Column{Span: Span{start, start}, Name: Ident{Span{start, start}, c.Name.Name, c.Name.Quoted}}, "")
		c.Constraints = append(c.Constraints, &Constraint{Span: p.from(start), Kind: "CHECK", Check: check})
	case p.at("GENERATED ALWAYS AS IDENTITY") || p.at("GENERATED BY"):
		c.Identity = p.identity()
	case p.atConstraint():
		c.Constraints = append(c.Constraints, p.constraint(false))
	case p.tok.kind == placeholder && c.Type != nil:
		x := p.placeholder()
		c.Options = append(c.Options, &Option{x.Span, "", []Expr{x}})
	default:
		o := p.option(columnOptions)
		if o == nil {
			return false
		}
		c.Options = append(c.Options, o)
	}
	return true
}

func (p *parser) compressed() []Expr {
	switch {
	case p.word == "(":
		return parenthesised(p, p.value)
	case p.tok.kind == number, p.tok.kind == text, p.word == "-", p.word == "+", p.word == "NULL", p.word == "DATE",
		p.word == "TIME", p.word == "TIMESTAMP":
		return []Expr{p.binary(precSign)}
	}
	return nil
}

func (p *parser) identity() *Identity {
	id := &Identity{Span: p.tok.Span}
	p.next()
	id.Always = p.wantOne("ALWAYS AS IDENTITY", "BY DEFAULT AS IDENTITY") == "ALWAYS AS IDENTITY"
	for open := p.got("("); open && !p.got(")"); p.got(",") {
		switch p.wantOne("START WITH", "INCREMENT BY", "MINVALUE", "MAXVALUE", "CYCLE", "NO MINVALUE", "NO MAXVALUE", "NO CYCLE") {
		case "START WITH":
			id.First = p.value()
		case "INCREMENT BY":
			id.Increment = p.value()
		case "MINVALUE":
			id.Min = p.value()
		case "MAXVALUE":
			id.Max = p.value()
		case "CYCLE":
			id.Cycle = true
		}
	}
	id.Stop = p.last
	return id
}

func (p *parser) atConstraint() bool {
	switch p.word {
	case "CONSTRAINT", "UNIQUE", "CHECK", "REFERENCES", "SEQUENCED", "NONSEQUENCED":
		return true
	}
	return p.at("PRIMARY KEY") || p.at("FOREIGN KEY") || p.at("CURRENT VALIDTIME") || p.at("CURRENT TRANSACTIONTIME")
}

// constraint parses a constraint of a table, which names its columns, or of a column.
func (p *parser) constraint(ofTable bool) *Constraint {
	c := &Constraint{Span: p.tok.Span}
	if p.got("CONSTRAINT") {
		c.Name = p.ident()
	}
	if p.atTimeQualifier() {
		c.Times = p.timeQualifiers()
	}
	switch c.Kind = p.wantOne("PRIMARY KEY", "UNIQUE", "CHECK", "FOREIGN KEY", "REFERENCES", "PERIOD FOR"); c.Kind {
	case "CHECK":
		p.want("(")
		c.Check = p.expr()
		p.want(")")
	case "PERIOD FOR":
		c.Kind, c.Name, c.Columns = "PERIOD", p.ident(), p.idents()
		if p.got("AS") {
			c.Times = p.timeQualifiers()
		}
	case "FOREIGN KEY":
		c.Columns = p.idents()
		p.want("REFERENCES")
		fallthrough
	case "REFERENCES":
		c.Kind = "FOREIGN KEY"
		c.NoCheck = p.gotOne("WITH NO CHECK OPTION", "WITH CHECK OPTION") == "WITH NO CHECK OPTION"
		c.References, c.Referenced = p.name(), p.optionalIdents()
	default:
		if ofTable {
			c.Columns = p.idents()
		}
	}
	c.Stop = p.last
	return c
}

func (p *parser) alterTable(start Pos) Stmt {
	s := &AlterTable{Name: p.name()}
	s.Options = p.tableOptions()
	for p.word != ";" && p.word != "" || s.Options == nil && s.Changes == nil {
		if p.got("UPDATE") { // a foreign table's settings
			s.Options = append(s.Options, p.settings()...)
			continue
		}
		c := &Change{Span: p.tok.Span}
		if p.change(c); c.Kind != "" {
			c.Stop = p.last
			s.Changes = append(s.Changes, c)
		}
		p.got(",")
	}
	s.Span = p.from(start)
	return s
}

// change parses one step of ALTER TABLE. It leaves Kind empty for a bare MODIFY PRIMARY INDEX, which only introduces others.
func (p *parser) change(c *Change) {
	c.Kind = p.gotOne("NOT PARTITIONED", "PARTITION BY", "WITH DELETE", "WITH INSERT", "REVALIDATE", "TO CURRENT")
	switch c.Kind {
	case "NOT PARTITIONED":
		c.Kind = "PARTITION BY"
	case "PARTITION BY":
		c.PartitionBy = p.partitions()
	case "WITH INSERT":
		p.got("INTO")
		c.Into = p.name()
	case "REVALIDATE":
		p.gotAll("PRIMARY INDEX")
	case "":
		switch verb := p.wantOne("ADD", "DROP", "MODIFY", "RENAME"); {
		case verb == "RENAME":
			p.got("COLUMN")
			c.Kind, c.Name = "RENAME COLUMN", p.ident()
			p.wantOne("TO", "AS")
			c.To = p.ident()
		case verb == "MODIFY":
			p.modification(c)
		case p.word == "RANGE" || len(p.word) > 6 && p.word[:6] == "RANGE#":
			p.next()
			if c.Kind = verb + " RANGE"; p.got("WHERE") {
				c.Where = p.expr()
			} else {
				c.Ranges = p.ranges(p.tok.Start, nil)
			}
		case verb == "ADD":
			p.addition(c)
		default:
			p.removal(c)
		}
	}
}

func (p *parser) addition(c *Change) {
	if p.atConstraint() || p.at("PERIOD FOR") {
		c.Kind, c.Constraint = "ADD CONSTRAINT", p.constraint(true)
		return
	}
	p.got("COLUMN")
	c.Kind, c.Column = "ADD COLUMN", p.columnDef()
}

func (p *parser) removal(c *Change) {
	switch {
	case p.word == "CONSTRAINT" && p.wordOf(p.after(p.after(p.tok))) != "FOREIGN":
		p.next()
		c.Kind, c.Name = "DROP CONSTRAINT", p.ident()
		p.got("CHECK")
	case p.word == "CHECK" && p.peek() != "(":
		c.Kind, c.Constraint = "DROP CONSTRAINT", &Constraint{Span: p.tok.Span, Kind: "CHECK"}
		p.next()
	case p.atConstraint():
		c.Kind, c.Constraint = "DROP CONSTRAINT", p.constraint(true)
	default:
		p.got("COLUMN")
		if c.Kind, c.Name = "DROP COLUMN", p.ident(); p.got("IDENTITY") {
			c.Kind = "DROP IDENTITY"
		}
	}
}

func (p *parser) modification(c *Change) {
	switch {
	case p.word == "CONSTRAINT" || p.word == "CHECK":
		c.Kind, c.Constraint = "MODIFY CONSTRAINT", p.constraint(true)
	case p.gotOne("NO PRIMARY INDEX", "NO PRIMARY") != "":
		c.Kind = "MODIFY INDEX"
	case p.word == "NOT" && p.peek() != "PARTITIONED", p.word == "UNIQUE", p.word == "PRIMARY":
		x := &Index{Span: p.tok.Span, Primary: true}
		stated := p.gotOne("NOT UNIQUE", "UNIQUE")
		x.Unique = stated == "UNIQUE"
		p.wantOne("PRIMARY INDEX", "PRIMARY AMP INDEX", "PRIMARY AMP")
		if p.atName() && p.word != "ADD" && p.word != "PARTITION" {
			x.Name = p.ident()
		}
		if x.Columns = p.optionalIdents(); stated != "" || x.Columns != nil || x.Name.Name != "" {
			x.Stop = p.last
			c.Kind, c.Index = "MODIFY INDEX", x
		}
	default:
		p.enter()
		p.change(c)
		p.depth--
	}
}
