package syntax

import "fmt"

// Error is a syntax error.
type Error struct {
	Pos          Pos
	Line, Column int    // counted from 1
	Message      string // what was expected and what was found
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }
