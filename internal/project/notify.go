package project

import (
	"cmp"
	"fmt"
	"maps"
	"net/mail"
	"path"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// Messaging is who is told of what, and how.
type Messaging struct {
	Mail     Mail
	SMS      string // a shell command, which is given a file
	Webhooks map[string]Webhook
	Notify   []Rule

	users  map[string]user
	groups map[string][]string
}

// Mail is the SMTP server.
type Mail struct {
	URL  Secret // smtp (with STARTTLS if it is offered) or smtps
	From string
}

// Webhook is an address that takes messages by POST.
type Webhook struct {
	URL    Secret
	Format string // one of webhookFormats
	Secret Secret // to sign with
}

var webhookFormats = []string{"generic", "dingtalk", "wecom", "feishu", "slack"}

type user struct{ email, mobile string }

// Event is a kind of thing that people can be told of.
type Event string

// The events.
const (
	Done      Event = "done"
	Failed    Event = "failed"
	Late      Event = "late"      // a deadline is missed, or will be
	Missing   Event = "missing"   // a file has not come in time
	Receiving Event = "receiving" // a file came and was not accepted
	Rejects   Event = "rejects"
	Warning   Event = "warning" // a check that only warns has failed
	Message   Event = "message" // a script asks for one
	Space     Event = "space"   // a disk or a warehouse is nearly full
	Trouble   Event = "trouble" // with dayend's own work, such as broken definitions
)

var events = []Event{Done, Failed, Late, Missing, Receiving, Rejects, Warning, Message, Space, Trouble}

// Rule sends some events to some people.
type Rule struct {
	On            []Event
	To            []Recipient
	Jobs          []string // patterns; none means every job, and events that have none
	AttachLog     bool
	Subject, Text string // put before dayend's own
}

// Channel is a way to send a message.
type Channel string

// The channels.
const (
	ByMail    Channel = "mail"
	BySMS     Channel = "sms"
	ByWebhook Channel = "webhook"
)

// Recipient is an e-mail address, a mobile number or a webhook's name.
type Recipient struct {
	By      Channel
	Address string
}

// Rules returns those that apply to an event of a job, or of none if job is nil.
func (m Messaging) Rules(event Event, job *Job) (rules []Rule) {
	all := m.Notify
	if job != nil {
		all = slices.Concat(job.Notify, all)
	}
	for _, rule := range all {
		if slices.Contains(rule.On, event) && (len(rule.Jobs) == 0 || job != nil && slices.ContainsFunc(rule.Jobs, job.fits)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// fits reports whether a pattern matches the job. A malformed one matches nothing.
func (j *Job) fits(pattern string) bool {
	own, _ := path.Match(pattern, j.Name)
	whole, _ := path.Match(pattern, j.Definition())
	return own || whole
}

var (
	messagingKeys = keys{
		{name: "mail", shape: mailKeys.shape(), doc: "The SMTP server."},
		{name: "sms", shape: aText, doc: "A command that sends a short message. It is given a file of the number and the text."},
		{name: "webhooks", shape: mapOf(webhookKeys.shape()), doc: "Chat robots and other addresses, by name."},
		{name: "users", shape: mapOf(userKeys.shape()), doc: "People, by name."},
		{name: "groups", shape: mapOf(names), doc: "Lists of users and webhooks, by name."},
		{name: "notify", shape: oneOrMore(siteRuleKeys.shape()), doc: "Who is told of what."},
	}
	mailKeys = keys{
		{name: "url", shape: aText, doc: "smtp://USER:${PASSWORD}@HOST:PORT, or smtps://."},
		{name: "from", shape: aText, doc: "The sender's address."},
	}
	webhookKeys = keys{
		{name: "url", shape: aText, doc: "Where to POST."},
		{name: "format", shape: shape{"enum": webhookFormats}, doc: "What is there. Default: generic."},
		{name: "secret", shape: aText, doc: "The key to sign with."},
	}
	userKeys = keys{
		{name: "description", shape: aScalar, doc: "Who this is."},
		{name: "email", shape: aText, doc: "An address."},
		{name: "mobile", shape: aScalar, doc: "A number for short messages."},
	}
	ruleKeys = keys{
		{name: "on", shape: oneOrMore(shape{"enum": events}), doc: "The events. Default: all but done."},
		{name: "to", shape: names, doc: "Users, groups, webhooks and e-mail addresses."},
		{name: "by", shape: oneOrMore(shape{"enum": []Channel{ByMail, BySMS}}), doc: "How users are reached. Default: mail."},
		{name: "attach_log", shape: aFlag, doc: "Attach the job's log to mail. Default: true."},
		{name: "subject", shape: aScalar, doc: "Text to start the subject with."},
		{name: "text", shape: aScalar, doc: "Text to start the message with."},
	}
	siteRuleKeys = append(keys{{name: "jobs", shape: names, doc: "Names or patterns. Default: all."}}, ruleKeys...)
)

func (r *reader) messaging(all fields, m *Messaging) {
	server := r.object(all.get("mail"), mailKeys)
	m.Mail.URL = r.secret(server.get("url"), "smtp", "smtps")
	parsed(r, server.get("from"), &m.Mail.From, parseEmail)
	if f := all.get("mail"); !f.empty() && (!m.Mail.URL.Stated() || !server.get("from").stated()) {
		r.fail(f, "mail needs both url and from")
	}
	m.SMS = r.text(all.get("sms"))
	for _, f := range r.named(all.get("webhooks")) {
		stated := r.object(f, webhookKeys)
		w := Webhook{r.secret(stated.get("url"), "https", "http"), cmp.Or(strings.ToLower(r.text(stated.get("format"))), "generic"), r.secret(stated.get("secret"))}
		if m.Webhooks[f.key] = w; !w.URL.Stated() || !slices.Contains(webhookFormats, w.Format) {
			r.fail(f, "webhook %s needs a url, and a format of %s", f.key, oneOf(webhookFormats))
		}
	}
	for _, f := range r.mapping(all.get("users")) {
		stated := r.object(f, userKeys)
		u := user{mobile: strings.Join(strings.Fields(r.text(stated.get("mobile"))), "")}
		parsed(r, stated.get("email"), &u.email, parseEmail)
		m.users[r.freeRecipient(f, m)] = u
	}
	for _, f := range r.mapping(all.get("groups")) {
		members := r.words(f)
		for _, member := range members {
			if _, isUser := m.users[member]; !isUser && !m.Webhooks[member].URL.Stated() {
				r.fail(f, "%s: there is no user or webhook %q%s", f.key, member, schema.DidYouMean(member, m.names()))
			}
		}
		m.groups[r.freeRecipient(f, m)] = members
	}
	m.Notify = r.rules(all.get("notify"), siteRuleKeys, m)
}

func parseEmail(text string) (string, error) {
	if _, err := mail.ParseAddress(text); err != nil {
		return "", fmt.Errorf("%q is not an e-mail address", text)
	}
	return text, nil
}

func (m *Messaging) names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(m.users)), slices.Sorted(maps.Keys(m.groups)), slices.Sorted(maps.Keys(m.Webhooks)))
}

func (r *reader) freeRecipient(f field, m *Messaging) string {
	name := strings.ToLower(f.key)
	if slices.Contains(m.names(), name) {
		r.fail(f, "%s is already a user, a group or a webhook", name)
	}
	return name
}

func (r *reader) rules(f field, known keys, m *Messaging) (rules []Rule) {
	for _, item := range r.list(f) {
		stated := r.object(item, known)
		rule := Rule{On: choices(r, stated.get("on"), events), Jobs: r.words(stated.get("jobs")), AttachLog: true,
			Subject: r.text(stated.get("subject")), Text: r.text(stated.get("text"))}
		if rule.On == nil {
			rule.On = events[1:]
		}
		r.flag(stated.get("attach_log"), &rule.AttachLog)
		by := choices(r, stated.get("by"), []Channel{ByMail, BySMS})
		if by == nil {
			by = []Channel{ByMail}
		}
		names := r.words(stated.get("to"))
		for _, name := range names {
			to, ok := m.recipients(name, by)
			if rule.To = append(rule.To, to...); !ok {
				r.fail(stated.get("to"), "to: there is no user, group or webhook %q in %s%s", name, SettingsFile, schema.DidYouMean(name, m.names()))
			} else if len(to) == 0 {
				r.fail(stated.get("to"), "to: %s cannot be reached by %s; give an email or a mobile", name, oneOf(by))
			}
		}
		if len(names) == 0 {
			r.fail(item, "notify: say whom, as in {on: failed, to: oncall}")
		}
		rules = append(rules, rule)
	}
	return rules
}

func choices[T ~string](r *reader, f field, known []T) (chosen []T) {
	for _, word := range r.words(f) {
		if chosen = append(chosen, T(word)); !slices.Contains(known, T(word)) {
			r.fail(f, "%s: %q is not %s", f.key, word, oneOf(known))
		}
	}
	return chosen
}

func (m *Messaging) recipients(name string, by []Channel) (to []Recipient, known bool) {
	if _, ok := m.Webhooks[name]; ok {
		return []Recipient{{ByWebhook, name}}, true
	}
	if u, ok := m.users[name]; ok {
		return slices.DeleteFunc([]Recipient{{ByMail, u.email}, {BySMS, u.mobile}}, func(r Recipient) bool {
			return r.Address == "" || !slices.Contains(by, r.By)
		}), true
	}
	if members, ok := m.groups[name]; ok {
		for _, member := range members {
			if _, nested := m.groups[member]; !nested {
				more, _ := m.recipients(member, by)
				to = append(to, more...)
			}
		}
		return to, true
	}
	_, err := parseEmail(name)
	return []Recipient{{ByMail, name}}, err == nil
}
