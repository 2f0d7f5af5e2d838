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
	for _, c := range s.Columns {
		if c.Type == nil && s.Query == nil && s.Like == nil && scan(p.src, c.Start).kind != placeholder {
			panic(&Error{Pos: c.Start, Message: "the column " + c.Name.Name + " has no data type"})
		}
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
			ignored := parenthesised(p, p.optionWord)
			s.Options = append(s.Options, &Option{p.from(start), "NORMALIZE ALL BUT", ignored})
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
			p.gotOne("ROW", "COLUMN")
			group := p.oneOrMoreIdents()
			p.autoCompress()
			return group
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
