package syntax

import (
	"strconv"
	"strings"
)

// typeName returns the canonical name of the built-in type that word begins, or "".
func typeName(word string) string {
	switch word {
	case "BYTEINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "NUMBER", "FLOAT", "CHAR", "VARCHAR", "CLOB", "BYTE", "VARBYTE",
		"BLOB", "DATE", "TIME", "TIMESTAMP", "INTERVAL", "PERIOD", "JSON", "XML", "DATASET", "ST_GEOMETRY", "MBR", "MBB":
		return word
	case "INT":
		return "INTEGER"
	case "DEC", "NUMERIC":
		return "DECIMAL"
	case "REAL", "DOUBLE":
		return "FLOAT"
	case "CHARACTER", "GRAPHIC":
		return "CHAR"
	case "VARGRAPHIC", "LONG":
		return "VARCHAR"
	case "BINARY":
		return "BLOB"
	case "XMLTYPE":
		return "XML"
	}
	return ""
}

func (p *parser) atType() bool { return typeName(p.word) != "" && !p.at("CHARACTER SET") }

func (p *parser) newType(start Pos, name string) *Type {
	t := p.types.new()
	t.Start, t.Name, t.Size, t.Scale = start, name, Unset, Unset
	return t
}

func (p *parser) dataType() *Type {
	start, name := p.tok.Start, typeName(p.word)
	if name == "" {
		if !p.atName() {
			p.expected("a data type")
		}
		t := p.newType(start, "UDT")
		t.UDT = new(p.name())
		t.Stop = p.last
		return t
	}
	if p.got("INTERVAL") {
		return p.intervalFields(start)
	}
	t := p.newType(start, name)
	p.typeWords(t)
	if p.word == "(" && !p.atPostfixCast("") && name != "PERIOD" {
		p.sizes(&t.Size, &t.Scale)
	}
	if name == "TIME" || name == "TIMESTAMP" {
		t.WithZone = p.gotAll("WITH TIME ZONE")
	}
	t.Stop = p.last
	return t
}

// typeWords takes a type's name, which may be of several words.
func (p *parser) typeWords(t *Type) {
	switch p.take() {
	case "DOUBLE":
		p.got("PRECISION")
	case "CHAR", "CHARACTER":
		if p.got("VARYING") {
			t.Name = "VARCHAR"
		} else if p.gotAll("LARGE OBJECT") {
			t.Name = "CLOB"
		}
	case "BINARY":
		p.wantOne("LARGE OBJECT")
	case "GRAPHIC", "VARGRAPHIC":
		t.Graphic = true
	case "LONG":
		if t.Size = 64000; p.wantOne("VARCHAR", "VARGRAPHIC") == "VARGRAPHIC" {
			t.Size, t.Graphic = 32000, true
		}
	case "PERIOD":
		p.want("(")
		if p.word != "DATE" && p.word != "TIME" && p.word != "TIMESTAMP" {
			p.expected("DATE, TIME or TIMESTAMP")
		}
		t.Element = p.dataType()
		p.want(")")
	}
}

// sizes parses (first) or, unless second is nil, (first, second).
func (p *parser) sizes(first, second *int) {
	p.want("(")
	if *first = p.size(); second != nil && p.got(",") {
		*second = p.size()
	}
	p.want(")")
}

func (p *parser) size() int {
	if p.word == "*" || p.tok.kind == placeholder {
		p.next()
		return Unset
	}
	n, err := strconv.ParseInt(p.word, 10, 32)
	if err != nil {
		p.expected("a size")
	}
	if p.next(); p.word == "K" || p.word == "M" || p.word == "G" {
		n <<= 10 * (1 + strings.Index("KMG", p.take()))
	}
	return int(n)
}

// intervalField numbers the fields from 1 for YEAR to 6 for SECOND; any other word is 0.
func intervalField(word string) int {
	for i, field := range [...]string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"} {
		if word == field {
			return i + 1
		}
	}
	return 0
}

func (p *parser) intervalFields(start Pos) *Type {
	from := intervalField(p.word)
	if from == 0 {
		p.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND")
	}
	t := p.newType(start, "INTERVAL")
	t.From = p.take()
	if t.To = t.From; p.word == "(" && !p.atPostfixCast("") {
		p.sizes(&t.Size, &t.Scale)
	}
	if p.got("TO") {
		if to := intervalField(p.word); to <= from || (from <= 2) != (to <= 2) {
			p.expected("a smaller field of the same kind as " + t.From)
		}
		if t.To = p.take(); p.word == "(" && !p.atPostfixCast("") {
			p.sizes(&t.Scale, nil)
		}
	}
	t.Stop = p.last
	return t
}

// attribute parses one data attribute into a, and reports whether there was one.
func (p *parser) attribute(a *Attributes) bool {
	switch p.word {
	case "FORMAT":
		p.next()
		a.Format = p.stringLiteral()
	case "TITLE":
		p.next()
		a.Title = p.stringLiteral()
	case "NAMED":
		p.next()
		a.Named = p.ident()
	case "CASESPECIFIC", "CS":
		p.next()
		a.Case = CaseSpecific
	case "UPPERCASE", "UC":
		p.next()
		a.Uppercase = true
	case "NOT":
		if next := p.peek(); next != "CASESPECIFIC" && next != "CS" {
			return false
		}
		p.next()
		p.next()
		a.Case = NotCaseSpecific
	case "CHARACTER", "CHAR":
		if p.peek() != "SET" {
			return false
		}
		p.next()
		p.next()
		a.CharacterSet = p.keyword("a character set")
	default:
		return false
	}
	return true
}

func (p *parser) cast() Expr {
	start := p.tok.Start
	c := &Cast{Try: p.take() == "TRYCAST"}
	p.want("(")
	c.X = p.expr()
	p.want("AS")
	if !p.attribute(&c.Attributes) {
		c.Type = p.dataType()
	}
	return p.finishCast(start, c)
}

func (p *parser) postfixCast(start Pos, x Expr) Expr {
	p.next()
	return p.finishCast(start, &Cast{X: x, Postfix: true})
}

// finishCast parses the rest of a cast's type and attributes, in any order.
func (p *parser) finishCast(start Pos, c *Cast) Expr {
	var zone *AtZone
	for !p.got(")") {
		switch {
		case p.attribute(&c.Attributes), c.Postfix && p.got(","):
		case c.Type == nil && p.atType():
			c.Type = p.dataType()
		case p.word == "AT" && zone == nil:
			zone = p.atZone(start, c)
		default:
			p.expected(`")"`)
		}
	}
	if c.Span = p.from(start); zone != nil {
		zone.Span = c.Span
		return zone
	}
	return c
}

// atPostfixCast reports whether the parenthesis at hand holds a type or attributes rather than arguments.
// Name is the word before it, if that could be a function's.
func (p *parser) atPostfixCast(name string) bool {
	first := p.after(p.tok)
	if first.kind != word {
		return false
	}
	word := p.wordOf(first)
	if typeName(word) == "" {
		return p.isAttribute(first)
	}
	second := p.after(first)
	next := p.wordOf(second)
	switch word {
	case "INTERVAL":
		return intervalField(next) > 0
	case "PERIOD", "JSON", "XML", "DATASET", "ST_GEOMETRY", "MBR", "MBB", "XMLTYPE", "BINARY":
		return false
	case "LONG":
		return next == "VARCHAR" || next == "VARGRAPHIC"
	}
	switch next {
	case "(":
		size := p.after(second)
		return size.kind == number || size.kind == placeholder || p.wordOf(size) == "*"
	case ")":
		return word != "DATE" && word != "TIME" || !takesDate(name)
	case ",":
		return p.isAttribute(p.after(second))
	case "PRECISION", "VARYING", "SET", "WITH":
		return true
	}
	return p.isAttribute(second)
}

func (p *parser) isAttribute(t token) bool {
	switch p.wordOf(t) {
	case "FORMAT", "TITLE":
		next := p.after(t)
		return next.kind == text || next.kind == placeholder || strings.HasPrefix(p.wordOf(next), "_")
	case "NAMED":
		return p.after(t).kind != symbol
	case "CASESPECIFIC", "CS", "UPPERCASE", "UC":
		return p.wordOf(p.after(t)) != "."
	case "NOT":
		next := p.after(t)
		return p.wordOf(next) != "NOT" && strings.HasPrefix(p.wordOf(next), "C") && p.isAttribute(next)
	case "CHARACTER", "CHAR":
		return p.wordOf(p.after(t)) == "SET"
	}
	return false
}

// takesDate tells the call YEAR(DATE), on today, from the cast opened(DATE), by the name.
func takesDate(name string) bool {
	switch name {
	case "YEAR", "MONTH", "DAY", "WEEK", "HOUR", "MINUTE", "SECOND", "DAYOFMONTH", "LAST_DAY", "TRUNC", "ROUND", "TO_CHAR", "TRIM",
		"MIN", "MAX", "COUNT", "TYPE", "FORMAT", "TITLE", "PERIOD", "HASHROW", "NEXT", "PRIOR":
		return true
	}
	return strings.HasPrefix(name, "TD_") || strings.Contains(name, "NUMBER_OF_") || name == "DAYOCCURRENCE_OF_MONTH"
}
