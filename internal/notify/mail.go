package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"dayend/internal/project"
)

var mailPorts = map[string]string{"smtp": "25", "smtps": "465"}

func sendMail(ctx context.Context, server project.Mail, to string, m Message, redact func(string) string) error {
	if !server.URL.Stated() {
		return notConfigured("mail")
	}
	address, err := server.URL.Reveal()
	if err != nil {
		return err
	}
	u, err := url.Parse(address)
	if err != nil || mailPorts[u.Scheme] == "" || u.Hostname() == "" {
		return errors.New("its url is not smtp://USER:${PASSWORD}@HOST:PORT or smtps://")
	}
	letter, err := compose(server.From, to, m, redact)
	if err != nil {
		return err
	}
	client, err := mailClient(ctx, u)
	if err != nil {
		return err
	}
	switch err = client.DialAndSendWithContext(ctx, letter); {
	case letter.IsDelivered(): // a failed goodbye must not have it sent again
		return nil
	case errors.Is(err, smtp.ErrUnencrypted):
		return fmt.Errorf("%s offers no STARTTLS, so the password was not sent; use smtps://, or a relay that needs no password", u.Host)
	}
	return err
}

// mailClient returns a client whose connection closes when ctx ends.
func mailClient(ctx context.Context, u *url.URL) (*mail.Client, error) {
	dial, policy := new(net.Dialer).DialContext, mail.TLSOpportunistic
	if u.Scheme == "smtps" {
		dial, policy = new(tls.Dialer).DialContext, mail.NoTLS // which means no STARTTLS
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy),
		mail.WithTimeout(2 * timeLimit), // so that ctx ends first
		mail.WithDialContextFunc(func(_ context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), mailPorts[u.Scheme])))
			if err == nil {
				context.AfterFunc(ctx, func() { conn.Close() })
			}
			return conn, err
		}),
	}
	if password, ok := u.User.Password(); ok {
		// Both refuse to work without TLS, except on loopback.
		options = append(options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin),
			mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(u.Hostname(), options...)
}

func compose(from, to string, m Message, redact func(string) string) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(from), letter.To(to)); err != nil {
		return nil, err
	}
	letter.Subject(m.Subject)
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // asks for no out-of-office replies
	var notes strings.Builder
	for _, path := range m.Attachments {
		content, cut, err := ending(path)
		if err == nil {
			err = letter.AttachReader(oneLine(readable(filepath.Base(path))), strings.NewReader(redact(string(content))))
		}
		if err != nil {
			fmt.Fprintf(&notes, "\n\nNot attached: %v", err)
		} else if cut {
			fmt.Fprintf(&notes, "\n\nOnly the last 1 MB of %s is attached.", path)
		}
	}
	letter.SetBodyString(mail.TypeTextPlain, m.Body+redact(readable(notes.String())))
	return letter, nil
}

const maxAttachment = 1 << 20

// ending returns a file, or the end of a long one. That starts at a line, or
// failing that well past the cut, because half a secret would not be recognized.
func ending(path string) (content []byte, cut bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, err
	} else if !info.Mode().IsRegular() {
		return nil, false, fmt.Errorf("%s is not a plain file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	start := max(0, info.Size()-maxAttachment)
	content, err = io.ReadAll(io.NewSectionReader(f, start, maxAttachment))
	if start > 0 {
		margin := content[:min(len(content), 4<<10)]
		content = content[cmp.Or(bytes.IndexByte(margin, '\n')+1, len(margin)):]
	}
	return content, start > 0, err
}
