package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"dayend/internal/ledger"
	"dayend/internal/repository"
)

var errStopped = errors.New("dayend stopped before this had changed anything")

// Recover finds out how an attempt of an earlier dayend ended. It waits for a
// command that still runs, until ctx ends. It can be repeated, and leaves the
// outcome Running, with any reason, if it cannot tell.
func (s Site) Recover(ctx context.Context, a repository.Attempt) repository.Attempt {
	a.Message = ""
	if job, ok := s.Lookup(a.Job); ok && job.Output != nil && a.Connection != "" { // it has no ledger entry, and may have left files
		return ended(a, repository.Interrupted, errors.New("dayend stopped before this had finished"))
	} else if a.Connection != "" {
		return s.consultLedger(ctx, a, repository.Interrupted, errStopped)
	}
	return s.adopt(ctx, a)
}

// awaitLock takes a file's lock, or stops waiting for it when needless reports true.
func awaitLock(ctx context.Context, f *os.File, needless func() bool) error {
	for {
		if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if needless() {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// consultLedger settles an attempt by whether it committed. If it did not, it
// gets the given outcome and reason.
func (s Site) consultLedger(ctx context.Context, a repository.Attempt, outcome repository.Outcome, reason error) repository.Attempt {
	settings, ok := s.Connections[a.Connection]
	if !ok {
		return s.settle(a, nil, repository.Failed, fmt.Errorf("dayend stopped, and connection %s is no longer defined", a.Connection))
	}
	session, err := s.Databases.Prepared(ctx, settings)
	var entry *ledger.Entry
	if err == nil {
		defer session.Close()
		entry, err = ledger.Committed(ctx, session, a.ID)
	}
	if err != nil {
		return ended(a, repository.Running, fmt.Errorf("cannot tell whether it committed; the next run will find out: %w", err))
	}
	return s.settle(a, entry, outcome, reason)
}

// settle archives the files of an attempt that committed the entry, or else
// gives them back and ends it with the outcome and reason.
func (s Site) settle(a repository.Attempt, entry *ledger.Entry, outcome repository.Outcome, reason error) repository.Attempt {
	if entry == nil {
		if err := s.giveBack(&a, outcome == repository.Failed); err != nil {
			return ended(a, repository.Running, errors.Join(reason, err))
		}
		return ended(a, outcome, reason)
	}
	a.Checksum, a.Counts = entry.Checksum, entry.Counts
	if err := s.archive(a); err != nil {
		return ended(a, repository.Running, fmt.Errorf("it committed, but its files are not archived; the next run will try again: %w", err))
	}
	return ended(a, repository.Done, nil)
}
