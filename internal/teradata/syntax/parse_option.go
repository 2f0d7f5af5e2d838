package syntax

import "strings"

// vocabulary is the options of one kind of statement. An option is some modifiers and then one phrase.
type vocabulary struct {
	modifiers []string
	plain     []string // phrases that take no value
	valued    []string // phrases that take one after "=", or as a number, string or list without
	named     []string // phrases that a name follows
}

// option parses one option if one comes next.
func (p *parser) option(v vocabulary) *Option {
	start := p.tok.Start
	var words []string
	var values []Expr
	for {
		if phrase := p.gotOne(v.named...); phrase != "" {
			p.got("=")
			words, values = append(words, phrase), []Expr{p.optionWord()}
			break
		}
		if phrase := p.gotOne(v.plain...); phrase != "" {
			words = append(words, phrase)
			p.got("PROTECTION")
			break
		}
		if phrase := p.gotOne(v.valued...); phrase != "" {
			words, values = append(words, phrase), p.optionValues()
			break
		}
		modifier := p.gotOne(v.modifiers...)
		if modifier == "" && words == nil {
			return nil
		} else if modifier == "" {
			p.expected("an option after " + strings.Join(words, " "))
		}
		words = append(words, modifier)
	}
	return &Option{p.from(start), strings.Join(words, " "), values}
}

func (p *parser) wantOption(v vocabulary, what string) *Option {
	o := p.option(v)
	if o == nil {
		p.expected(what)
	}
	return o
}

// optionWord parses a value that is a key word or a name.
func (p *parser) optionWord() Expr {
	if p.tok.kind == word && reserved(p.word) {
		name := p.anyIdent()
		return &Column{Span: name.Span, Name: name}
	}
	if p.tok.kind == text {
		return p.quoted()
	}
	return p.column()
}

// optionValues parses an option's values, if it has any. A unit after a number is one more value.
func (p *parser) optionValues() (values []Expr) {
	switch equals := p.got("="); {
	case p.word == "(" && equals:
		values = perhapsEmpty(p, p.expr)
	case p.tok.kind == number:
		values = []Expr{p.binary(precAdd)}
	case p.tok.kind == text:
		for values = []Expr{p.quoted()}; p.word == "," && p.after(p.tok).kind == text; {
			p.next()
			values = append(values, p.quoted())
		}
	case equals && (p.tok.kind == symbol || p.peek() == "*"):
		values = []Expr{p.value()}
	case equals:
		values = []Expr{p.optionWord()}
	}
	switch p.word {
	case "PERCENT", "BYTES", "KBYTES", "KILOBYTES", "DAYS":
		values = append(values, p.optionWord())
	}
	return values
}
