package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"dayend/internal/project"
)

// maxAnswer is the most bytes that are read from a server or a command.
const maxAnswer = 64 << 10

// A redirect would take the message, and perhaps the token, to an address that nobody chose.
var webClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// call is one POST, which a format fills in.
type call struct {
	url    *url.URL
	header http.Header
	secret string // "" if it is not to be signed
	now    time.Time
}

func post(ctx context.Context, hook project.Webhook, m Message) error {
	f, known := formats[hook.Format]
	if !known || !hook.URL.Stated() {
		return notConfigured("it under webhooks")
	}
	address, err := hook.URL.Reveal()
	if err != nil {
		return err
	}
	c := call{header: http.Header{"Content-Type": {"application/json; charset=utf-8"}, "User-Agent": {"dayend"}}, now: time.Now()}
	if c.secret, err = hook.Secret.Reveal(); err != nil {
		return err
	}
	if c.url, err = url.Parse(address); err != nil || c.url.Host == "" {
		return errors.New("its url is not https://HOST/PATH")
	}
	body, err := f.body(c, m)
	if err != nil {
		return err
	}
	answer, err := c.send(ctx, body)
	if err == nil && f.verdict != nil {
		err = f.verdict(answer)
	}
	if err != nil {
		return errors.New(withoutTokens(err.Error(), c.url))
	}
	return nil
}

func (c call) send(ctx context.Context, body []byte) (answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header
	response, err := webClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the *url.Error around it quotes the address
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch response.StatusCode / 100 {
	case 2:
		return answer, err
	case 3:
		return nil, fmt.Errorf("%s; redirects are not followed, so give the final address", response.Status)
	}
	return nil, fmt.Errorf("%s %s", response.Status, answer)
}

// withoutTokens hides the parts of an address in which robots have their
// token, as a server may quote one by itself.
func withoutTokens(text string, u *url.URL) string {
	const shortestToken = 8
	tokens := []string{path.Base(u.Path)}
	for _, values := range u.Query() {
		tokens = append(tokens, values...)
	}
	for _, token := range tokens {
		if len(token) >= shortestToken {
			text = strings.NewReplacer(token, "***", url.QueryEscape(token), "***").Replace(text)
		}
	}
	return text
}
