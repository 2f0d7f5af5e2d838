package apply

import (
	"fmt"

	"dayend/internal/quality"
)

// Plan is a list of steps to take in order, inside one transaction.
type Plan []Step

// Step is a statement or a guard.
type Step struct {
	SQL    string
	Effect Effect
	Guard  *quality.Guard
}

// Effect says what a statement's row count means to the table's readers.
type Effect uint8

// The effects.
const (
	Bookkeeping Effect = iota
	Writes             // rows or versions are added
	Retires            // rows are removed or replaced, or versions closed
)

func step(effect Effect, format string, args ...any) Plan {
	return Plan{{SQL: fmt.Sprintf(format, args...), Effect: effect}}
}

// Guarded returns a plan that enforces the guards.
func Guarded(guards ...quality.Guard) Plan {
	plan := make(Plan, len(guards))
	for i := range guards {
		plan[i].Guard = &guards[i]
	}
	return plan
}
