package batch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/cleanup"
	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/remote"
	"dayend/internal/schedule"
)

// unattended is what only serve needs.
type unattended struct {
	serving bool
	since   time.Time
	fired   calendar.Date // the latest that a timer has reached

	reloading sync.Mutex // taken before editing
	stamp     string     // of the definitions that were last read
	broken    error      // their mistakes
	viewsRead sync.Map   // with them, by connection

	files       *intake.Watcher
	waitsForRun map[string]bool // jobs for which files have come while they run
	watched     []*project.Job  // those with a deadline or a file_by
	raised      map[string]bool // events, by key
}

// Serve runs the batch unattended, in a home that is open to Attend, until that
// is told to stop. It calls ready once it takes requests and files.
func (h *Home) Serve(ready func()) error {
	if err := h.startServing(); err != nil {
		return err
	}
	h.background.Go(func() { h.files.Run(h.life) })
	h.background.Go(h.deliverPost)
	h.background.Go(h.watchDefinitions)
	h.background.Go(h.scanRemotes)
	h.every(func(s project.Settings) time.Duration { return s.Intake.Sweep }, h.checkTimes)
	h.every(func(s project.Settings) time.Duration { return s.Intake.Sweep }, h.retryBroken)
	h.every(func(s project.Settings) time.Duration { return 6 * s.Intake.Sweep }, h.checkSpace)
	h.every(func(s project.Settings) time.Duration { return 6 * s.Intake.Sweep }, h.checkViews)
	h.every(func(project.Settings) time.Duration { return time.Hour }, h.tidy)
	ready()
	<-h.life.Done()
	return nil
}

func (h *Home) startServing() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, dir := range []string{intake.ReceiveDir, intake.QueueDir, intake.ProcessDir, intake.MessageDir} {
		if err := os.MkdirAll(filepath.Join(h.Home, dir), 0o750); err != nil {
			return err
		}
	}
	h.files, h.waitsForRun, h.since = intake.NewWatcher(desk{h}), map[string]bool{}, time.Now()
	if len(h.Named) > 0 && h.stamp == project.Stamp(h.Home, nil) {
		h.stamp = project.Stamp(h.Home, h.Named)
	}
	if h.Agent.Listen != "" {
		listener, err := net.Listen("tcp", h.Agent.Listen)
		if err != nil {
			return fmt.Errorf("agent: %w", err)
		}
		h.watcher.Note("taking INVOKE on " + listener.Addr().String())
		go intake.ServeAgent(h.life, listener, func() []netip.Prefix { return h.Current().Agent.Allow }, h.invoke)
	}
	h.serving = true
	h.reopen()
	h.turn()
	signal(h.wake)
	return h.listen()
}

// reopen opens, on a new board, every date that a run, a file or a timer has opened.
func (h *Home) reopen() {
	h.board.Unattended()
	waiting, strays := intake.Waiting(h.Project)
	for _, dir := range strays {
		h.raise(event{kind: project.Receiving, key: dir, text: dir + " has files for a job that is no longer defined. Send them again, or remove it"})
	}
	for _, at := range waiting {
		switch r := h.board.Open(at.Job, at.Date); {
		case r == nil:
		case r.State == schedule.Failed && h.cameAfterFailure(r):
			h.revive(r)
		case r.State == schedule.Skipped:
			h.trouble(h.passOn(at.Job, at.Date))
		}
	}
	h.watched = nil
	for _, job := range h.Jobs {
		if h.fire(job); (job.Deadline != nil || job.FileBy != nil) && !job.Disabled {
			h.watched = append(h.watched, job)
		}
	}
}

// every does a chore now, and then after each interval.
func (h *Home) every(interval func(project.Settings) time.Duration, chore func()) {
	h.background.Go(func() {
		for chore(); sleep(h.life, interval(h.Current().Settings)); {
			chore()
		}
	})
}

// watchDefinitions polls, as jobs/ is a tree that may be on NFS or be swapped by a link.
func (h *Home) watchDefinitions() {
	for rest := time.Duration(0); sleep(h.life, max(500*time.Millisecond, rest)); {
		began := time.Now()
		stamp := h.currentStamp()
		rest = min(300*time.Since(began), time.Minute)
		h.mu.Lock()
		changed := stamp != h.stamp
		h.mu.Unlock()
		if changed && sleep(h.life, 200*time.Millisecond) && stamp == h.currentStamp() { // a checkout has finished
			h.reload(h.life)
		}
	}
}

// retryBroken reads broken definitions again, as the mistake may be in a .sql file that the stamp does not know of.
func (h *Home) retryBroken() {
	h.mu.Lock()
	broken := h.broken != nil
	if h.mu.Unlock(); broken {
		h.reload(h.life)
	}
}

func (h *Home) currentStamp() string {
	site := h.Current()
	return project.Stamp(site.Home, site.Named)
}

// reload reads the definitions again if they have changed. Broken ones are reported, and the last good stay.
func (h *Home) reload(ctx context.Context) {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	if h.purpose != Attend || !h.editing.TryLock() { // a rerun's first load may be long, and the watch tries again
		return
	}
	defer h.editing.Unlock()
	old, stamp := h.Current(), h.currentStamp()
	if stamp == h.stamp && h.broken == nil {
		return
	}
	p, err := project.Open(old.Home, h.views(ctx, old.Home))
	if err == nil && p.Repository != old.Repository {
		err = project.Problems{{Pos: project.Pos{File: project.SettingsFile}, Msg: "the repository changes only when serve is started again"}}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if problems, ok := errors.AsType[project.Problems](err); ok {
		h.stamp, h.broken = stamp, problems
		h.raise(event{kind: project.Trouble, key: fmt.Sprintf("definitions %x", stamp), advice: "dayend check",
			text: "the definitions have mistakes, so the last good ones stay in force:\n" + problems.Error()})
		return
	}
	if err == nil {
		h.Project = p
		if err = h.refresh(ctx, calendar.Never); err != nil {
			h.Project = old.Project
		}
	}
	if err != nil {
		h.trouble(fmt.Errorf("the definitions cannot be read again yet: %w", err))
		return
	}
	h.stamp, h.broken, h.redact = stamp, nil, p.Redactor()
	h.trouble(h.define())
	h.shareFiles()
	h.files.Nudge()
	h.watcher.Note(fmt.Sprintf("read the definitions again: %d jobs", len(p.Jobs)))
}

// scanRemotes gives each remote a goroutine, so that a dead one holds up no other.
func (h *Home) scanRemotes() {
	var scanning sync.Map
	for again := true; again; again = sleep(h.life, 2*time.Second) {
		for _, r := range h.Current().Remotes {
			if _, begun := scanning.LoadOrStore(r.Name, true); !begun {
				h.background.Go(func() {
					h.scan(r.Name)
					scanning.Delete(r.Name)
				})
			}
		}
	}
}

// scan scans a remote for as long as it is defined. One failure may be a hiccup, so it takes two to raise an event.
func (h *Home) scan(name string) {
	for failed := false; ; {
		site := h.Current()
		at := slices.IndexFunc(site.Remotes, func(r project.Remote) bool { return r.Name == name })
		if at < 0 {
			return
		}
		_, err := remote.Scan(h.life, site.Remotes[at], filepath.Join(site.Home, intake.ReceiveDir), filepath.Join(site.Home, "state", "remotes", name))
		if err != nil && failed && h.life.Err() == nil {
			h.mu.Lock()
			h.raise(event{kind: project.Receiving, key: "remote " + name + " " + h.today().String(), text: fmt.Sprintf("remote %s: %v", name, err)})
			h.mu.Unlock()
		}
		if failed = err != nil; !sleep(h.life, site.Remotes[at].Every) {
			return
		}
	}
}

// tidy does what is needed about once an hour.
func (h *Home) tidy() {
	site := h.Current()
	err := cleanup.Run(h.life, site.Project, h.repository)
	h.editing.Lock()
	defer h.editing.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return
	}
	h.trouble(err)
	h.checkCalendars()
	if time.Since(h.since) > time.Minute { // so that neither grows without end
		h.raised = nil
		h.trouble(h.refresh(h.life, calendar.Never))
	}
}
