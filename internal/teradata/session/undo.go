package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
)

// mark is where a transaction stood before a request.
type mark struct {
	open                   bool
	defined                bool
	changes, entries, size int
	temporary              map[string]*catalog.Table
}

func (s *Session) mark() mark {
	return mark{s.InTransaction(), s.tx.defined, s.tx.changes, len(s.tx.entries), s.tx.size, s.temporary}
}

// savepoint lets PostgreSQL undo one request.
func (s *Session) savepoint(ctx context.Context) error {
	if !s.opts.ANSI || !s.onPostgres() || !s.tx.begun || s.whole {
		return nil
	}
	s.tx.saved = true
	return s.exec(ctx, "SAVEPOINT dayend_request")
}

// undo takes back a failed request, and in Teradata's mode its whole transaction.
// It reports whether earlier requests were undone, and fails only if the session is lost.
func (s *Session) undo(ctx context.Context, before mark, fault *scalar.Error, cause error) (earlier bool, lost error) {
	if !s.opts.ANSI || s.whole || slices.Contains([]int{errAbort, errAbortMessage, errDeadlock}, fault.Code) || errors.Is(cause, warehouse.ErrCommit) {
		return before.open, s.rollback(ctx)
	}
	var err error
	switch harmless := errors.As(cause, new(*scalar.Error)) && s.tx.changes == before.changes; {
	case before.changes == 0 || !s.tx.continues:
		s.tx.entries, s.tx.size, s.tx.defined = nil, 0, false
		return false, s.discard(ctx)
	case s.tx.saved:
		s.temporary, s.tx.saved = before.temporary, false
		clear(s.tx.tables)
		err = errors.Join(s.exec(ctx, "ROLLBACK TO dayend_request"), s.exec(ctx, "RELEASE dayend_request"))
	case !harmless:
		if s.tx.entries != nil {
			s.tx.entries, s.tx.size = s.tx.entries[:before.entries], before.size
		}
		err = s.replay(ctx)
	}
	if s.tx.defined = before.defined; err == nil {
		return false, nil
	}
	fault.Msg += fmt.Sprintf(" The request could not be undone alone (%v), so the whole transaction was rolled back.", err)
	lost = s.rollback(ctx)
	s.tx.doomed = refusal(scalar.Unsupported, "the transaction was rolled back when the request on line %d failed, so nothing of it can be committed; end it with ROLLBACK", fault.Line)
	return true, lost
}
