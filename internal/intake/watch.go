package intake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// Desk decides what becomes of what the watcher finds. It is called from one goroutine.
type Desk interface {
	Definitions() *project.Project

	// Receive moves the offer's files, or leaves them to be offered again after a sweep.
	Receive(Offer)

	// Message is given the name of a file in MessageDir.
	Message(name string)

	Trouble(error)
}

const (
	// settle is the time after a marker is closed in which its sender may still add a line.
	settle = 30 * time.Millisecond

	// small is the most bytes that are verified without a goroutine of their own.
	small = 1 << 20
)

// Watcher watches a home's ReceiveDir, QueueDir and MessageDir.
type Watcher struct {
	desk      Desk
	wake      chan struct{}
	verifiers chan struct{}

	mu     sync.Mutex
	closed map[string]time.Time // when the kernel said that each path was written and closed
	sights map[string]*sight    // by Identity
	stale  bool                 // offers may now get other answers

	next time.Time // when to look again
}

// sight is some files that have stood unchanged over several looks.
type sight struct {
	since, offered time.Time
	looks          int
	seen           bool // in this look

	verifying, verified bool
	checksum            string
	err                 error
}

// NewWatcher returns a watcher that has not started.
func NewWatcher(desk Desk) *Watcher {
	return &Watcher{desk: desk, wake: make(chan struct{}, 1), verifiers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		closed: map[string]time.Time{}, sights: map[string]*sight{}}
}

// Nudge makes the watcher offer again at once all that was left.
func (w *Watcher) Nudge() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stale = true
	w.poke()
}

// Vouch says that the file at a path is whole.
func (w *Watcher) Vouch(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed[path] = time.Now()
	w.poke()
}

func (w *Watcher) poke() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	home := w.desk.Definitions().Home
	if err := listen(ctx, w.Vouch, filepath.Join(home, ReceiveDir), filepath.Join(home, QueueDir), filepath.Join(home, MessageDir)); err != nil {
		w.desk.Trouble(fmt.Errorf("no file events, so only sweeps will find files: %w", err))
	}
	for ctx.Err() == nil {
		began := time.Now()
		if err := w.look(ctx, w.desk.Definitions()); err != nil {
			w.desk.Trouble(err)
		}
		time.Sleep(min(time.Since(began)/2, time.Second)) // a flood of events shares a few looks
		select {
		case <-ctx.Done():
		case <-w.wake:
		case <-time.After(time.Until(w.next)):
		}
	}
}

func (w *Watcher) look(ctx context.Context, p *project.Project) error {
	began := time.Now()
	w.next = began.Add(p.Intake.Sweep)
	w.mu.Lock()
	for _, s := range w.sights {
		if s.seen = false; w.stale {
			s.offered = time.Time{}
		}
	}
	w.stale = false
	w.mu.Unlock()
	defer w.forget(p, began)

	err := w.each(p, QueueDir, ".dir", func(name string) {
		if err := Readmit(p, name); err != nil {
			w.desk.Trouble(fmt.Errorf("%s: %w", filepath.Join(QueueDir, name), err))
		}
	})
	err = errors.Join(err, w.each(p, MessageDir, ".msg", w.desk.Message))
	listing, listErr := List(p, nil)
	if listErr != nil {
		return errors.Join(err, listErr)
	}
	// A later date never overtakes an earlier one that is on its way in, since it might start a new batch.
	held := map[*project.Job]bool{}
	verifying := calendar.Never
	for _, o := range listing.survey() {
		switch s, ready := w.examine(p, &o); {
		case ctx.Err() != nil:
		case !ready:
			if held[o.Job] = o.Job != nil && o.Err == nil; s.verifying {
				verifying = min(verifying, o.Date)
			}
		case o.Err == nil && (held[o.Job] || o.Date > verifying):
		case w.due(s.offered.Add(p.Intake.Sweep)):
			s.offered, o.Project = time.Now(), p
			w.desk.Receive(o)
		}
	}
	return err
}

// each calls take for the whole files with an ending in a folder.
func (w *Watcher) each(p *project.Project, dir, ending string, take func(name string)) error {
	names, err := Files(filepath.Join(p.Home, dir))
	for _, name := range names {
		if filepath.Ext(name) != ending {
			continue
		}
		path := []string{filepath.Join(p.Home, dir, name)}
		if _, s, _ := w.see(path); w.whole(p, path, s) && w.due(s.offered.Add(p.Intake.Sweep)) {
			s.offered = time.Now()
			take(name)
		}
	}
	return err
}

// due reports whether a time has come, and if not, sees to it that there is a look then.
func (w *Watcher) due(at time.Time) bool {
	if time.Now().Before(at) {
		if at.Before(w.next) {
			w.next = at
		}
		return false
	}
	return true
}

// see returns the identity of some files as they now are, and their size.
func (w *Watcher) see(paths []string) (identity string, _ *sight, size int64) {
	hash := xxh3.New()
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano(), info.Mode())
			size += info.Size()
		}
	}
	identity = fmt.Sprintf("%016x", hash.Sum64())
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sights[identity] == nil {
		w.sights[identity] = &sight{since: time.Now()}
	}
	w.sights[identity].seen = true
	return identity, w.sights[identity], size
}

// whole reports whether small files have been written to their end.
func (w *Watcher) whole(p *project.Project, paths []string, s *sight) bool {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil {
			return false
		}
		w.mu.Lock()
		closed := w.closed[path]
		w.mu.Unlock()
		if !closed.Before(info.ModTime()) && w.due(closed.Add(settle)) {
			continue
		}
		if !w.due(info.ModTime().Add(p.Intake.Quiet)) && !w.due(s.since.Add(p.Intake.Quiet)) { // a server's clock may be ahead
			return false
		}
	}
	return true
}

// examine completes an offer, and reports whether it is ready for the desk.
func (w *Watcher) examine(p *project.Project, o *Offer) (s *sight, ready bool) {
	dir := filepath.Join(p.Home, ReceiveDir)
	paths := o.All()
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	var size int64
	o.Identity, s, size = w.see(paths)
	// The survey read the markers before they were seen, so only a second look can tell that they had not changed.
	if s.looks++; s.looks == 1 {
		w.poke()
		return s, false
	}
	if !w.whole(p, paths[:len(o.Markers)], s) || o.open && !w.due(s.since.Add(p.Intake.Quiet)) {
		return s, false
	}
	if o.Err == nil {
		o.Err = o.measure(dir)
	}
	if fault, ok := errors.AsType[*Fault](o.Err); ok && fault.Short {
		w.due(time.Now().Add(min(time.Second, p.Intake.Quiet))) // a growing file sends no event
		return s, w.due(s.since.Add(p.Intake.Stall))
	} else if o.Err != nil {
		return s, true
	}
	w.verify(o.Delivery, dir, s, size)
	w.mu.Lock()
	defer w.mu.Unlock()
	o.Checksum, o.Err = s.checksum, s.err
	return s, s.verified
}

func (w *Watcher) verify(d Delivery, dir string, s *sight, size int64) {
	if s.verifying {
		return
	}
	work := func() {
		checksum, err := "", d.Verify(dir)
		if err == nil {
			checksum, err = d.Checksum(dir)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		s.checksum, s.err, s.verified = checksum, err, true
	}
	if s.verifying = true; size <= small {
		work()
		return
	}
	go func() {
		w.verifiers <- struct{}{}
		work()
		<-w.verifiers
		w.poke()
	}()
}

func (w *Watcher) forget(p *project.Project, began time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for identity, s := range w.sights {
		if _, isFault := errors.AsType[*Fault](s.err); !s.seen {
			delete(w.sights, identity)
		} else if s.err != nil && !isFault && !s.offered.IsZero() { // it may be readable by the next look
			s.verifying, s.verified, s.err = false, false, nil
		}
	}
	for path, closed := range w.closed {
		if began.Sub(closed) > p.Intake.Quiet {
			delete(w.closed, path)
		}
	}
}
