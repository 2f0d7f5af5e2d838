package notify

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

var failure = Message{
	Event: project.Failed, Job: "dw.customer", Date: calendar.On(2026, 1, 2), At: time.Date(2026, 1, 3, 3, 4, 5, 0, time.UTC),
	Subject: "dw.customer 加载失败", Body: "第 3 行有误\nsee the log",
}

var (
	byMail    = project.Recipient{By: project.ByMail, Address: "oncall@bank.example"}
	bySMS     = project.Recipient{By: project.BySMS, Address: "13800000000"}
	byWebhook = project.Recipient{By: project.ByWebhook, Address: "ops"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func hurry(t *testing.T, limit time.Duration) {
	usual := timeLimit
	timeLimit = limit
	t.Cleanup(func() { timeLimit = usual })
}

func TestNotConfigured(t *testing.T) {
	for to, want := range map[project.Recipient]string{
		byMail:         "mail to oncall@bank.example: it is not configured; add mail to dayend.yaml",
		bySMS:          "add sms to dayend.yaml",
		byWebhook:      "webhook to ops: it is not configured",
		{By: "pigeon"}: "no such channel",
	} {
		wantError(t, Send(t.Context(), t.TempDir(), project.Settings{}, to, failure), want)
	}
}

func TestUnusableAddress(t *testing.T) {
	for _, c := range []struct {
		settings project.Settings
		to       project.Recipient
		want     string
	}{
		{mailAt("smtp://etl:${NO_SUCH_PASSWORD}@127.0.0.1"), byMail, "NO_SUCH_PASSWORD is not set"},
		{mailAt("smtp://etl:hunter2%zz@127.0.0.1"), byMail, "its url is not smtp://"},
		{hookAt("http://127.0.0.1/hunter2%zz", "slack", ""), byWebhook, "its url is not https://"},
	} {
		err := Send(t.Context(), "", c.settings, c.to, failure)
		if wantError(t, err, c.want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v holds a secret", err)
		}
	}
}

func TestSilentChannel(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	at := silent.Addr().String()
	for name, c := range map[string]struct {
		settings project.Settings
		to       project.Recipient
	}{
		"smtp":    {mailAt("smtp://" + at), byMail},
		"smtps":   {mailAt("smtps://" + at), byMail},
		"webhook": {hookAt("http://"+at, "generic", ""), byWebhook},
		"sms":     {smsBy("sleep 60; :"), bySMS},
	} {
		t.Run(name, func(t *testing.T) {
			began := time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(100*time.Millisecond, cancel)
			if err := Send(ctx, t.TempDir(), c.settings, c.to, failure); !errors.Is(err, context.Canceled) {
				t.Errorf("a canceled send returned %v", err)
			}
			hurry(t, 200*time.Millisecond)
			wantError(t, Send(t.Context(), t.TempDir(), c.settings, c.to, failure), "not done after 200ms")
			if took := time.Since(began); took > 10*time.Second {
				t.Errorf("they took %v", took)
			}
		})
	}
}
