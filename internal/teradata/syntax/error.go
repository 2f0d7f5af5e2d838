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
// The semicolons in the body of a macro, procedure or trigger do not count.
func (p *parser) skipStatement(start Pos) {
	first := p.after(token{Span: Span{Stop: start}})
	var opens func(previous, word string) int
	if verb := p.wordOf(first); verb == "CREATE" || verb == "REPLACE" || verb == "CM" {
		switch object := p.wordOf(p.after(first)); {
		case object == "MACRO" || verb == "CM":
			opens = opensParenthesis
		case object == "PROCEDURE":
			opens = opensBlock
		case object == "TRIGGER":
			opens = func(previous, word string) int { return opensParenthesis(previous, word) + opensBlock(previous, word) }
		}
	}
	depth, previous := 0, ""
	for t := first; t.kind != endOfInput; t = p.after(t) {
		word := p.wordOf(t)
		if t.Start > p.tok.Start {
			p.next()
		}
		if word == ";" && depth <= 0 && t.Start == p.tok.Start {
			return
		}
		if opens != nil {
			depth += opens(previous, word)
		}
		previous = word
	}
	for p.tok.kind != endOfInput {
		p.next()
	}
}

func opensParenthesis(_, word string) int {
	switch word {
	case "(":
		return 1
	case ")":
		return -1
	}
	return 0
}

// opensBlock counts BEGIN and CASE against END. The word after one of them may take that back, as in END IF.
func opensBlock(previous, word string) int {
	switch previous + " " + word {
	case "BEGIN (", "BEGIN TRANSACTION":
		return -1
	case "END (", "END TRANSACTION", "END IF", "END WHILE", "END LOOP", "END FOR", "END REPEAT":
		return 1
	case "END CASE":
		return 0
	}
	switch word {
	case "BEGIN", "CASE":
		return 1
	case "END":
		return -1
	}
	return 0
}
