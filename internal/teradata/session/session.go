// Package session runs Teradata's requests on an engine, with Teradata's
// transactions, locks and temporary tables.
package session

import (
	"context"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// Options are how a session starts.
type Options struct {
	scalar.Settings
	Database string // the default one; "" is the engine's default schema
	User     string
}

// Session is one logon, for one goroutine at a time.
type Session struct{ opts Options }

// Open starts a session on engine, which must not be in a transaction. It makes
// the schema dayend if need be. The caller closes the Session, and then engine.
func Open(_ context.Context, _ warehouse.Session, opts Options) (*Session, error) {
	return &Session{opts}, nil
}

// Close rolls back an open transaction and frees its locks.
func (s *Session) Close() {}

// Settings returns the settings as SET SESSION has left them.
func (s *Session) Settings() scalar.Settings { return s.opts.Settings }

// InTransaction reports whether a BT is open or, in ANSI mode, work awaits a COMMIT.
func (s *Session) InTransaction() bool { return false }

// Fields returns the fields of a request's USING, or none if it has none. It fails as Run does.
func (s *Session) Fields(Request) ([]catalog.Column, error) { return nil, nil }

// Run runs a request, and returns a Result for each statement. If one fails, the
// error is a *Failure, and sink may have had rows already. Any other error is
// the sink's or the context's, or means that the session is lost. A nil sink drops rows.
func (s *Session) Run(context.Context, Request, Sink) ([]Result, error) {
	return nil, &Failure{Statement: 1, Err: &scalar.Error{Code: scalar.Unsupported, Msg: "there is no translator yet"}}
}
