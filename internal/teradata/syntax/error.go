package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Error is a syntax error.
type Error struct {
	Pos          Pos
	Line, Column int    // counted from 1
	Message      string // what was expected and what was found
	Administers  bool   // the statement is one that administers a Teradata machine; it was not read
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// fail abandons the statement with an error at the current token.
func (p *parser) fail(format string, args ...any) {
	panic(&Error{Pos: p.tok.Start, Message: fmt.Sprintf(format, args...)})
}

func (p *parser) expected(what string) {
	found := Text(p.src, p.tok)
	switch {
	case p.tok.kind == endOfInput:
		found = "the end of the text"
	case p.tok.kind == unclosed && found[0] == '/':
		found = "a comment that is never closed"
	case p.tok.kind == unclosed:
		found = "a quote that is never closed"
	case p.tok.kind == text: // it may be a password
		found = "a string"
	case p.tok.kind != quotedName:
		found = fmt.Sprintf("%.40q", found)
	default:
		found = fmt.Sprintf("the name %.40q", unquote(found))
	}
	p.fail("expected %s, found %s", what, found)
}

// try runs parse and returns the error with which it gave up, if it did.
func (p *parser) try(parse func()) (err *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = p.locate(r)
		default:
			panic(r)
		}
	}()
	p.depth, p.links, p.inRoutine = 0, 0, false
	parse()
	return nil
}

// locate counts on from the last error, so that a file full of errors is still read once.
func (p *parser) locate(e *Error) *Error {
	passed := p.src[p.located.Pos:e.Pos]
	e.Line, e.Column = p.located.Line+strings.Count(passed, "\n"), p.located.Column
	if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
		passed, e.Column = passed[i+1:], 1
	}
	e.Column += utf8.RuneCountInString(passed)
	p.located = *e
	return e
}

// skipStatement moves to the semicolon that ends the statement which began at start and failed at the current token.
func (p *parser) skipStatement(start Pos) {
	var body Bodies
	for t := p.after(token{Span: Span{Stop: start}}); p.tok.kind != endOfInput; t = p.after(t) {
		if t.Start > p.tok.Start {
			p.next()
		}
		if t.Start == p.tok.Start && p.word == ";" && !body.Open() {
			return
		}
		body.Pass(p.wordOf(t))
	}
}
