// Package schedule decides what may run, why something may not, and what a
// rerun must redo. It does no I/O and has no clock.
package schedule

import (
	"dayend/internal/calendar"
	"dayend/internal/project"
)

// State is where a run stands.
type State string

// The states.
const (
	Waiting State = "waiting"
	Running State = "running"
	Done    State = "done"
	Failed  State = "failed"
	Skipped State = "skipped"
	Stale   State = "stale" // its inputs have changed since, and it was not redone
)

// Settled reports whether nothing more is to happen unless an operator asks.
func (s State) Settled() bool { return s == Done || s == Skipped || s == Stale }

// Skip is the way that a run came to be skipped.
type Skip string

// The kinds of skip.
const (
	SkipOwn       Skip = "own"       // by an operator; its dependants are skipped too
	SkipCarry     Skip = "carry"     // by an operator; its dependants read the state before
	SkipInherited Skip = "inherited" // because an upstream was
)

// Redo is a run's part in a rerun that has not finished.
type Redo string

// The ways to redo a date.
const (
	Replay  Redo = "replay"   // later dates are taken back, and replayed after it
	InPlace Redo = "in place" // later dates are not touched
)

// Run is one job on one business date.
type Run struct {
	Job   *project.Job
	Date  calendar.Date
	State State
	Skip  Skip // if Skipped

	// Fingerprint is that of the definition that last completed the run. It is ""
	// if none has.
	Fingerprint string
	Attempts    int

	Redo    Redo
	Named   bool // it takes a corrected file, as the operator named this very run; or reads its live source again
	Tainted bool // it is redone only to put its table back, and ends Stale

	Cued     bool  // an operator has told it to go, whatever the clock and the sender say
	Failures int   // in a row, while it is being retried
	RetryAt  int64 // in microseconds since 1970
}

// TakenOver is the Fingerprint of a run that another scheduler completed.
const TakenOver = "taken over"

func (r *Run) String() string { return r.Job.Name + " " + r.Date.String() }

// Ran reports whether the run has ever completed.
func (r *Run) Ran() bool { return r.Fingerprint != "" }

// skipsDependants reports whether what is bound to r is skipped with it.
func (r *Run) skipsDependants() bool { return r.State == Skipped && r.Skip != SkipCarry }

// Compare orders runs by date, and upstream first.
func Compare(a, b *Run) int {
	if a.Date != b.Date {
		return int(a.Date - b.Date)
	}
	return a.Job.Index - b.Job.Index
}

// Record is the stored state of a project's jobs.
type Record struct {
	// Runs may leave out old dates, but has every run of a job from one that ran onward.
	Runs []Run

	// Firsts has the first date that each job was asked for, by name.
	Firsts map[string]calendar.Date

	// Seconds is how long each job usually takes, by name. Changes leaves it out.
	Seconds map[string]float64
}
