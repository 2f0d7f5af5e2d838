package syntax

import "strings"

// sessionSettings are the names that follow SET SESSION.
var sessionSettings = []string{
	"DATEFORM", "COLLATION", "ACCOUNT", "CALENDAR", "TIME ZONE", "CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL",
	"CHARACTER SET UNICODE PASS THROUGH", "CONSTRAINT", "DEBUG FUNCTION", "DEBUG PROCEDURE", "DOT NOTATION", "FOR",
	"FUNCTION TRACE", "JSON IGNORE ERRORS", "SEARCHUIFDBPATH", "UDFSEARCHPATH", "OVERRIDE REPLICATION",
}

func (p *parser) setting() Stmt {
	start := p.tok.Start
	s := &SetSession{}
	if p.take() == "SET" {
		s.Name = p.wantOne("SESSION", "QUERY_BAND", "TIME ZONE", "ROLE")
	}
	switch {
	case s.Name == "QUERY_BAND":
		return p.queryBand(start)
	case s.Name != "" && s.Name != "SESSION":
	case p.got("DATABASE"):
		name := p.ident()
		return &Database{p.from(start), name}
	case p.atTimeQualifier():
		s.Name, s.Times = "TEMPORAL", p.timeQualifiers()
		s.Span = p.from(start)
		return s
	default:
		if s.Name = p.gotOne(sessionSettings...); s.Name == "" {
			p.expected("a session setting such as DATEFORM")
		}
	}
	p.got("=")
	switch s.Name {
	case "SEARCHUIFDBPATH", "UDFSEARCHPATH", "CONSTRAINT":
		values := p.exprs()
		s.Value = &Row{Span{values[0].Pos(), p.last}, values}
		if p.gotAll("FOR FUNCTION =") {
			s.Word = p.keyword("a function")
		}
	case "FUNCTION TRACE":
		if s.Word = p.wantOne("USING", "OFF"); s.Word == "USING" {
			s.Value = p.value()
			p.wantOne("FOR TABLE", "FOR TRACE TABLE")
			s.Word = p.name().String()
		}
	default:
		p.settingValue(s)
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) settingValue(s *SetSession) {
	if p.tok.kind != word || p.word == "INTERVAL" {
		s.Value = p.value()
		s.Word = p.gotOne("FOR SESSION", "FOR REQUEST")
		return
	}
	const longest = 3 // as in NO ISOLATED LOADING
	var words []string
	for p.tok.kind == word && len(words) < longest {
		words = append(words, p.take())
	}
	s.Word = strings.Join(words, " ")
}

func (p *parser) queryBand(start Pos) Stmt {
	s := &QueryBand{}
	if p.want("="); !p.got("NONE") {
		s.Band = p.value()
	}
	s.Update = p.got("UPDATE")
	p.want("FOR")
	s.Transaction = p.wantOne("SESSION", "TRANSACTION") == "TRANSACTION"
	p.got("VOLATILE")
	s.Span = p.from(start)
	return s
}

func (p *parser) diagnostic() Stmt {
	s := &Diagnostic{Span: p.tok.Span}
	p.next()
	if p.tok.kind == quotedName {
		s.Name = p.anyIdent().Name
	} else {
		s.Name = p.keyword("the name of a diagnostic")
	}
	s.On = p.wantOne("ON", "NOT ON") == "ON"
	p.wantOne("FOR SESSION", "FOR REQUEST")
	s.Stop = p.last
	return s
}
