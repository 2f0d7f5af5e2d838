// Package notify sends one message, once, by mail, SMS or webhook, and reads
// the files by which scripts ask for one. Retrying is left to the caller.
package notify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// Message is what someone is told. Job and Date may be zero.
type Message struct {
	Event         project.Event
	Job           string
	Date          calendar.Date
	At            time.Time
	Subject, Body string
	Attachments   []string // absolute paths; mail only
}

// timeLimit bounds a send, whatever the channel.
var timeLimit = time.Minute

// Send delivers a message with its secrets hidden. It returns an error that
// never holds a secret, and that wraps the cause if ctx has ended.
func Send(ctx context.Context, home string, s project.Settings, to project.Recipient, m Message) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("not done after %v", timeLimit))
	defer cancel()
	redact := s.Redactor()
	m.Subject = oneLine(redact(readable(m.Subject)))
	m.Body = redact(readable(m.Body))

	var err error
	switch to.By {
	case project.ByMail:
		err = sendMail(ctx, s.Mail, to.Address, m, redact)
	case project.BySMS:
		err = sendSMS(ctx, home, s.SMS, to.Address, m.Subject)
	case project.ByWebhook:
		err = post(ctx, s.Webhooks[to.Address], m)
	default:
		err = errors.New("there is no such channel")
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		err = errors.New(clip(oneLine(redact(readable(err.Error()))), maxComplaint))
	}
	return fmt.Errorf("%s to %s: %w", to.By, oneLine(to.Address), err)
}

// maxComplaint is the most bytes of an error, which may quote a server or a command.
const maxComplaint = 500

// oneLine makes a text fit for a header or a line of a file.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// clip shortens a text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	const more = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(more)], "") + more
}

func notConfigured(what string) error {
	return fmt.Errorf("it is not configured; add %s to %s", what, project.SettingsFile)
}
