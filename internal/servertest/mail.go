package servertest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Mailbox is a mailpit server, which takes mail for anyone.
type Mailbox struct {
	URL string // as dayend.yaml writes it, with the login
	CA  string // with TLS, the path of the certificate to name in SSL_CERT_FILE

	api string
}

// Letter is a message as it was received.
type Letter struct {
	From          string
	To            []string          // every recipient, open or blind
	Subject, Body string            // the body's lines end in \n
	Attachments   map[string]string // contents by name
}

// SMTP starts a mail server that offers no TLS.
func SMTP(t testing.TB) Mailbox {
	t.Helper()
	return mailpit(t, "smtp", "--smtp-auth-allow-insecure")
}

// STARTTLS starts a mail server that insists on STARTTLS.
func STARTTLS(t testing.TB) Mailbox {
	t.Helper()
	return secureMailpit(t, "smtp", "--smtp-require-starttls")
}

// SMTPS starts a mail server that speaks TLS from the start.
func SMTPS(t testing.TB) Mailbox {
	t.Helper()
	return secureMailpit(t, "smtps", "--smtp-require-tls")
}

func secureMailpit(t testing.TB, scheme, flag string) Mailbox {
	t.Helper()
	cert, key := certificate(t)
	box := mailpit(t, scheme, flag, "--smtp-tls-cert", cert, "--smtp-tls-key", key)
	box.CA = cert
	return box
}

func mailpit(t testing.TB, scheme string, flags ...string) Mailbox {
	t.Helper()
	command := append([]string{program(t, "mailpit"), "--disable-version-check", "--smtp-disable-rdns",
		"--database", filepath.Join(t.TempDir(), "mail.db"), "--smtp-auth-file", keep(t, "logins", []byte(User+":"+Password+"\n"))}, flags...)
	at := start(t, 2, func(at []string) []string {
		return slices.Concat(command, []string{"--smtp", at[0], "--listen", at[1]})
	})
	address := url.URL{Scheme: scheme, User: url.UserPassword(User, Password), Host: at[0]}
	return Mailbox{URL: address.String(), api: "http://" + at[1] + "/api/v1/"}
}

// Letters returns what has been received, the oldest first.
func (b Mailbox) Letters(t testing.TB) (letters []Letter) {
	t.Helper()
	type person struct{ Address string }
	var index struct{ Messages []struct{ ID string } }
	check(t, json.Unmarshal(b.get(t, "messages?limit=500"), &index))
	for _, entry := range slices.Backward(index.Messages) {
		var m struct {
			From          person
			To, Cc, Bcc   []person
			Subject, Text string
			Attachments   []struct{ PartID, FileName string }
		}
		check(t, json.Unmarshal(b.get(t, "message/"+entry.ID), &m))
		letter := Letter{From: m.From.Address, Subject: m.Subject, Body: strings.ReplaceAll(m.Text, "\r\n", "\n"), Attachments: map[string]string{}}
		for _, to := range slices.Concat(m.To, m.Cc, m.Bcc) {
			letter.To = append(letter.To, to.Address)
		}
		for _, a := range m.Attachments {
			letter.Attachments[a.FileName] = string(b.get(t, "message/"+entry.ID+"/part/"+a.PartID))
		}
		letters = append(letters, letter)
	}
	return letters
}

func (b Mailbox) get(t testing.TB, path string) []byte {
	t.Helper()
	response, err := http.Get(b.api + path)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if check(t, err); response.StatusCode != http.StatusOK {
		t.Fatalf("mailpit: %s: %s %s", path, response.Status, body)
	}
	return body
}
