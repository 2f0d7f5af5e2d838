package syntax

func (p *parser) help() Stmt {
	s := &Help{Span: p.tok.Span}
	s.Show = p.take() == "SHOW"
	p.gotOne("IN XML", "CURRENT", "TEMPORARY")
	switch {
	case p.tok.kind == text:
		s.Kind, s.Items = "ONLINE", []Expr{p.quoted()}
	case p.atStatistics():
		target := p.statistics(p.tok.Start)
		s.Kind, s.Name = "STATISTICS", target.Table
		for _, t := range target.Targets {
			s.Items = append(s.Items, t.Columns...)
		}
	case p.got("COLUMN"):
		s.Kind, s.Items = "COLUMN", list(p, func() Expr { return p.starOr(p.expr) })
		if p.got("FROM") {
			s.From = p.sources()
		}
	case p.at("SESSION") || p.at("VOLATILE TABLE"):
		if s.Kind = p.gotOne("SESSION", "VOLATILE TABLE"); p.atName() {
			s.Name = p.name()
		}
	default:
		if s.Kind = p.objectKind(); s.Kind == "" && s.Show {
			p.got("QUALIFIED")
			s.Stmt = p.statement()
			break
		} else if s.Kind == "" {
			p.expected("a kind of object, such as TABLE")
		}
		p.got("FOR")
		if s.Name = p.name(); s.Kind == "INDEX" && p.word == "(" {
			s.Items = parenthesised(p, p.value)
		}
		if s.Signature = p.signature(); p.got("FOR") {
			s.Of = p.name()
		}
		p.gotOne("ATTRIBUTES", "ATTRIBUTE", "ATTRS", "ATTR", "METHOD", "SOURCE", "TARGET")
	}
	s.Stop = p.last
	return s
}
