package syntax

func (p *parser) atStatistics() bool {
	return p.word == "STATISTICS" || p.word == "STATS" || p.word == "STAT" || p.word == "SUMMARY"
}

var statisticsOptions = vocabulary{
	modifiers: []string{"NO", "SYSTEM"},
	plain:     []string{"FOR CURRENT"},
	valued:    []string{"SAMPLE", "THRESHOLD", "MAXINTERVALS", "MAXVALUELENGTH"},
}

// statistics parses what follows COLLECT, DROP or SHOW.
func (p *parser) statistics(start Pos) *Statistics {
	s := &Statistics{}
	p.got("SUMMARY")
	p.wantOne("STATISTICS", "STATS", "STAT")
	p.gotOne("VALUES SEQUENCED", "VALUES")
	if p.got("USING") {
		for more := true; more; more = p.got("AND") || p.word == "FOR" {
			s.Using = append(s.Using, p.wantOption(statisticsOptions, "an option such as SAMPLE"))
		}
	}
	s.Targets = p.statisticsTargets()
	p.got("ON")
	p.got("TEMPORARY")
	s.Table = p.name()
	if s.Targets == nil {
		s.Targets = p.statisticsTargets()
	}
	if p.got("FROM") {
		p.got("TEMPORARY")
		s.From = new(p.name())
		s.Targets = append(s.Targets, p.statisticsTargets()...)
	}
	s.Span = p.from(start)
	return s
}

func (p *parser) statisticsTargets() []*StatisticsTarget {
	if p.word != "COLUMN" && p.word != "INDEX" && p.word != "UNIQUE" && p.word != "PRIMARY" {
		return nil
	}
	return list(p, func() *StatisticsTarget {
		t := &StatisticsTarget{Span: p.tok.Span}
		p.got("UNIQUE")
		p.got("PRIMARY")
		if t.Index = p.wantOne("COLUMN", "INDEX") == "INDEX"; t.Index && p.atName() {
			t.Name = p.ident()
		}
		if p.got("ALL"); p.word == "(" {
			t.Columns = parenthesised(p, p.value)
		} else if !t.Index {
			t.Columns = []Expr{p.value()}
		}
		if p.got("AS") {
			t.Name = p.ident()
		}
		t.Stop = p.last
		return t
	})
}
