package notify

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dayend/internal/project"
	"dayend/internal/servertest"
)

func mailAt(url string) (s project.Settings) {
	s.Mail = project.Mail{URL: project.NewSecret(url), From: "日终批量 <dayend@bank.example>"}
	return s
}

// deliver mails a message, and returns it as it was received.
func deliver(t *testing.T, box servertest.Mailbox, m Message) servertest.Letter {
	t.Helper()
	must(t, Send(t.Context(), "", mailAt(box.URL), byMail, m))
	letters := box.Letters(t)
	if len(letters) != 1 {
		t.Fatalf("got %d letters", len(letters))
	}
	return letters[0]
}

func TestMail(t *testing.T) {
	for name, start := range map[string]func(testing.TB) servertest.Mailbox{"plain": servertest.SMTP, "starttls": servertest.STARTTLS, "smtps": servertest.SMTPS} {
		t.Run(name, func(t *testing.T) {
			box := start(t)
			t.Setenv("SSL_CERT_FILE", box.CA)
			m := failure
			m.Subject = strings.Repeat("客户主题加载失败", 12)
			m.Body += "\n.\nafter a lone dot\n"
			got := deliver(t, box, m)
			want := servertest.Letter{From: "dayend@bank.example", To: []string{byMail.Address}, Subject: m.Subject, Body: m.Body, Attachments: map[string]string{}}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if box.CA != "" {
				otherName := mailAt(strings.Replace(box.URL, "127.0.0.1", "localhost", 1))
				wantError(t, Send(t.Context(), "", otherName, byMail, m), "failed to verify certificate")
			}
		})
	}
}

func TestMailRefusals(t *testing.T) {
	box := servertest.SMTP(t)
	t.Run("wrong password", func(t *testing.T) {
		err := Send(t.Context(), "", mailAt(strings.Replace(box.URL, "s3cret", "mistaken", 1)), byMail, failure)
		if wantError(t, err, "535"); strings.Contains(err.Error(), "mistaken") {
			t.Errorf("%v holds the password", err)
		}
	})
	t.Run("password in clear", func(t *testing.T) {
		elsewhere := strings.Replace(box.URL, "127.0.0.1", "[::ffff:127.0.0.1]", 1) // a spelling that is not known as loopback
		wantError(t, Send(t.Context(), "", mailAt(elsewhere), byMail, failure), "offers no STARTTLS, so the password was not sent")
	})
	t.Run("header in the address", func(t *testing.T) {
		to := project.Recipient{By: project.ByMail, Address: "a@bank.example\r\nBcc: b@bank.example"}
		wantError(t, Send(t.Context(), "", mailAt(box.URL), to, failure), "failed to parse mail address")
	})
	if letters := box.Letters(t); len(letters) > 0 {
		t.Errorf("got %q", letters)
	}
}

func TestMailSubjectStaysText(t *testing.T) {
	got := deliver(t, servertest.SMTP(t), Message{Subject: "late\r\nBcc: other@bank.example\r\n\r\n" + servertest.Password, Body: "\xca\xa7\xb0\xdc\n"})
	if got.Subject != "late Bcc: other@bank.example ***" || got.Body != "失败\n" || !slices.Equal(got.To, []string{byMail.Address}) {
		t.Errorf("got %q", got)
	}
}

func TestAttachments(t *testing.T) {
	dir := t.TempDir()
	m := Message{Subject: "logs", Body: "it used " + servertest.Password}
	for name, content := range map[string]string{
		"加载.log":      ".LOGON td/etl,hunter2;\n\xca\xa7\xb0\xdc " + servertest.Password + "\n",
		"long.log":    "first\n" + strings.Repeat("0123456789\n", 200_000) + "last\n",
		"oneline.log": servertest.Password + strings.Repeat(".", maxAttachment-len(servertest.Password)+1),
	} {
		m.Attachments = append(m.Attachments, filepath.Join(dir, name))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	m.Attachments = append(m.Attachments, filepath.Join(dir, "gone.log"), filepath.Join(dir, "pipe"))

	got := deliver(t, servertest.SMTP(t), m)
	if len(got.Attachments) != 3 {
		t.Errorf("got %d attachments", len(got.Attachments))
	}
	if short := got.Attachments["加载.log"]; short != ".LOGON td/etl,***;\n\xca\xa7\xb0\xdc ***\n" {
		t.Errorf("got %q", short)
	}
	if long := got.Attachments["long.log"]; len(long) > maxAttachment || len(long) < maxAttachment-11 || !strings.HasPrefix(long, "0123") || !strings.HasSuffix(long, "last\n") {
		t.Errorf("got %d bytes that start with %.20q", len(long), long)
	}
	if line := got.Attachments["oneline.log"]; line == "" || strings.Trim(line, ".") != "" {
		t.Errorf("a cut through the password left %.20q", line)
	}
	for _, want := range []string{"it used ***", "gone.log: no such file", "pipe is not a plain file", "Only the last 1 MB of " + filepath.Join(dir, "long.log")} {
		if !strings.Contains(got.Body, want) {
			t.Errorf("%q lacks %q", got.Body, want)
		}
	}
}
