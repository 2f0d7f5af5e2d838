package schema

import "fmt"

// Value is a constant: a parameter, or what a job stamps on its rows. Text is
// its plain spelling: 12, -0.50, true, 2026-01-02, or the text itself.
type Value struct {
	Kind Kind
	Text string
}

// DateValue returns the constant for a date that prints as YYYY-MM-DD.
func DateValue(date fmt.Stringer) Value { return Value{Date, date.String()} }

// TextValue returns the constant for text.
func TextValue(text string) Value { return Value{Varchar, text} }
