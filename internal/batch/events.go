package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/intake"
	"dayend/internal/notify"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// event is something to put on record, and to tell people of.
type event struct {
	kind project.Event
	job  *project.Job // nil for the site's own
	date calendar.Date

	// key tells it from others of its kind. One that is raised again is dropped.
	key string

	// cause, if set, is shared with other events, of which a recipient hears only the first.
	cause string

	subject      string // if not the usual one
	text, advice string
	attempt      *repository.Attempt // whose logs may be attached
	attachments  []string
}

var headlines = map[project.Event]string{
	project.Done: "is done", project.Failed: "failed", project.Late: "is late", project.Missing: "lacks its file",
	project.Receiving: "a file was not accepted", project.Rejects: "rejected records", project.Message: "has a message",
	project.Space: "space is low", project.Trouble: "needs attention",
}

// raise adds an event and its messages to the next commit.
func (h *Home) raise(e event) {
	key := string(e.kind) + " " + e.key
	if h.raised[key] {
		return
	}
	if h.raised == nil {
		h.raised = map[string]bool{}
	}
	h.raised[key] = e.attempt == nil
	stored := repository.Event{Key: key, At: time.Now(), Kind: string(e.kind), Date: e.date, Text: h.redact(cmp.Or(e.text, headlines[e.kind]))}
	about := "dayend on " + h.Server()
	if e.job != nil {
		stored.Job, about = e.job.Name, strings.TrimSpace(e.job.Name+" "+e.date.String())
	}
	headline := h.redact(cmp.Or(e.subject, about+": "+headlines[e.kind]))
	if e.attempt == nil {
		h.watcher.Note(headline + ": " + strings.TrimPrefix(stored.Text, headline))
	}
	for _, rule := range h.Rules(e.kind, e.job) {
		m := repository.Message{Cause: cmp.Or(e.cause, key), Subject: h.redact(strings.TrimSpace(rule.Subject + " " + headline)), Attachments: e.attachments}
		m.Body = strings.TrimSpace(rule.Text + "\n\n" + stored.Text)
		if e.advice != "" {
			m.Body += "\n\nSee: " + e.advice
		}
		m.Body += fmt.Sprintf("\n\n%s, %s", h.Server(), h.clock(stored.At))
		if e.attempt != nil && rule.AttachLog {
			logs := h.Logs(*e.attempt)
			m.Attachments = logs[min(1, max(0, len(logs)-1)):] // a script job's own log says only what its steps' do
		}
		for _, to := range rule.To {
			m.Channel, m.Address = string(to.By), to.Address
			stored.Messages = append(stored.Messages, m)
		}
	}
	h.unsaved.Events = append(h.unsaved.Events, stored)
	signal(h.wake)
}

// trouble raises an error in dayend's own work, at most once a day.
func (h *Home) trouble(err error) {
	if err != nil {
		h.raise(event{kind: project.Trouble, key: h.today().String() + " " + h.redact(err.Error()), text: err.Error()})
	}
}

// requestKinds are the events that a .msg file's TYPE can stand for, by how it starts.
var requestKinds = []struct {
	start string
	kind  project.Event
}{{"d", project.Done}, {"f", project.Failed}, {"m", project.Missing}, {"record", project.Rejects}, {"e", project.Rejects}, {"r", project.Receiving}}

// Message turns a script's .msg file into an event, and removes it once that is on record.
func (d desk) Message(name string) {
	h := d.h
	h.mu.Lock()
	defer h.mu.Unlock()
	path := filepath.Join(h.Home, intake.MessageDir, name)
	e, err := h.requested(path)
	if err != nil {
		to := intake.Resting(h.Project, nil, intake.Unknown, []string{name})
		h.trouble(fmt.Errorf("%s: %w. It is now in %s", name, err, to))
		h.trouble(intake.Move(filepath.Dir(path), filepath.Join(h.Home, to), name))
	} else if h.raise(e); h.commit() == nil {
		h.trouble(os.Remove(path))
	}
}

func (h *Home) requested(path string) (event, error) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return event{}, cmp.Or(err, errors.New("it is not a plain file"))
	}
	f, err := os.Open(path)
	if err != nil {
		return event{}, err
	}
	defer f.Close()
	request, err := notify.ReadRequest(f)
	e := event{kind: project.Message, date: request.Date, key: fmt.Sprint(info.Name(), info.ModTime().UnixNano()),
		subject: request.Subject, text: strings.TrimSpace(request.Subject + "\n" + request.Content)}
	e.job, _ = h.Lookup(strings.ToLower(request.System + "." + request.Job))
	for _, known := range requestKinds {
		if strings.HasPrefix(strings.ToLower(request.Type), known.start) {
			if len(h.Rules(known.kind, e.job)) > 0 {
				e.kind = known.kind
			}
			break
		}
	}
	for _, attachment := range request.Attachments {
		if path, ok := h.attachable(attachment); ok {
			e.attachments = append(e.attachments, path)
		} else {
			e.text += fmt.Sprintf("\n%q is not attached: it is not a file under LOG or DATA", attachment)
		}
	}
	return e, err
}

// attachable keeps whoever can write a .msg file from mailing out logon files or the warehouse.
func (h *Home) attachable(name string) (string, bool) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(h.Home, name)
	}
	path, err := filepath.EvalSymlinks(name)
	for _, folder := range []string{"LOG", "DATA"} {
		root, rootErr := filepath.EvalSymlinks(filepath.Join(h.Home, folder))
		if err == nil && rootErr == nil && strings.HasPrefix(path, root+"/") {
			return path, true
		}
	}
	return "", false
}
