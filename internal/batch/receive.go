package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/repository"
	"dayend/internal/schedule"
)

// desk is the home as the watcher of files sees it.
type desk struct{ h *Home }

func (d desk) Definitions() *project.Project { return d.h.Current().Project }

func (d desk) Trouble(err error) {
	d.h.mu.Lock()
	defer d.h.mu.Unlock()
	d.h.trouble(err)
}

func (d desk) Receive(o intake.Offer) {
	h := d.h
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil || o.Project != h.Project { // the new definitions get an offer of their own
		return
	}
	err := o.Err
	if err == nil {
		o.Job = h.taker(o.Job, o.Date, o.Names())
		err = h.judge(o)
	}
	switch fault, isFault := errors.AsType[*intake.Fault](err); {
	case err == nil:
		err = h.accept(o)
	case errors.Is(err, errLater):
		return
	case isFault:
		err = h.refuse(o, fault)
	}
	if err != nil {
		h.raise(event{kind: project.Receiving, job: o.Job, date: o.Date, key: "stuck " + o.Identity, text: fmt.Sprintf("%s stays in %s: %v", o, intake.ReceiveDir, err)})
	}
}

var errLater = errors.New("not yet")

// judge returns nil if a verified delivery is to be accepted.
func (h *Home) judge(o intake.Offer) error {
	job, date := o.Job, o.Date
	fault := func(fate intake.Fate, format string, args ...any) error {
		return &intake.Fault{Fate: fate, Reason: o.String() + ": " + fmt.Sprintf(format, args...)}
	}
	runs, err := h.older(h.life, []*project.Job{job}, Selection{From: date, Through: date})
	if err != nil {
		return err
	}
	r := cmp.Or(append(runs, h.board.Run(job, date))...)
	switch queued, isQueued := intake.QueuedChecksum(h.Home, intake.Queued(job.Name, date)); {
	case job.Disabled, date > h.today()+1:
		return errLater
	case r != nil && r.State == schedule.Failed && r.Ran():
		return fault("", "the rerun of %s has failed. To use this instead: %s", r, rerunOf(r))
	case r != nil && (r.State == schedule.Running || r.Redo != "" && r.State != schedule.Failed || r.Cued && !isQueued && r.Attempts == 0 && job.Kind == project.Load) || h.paused[job.Name]:
		h.waitsForRun[job.Name] = true
		return errLater
	case r != nil && r.Ran():
		switch done, err := h.accepted(h.life, job, &project.Table{}, date); {
		case err != nil:
			return err
		case done.Checksum == o.Checksum:
			return fault(intake.Duplicate, "%s is done with the same content", r)
		}
		return fault("", "%s is done, with other content. To use this instead: %s", r, rerunOf(r))
	case r != nil && r.State.Settled():
		return fault("", "%s was %s. To run it after all: %s", r, r.State, rerunOf(r))
	case date < job.Start || job.Every.Regular() && !job.Every.Due(date):
		return fault(intake.Bypass, "%s is not due on %s; it runs every %s", job.Name, date, job.Every)
	case r == nil && h.board.Passed(job, date) && job.Every.Regular():
		return fault(intake.Bypass, "%s is before the dates that dayend has of %s", date, job.Name)
	case r == nil && h.board.Passed(job, date):
		return fault("", "the batch has gone past this date. To fit it in: %s", rerunOf(&schedule.Run{Job: job, Date: date}))
	case isQueued && queued == o.Checksum && r != nil && r.State != schedule.Failed:
		return fault(intake.Duplicate, "the same content is already queued for %s", r)
	}
	table := h.board.Table(job, date)
	if pending := h.board.Pending(job); pending != 0 && pending < date { // that one will be the first
		table = job.Table
	}
	if err := misfit(job, table, date, o.Names()); err != nil {
		return fault("", "%v", err)
	}
	return nil
}

// accept queues a delivery and opens its date. The queue's folder is the record
// that counts: after a crash, reopen does the rest.
func (h *Home) accept(o intake.Offer) error {
	var receipts []repository.Receipt
	for _, item := range o.Items {
		info, err := os.Stat(filepath.Join(h.Home, intake.ReceiveDir, item.Name))
		if err != nil {
			return err
		}
		receipts = append(receipts, repository.Receipt{Job: o.Job.Name, Date: o.Date, Name: item.Name, Size: info.Size(), Records: item.Rows,
			Arrived: info.ModTime(), Received: time.Now(), Location: intake.Queued(o.Job.Name, o.Date)})
	}
	if err := intake.Enqueue(h.Project, o.Delivery, o.Checksum); err != nil {
		return err
	}
	h.unsaved.Receipts = append(h.unsaved.Receipts, receipts...)
	h.watcher.Note(fmt.Sprintf("received %s for %s %s", o, o.Job.Name, o.Date))
	if r := h.board.Open(o.Job, o.Date); r != nil {
		h.revive(r)
	}
	if o.Job.Table != nil {
		for _, sharer := range o.Job.Table.SharedFile {
			if h.wants(sharer, o.Date) {
				h.board.Open(sharer, o.Date)
			}
		}
	}
	signal(h.wake)
	return nil
}

// revive lets a run start afresh, as new files have come.
func (h *Home) revive(r *schedule.Run) {
	r.State, r.Failures, r.RetryAt = schedule.Waiting, 0, 0
	h.board.Touch(r)
}

// cameAfterFailure reports whether a failed run's folder in the queue is newer than its last attempt.
func (h *Home) cameAfterFailure(r *schedule.Run) bool {
	attempts, _ := h.attempts(h.life, r.Job, r.Date) // if it cannot be told, an operator decides
	info, err := os.Stat(filepath.Join(h.Home, intake.Queued(r.Job.Name, r.Date)))
	return err == nil && len(attempts) > 0 && info.ModTime().After(attempts[len(attempts)-1].Started)
}

// refuse puts the event on record before the files move, so that none goes unreported.
func (h *Home) refuse(o intake.Offer, fault *intake.Fault) error {
	e := event{kind: project.Receiving, job: o.Job, date: o.Date, key: o.Identity, text: fault.Reason}
	if fault.Fate == "" {
		h.raise(e)
		return nil
	}
	to := intake.Resting(h.Project, o.Job, fault.Fate, o.All())
	e.text += ". It is now in " + to
	if h.raise(e); h.commit() != nil {
		return nil //nolint:nilerr // the driver reports it, and the offer comes again
	}
	return intake.Move(filepath.Join(h.Home, intake.ReceiveDir), filepath.Join(h.Home, to), o.All()...)
}

// invoke does what the old agent was asked.
func (h *Home) invoke(from, name string) error {
	p := h.Current().Project
	run, _, err := intake.Invoked(p, name)
	if err != nil {
		return err
	}
	if run.Job.Disabled {
		return errors.New("that job is disabled")
	}
	if path := filepath.Join(p.Home, intake.QueueDir, name); intake.Exists(path) {
		h.files.Vouch(path)
		return nil
	}
	if listing, err := intake.List(p, nil); err != nil {
		return err
	} else if d, _ := listing.Find(run.Job, "", run.Date); !d.Empty() { // it has been taken from the queue already
		return nil
	}
	_, err = h.Do(h.life, Request{Action: ActTrigger, Who: "INVOKE from " + from,
		Selection: Selection{Patterns: []string{run.Job.Name}, From: run.Date, Through: run.Date}}, h.watcher)
	return err
}
