package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"dayend/internal/project"
)

const token = "0a1b2c3d-token"

func hookAt(url, format, secret string) (s project.Settings) {
	s.Webhooks = map[string]project.Webhook{"ops": {URL: project.NewSecret(url), Format: format, Secret: project.NewSecret(secret)}}
	return s
}

type posted struct {
	*http.Request
	body string
}

// exchange sends a message to a server that gives one answer to everything.
func exchange(t *testing.T, format, secret string, m Message, status int, answer string) (posted, error) {
	t.Helper()
	posts := make(chan posted, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- posted{r, string(body)}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	err := Send(t.Context(), "", hookAt(server.URL+"/send?key="+token, format, secret), byWebhook, m)
	if len(posts) != 1 {
		t.Fatalf("got %d requests, and %v", len(posts), err)
	}
	return <-posts, err
}

var accepted = map[string]string{
	"generic": "", "slack": "ok", "dingtalk": `{"errcode":0,"errmsg":"ok"}`, "wecom": `{"errcode":0,"errmsg":"ok"}`,
	"feishu": `{"StatusCode":0,"StatusMessage":"success","code":0,"data":{},"msg":"success"}`,
}

func accept(t *testing.T, format, secret string, m Message) posted {
	t.Helper()
	p, err := exchange(t, format, secret, m, http.StatusOK, accepted[format])
	must(t, err)
	return p
}

// shown returns the text that a chat would show.
func shown(t *testing.T, format string, p posted) string {
	t.Helper()
	var body map[string]any
	must(t, json.Unmarshal([]byte(p.body), &body))
	switch format {
	case "slack":
		return body["text"].(string)
	case "feishu":
		return body["content"].(object)["text"].(string)
	}
	return body["text"].(object)["content"].(string)
}

func TestPayloads(t *testing.T) {
	const text = `"dw.customer 加载失败\n第 3 行有误\nsee the log"`
	for format, want := range map[string]string{
		"generic":  `{"event":"failed","job":"dw.customer","date":"2026-01-02","at":"2026-01-03T03:04:05Z","subject":"dw.customer 加载失败","body":"第 3 行有误\nsee the log"}`,
		"dingtalk": `{"msgtype":"text","text":{"content":` + text + `}}`,
		"wecom":    `{"msgtype":"text","text":{"content":` + text + `}}`,
		"feishu":   `{"content":{"text":` + text + `},"msg_type":"text"}`,
		"slack":    `{"mrkdwn":false,"text":` + text + `}`,
	} {
		p := accept(t, format, "", failure)
		if p.body != want || p.Method != http.MethodPost || p.RequestURI != "/send?key="+token || !strings.HasPrefix(p.Header.Get("Content-Type"), "application/json") {
			t.Errorf("%s: got %s %s %v %s", format, p.Method, p.RequestURI, p.Header, p.body)
		}
	}
	if p := accept(t, "generic", "", Message{Event: project.Space, At: failure.At, Subject: "pwd=hunter2"}); p.body != `{"event":"space","at":"2026-01-03T03:04:05Z","subject":"pwd=***","body":""}` {
		t.Errorf("with no job, got %s", p.body)
	}
}

func TestSignatures(t *testing.T) {
	t.Setenv("ROBOT_SECRET", "SECabc")
	p := accept(t, "generic", "${ROBOT_SECRET}", failure)
	mac := hmac.New(sha256.New, []byte("SECabc"))
	mac.Write([]byte(p.body))
	if got := p.Header.Get("X-Dayend-Signature"); got != "sha256="+hex.EncodeToString(mac.Sum(nil)) {
		t.Errorf("generic: got %s", got)
	}
	if query := accept(t, "dingtalk", "${ROBOT_SECRET}", failure).URL.Query(); query.Get("key") != token || query.Get("sign") == "" {
		t.Errorf("dingtalk: got %v", query)
	}

	// These two were worked out with openssl dgst -sha256 -hmac.
	c := call{url: &url.URL{}, secret: "SECabc", now: time.Unix(1767409445, 0)}
	_, err := dingTalk(c, failure)
	if query := c.url.Query(); err != nil || query.Get("timestamp") != "1767409445000" || query.Get("sign") != "d50iN1jPSBaBO6nEfwzunrRXSUTo8dLG4ZGOHABFmfg=" {
		t.Errorf("dingtalk: got %v, %v", query, err)
	}
	body, err := feishu(c, failure)
	if err != nil || !strings.HasSuffix(string(body), `"sign":"3GVwmIpENLwNEfvp61ponmFgLL42yW29/1dP/18ZUSE=","timestamp":"1767409445"}`) {
		t.Errorf("feishu: got %s, %v", body, err)
	}
}

func TestTextStaysText(t *testing.T) {
	m := Message{Subject: `<!channel> <@all> <at user_id="all"></at> [here](x) & so`}
	broken := "<\u200b!channel> <\u200b@all> <\u200bat user_id=\"all\"><\u200b/at> [here]\u200b(x) & so"
	for format, want := range map[string]string{
		"slack": `&lt;!channel&gt; &lt;@all&gt; &lt;at user_id="all"&gt;&lt;/at&gt; [here](x) &amp; so`,
		"wecom": broken, "feishu": broken, "dingtalk": m.Subject,
	} {
		if got := shown(t, format, accept(t, format, "", m)); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

func TestLongText(t *testing.T) {
	for format, limit := range map[string]int{"dingtalk": 20000, "feishu": 20000, "slack": 4000, "wecom": 2048} {
		for _, unit := range []string{"错", "<", "\x01"} {
			p := accept(t, format, "SECabc", Message{Subject: "long", Body: strings.Repeat(unit, 50_000)})
			text := shown(t, format, p)
			if len(p.body) > 20000 || len(text) > limit || !strings.HasPrefix(text, "long\n") || !strings.HasSuffix(text, "...") || strings.Contains(text, "\ufffd") {
				t.Errorf("%s: %q made %d bytes of text in %d, ending in %q", format, unit, len(text), len(p.body), text[len(text)-9:])
			}
		}
	}
}

func TestWebhookRefusals(t *testing.T) {
	for _, c := range []struct {
		format       string
		status       int
		answer, want string
	}{
		{"dingtalk", 200, `{"errcode":310000,"errmsg":"sign not match"}`, "code 310000: sign not match"},
		{"wecom", 200, `{"errcode":93000,"errmsg":"invalid key ` + token + `"}`, "code 93000: invalid key ***"},
		{"feishu", 200, `{"code":9499,"msg":"Bad Request","data":{}}`, "code 9499: Bad Request"},
		{"feishu", 200, `{}`, "not a robot's"},
		{"wecom", 200, "<html>\nplease log in", "not a robot's: <html> please log in"},
		{"slack", 400, "invalid_payload", "400 Bad Request invalid_payload"},
		{"generic", 500, "no route for /send?key=" + token, "no route for /send?key=***"},
		{"generic", 307, "", "redirects are not followed"},
		{"generic", 302, "", "redirects are not followed"},
	} {
		_, err := exchange(t, c.format, "", failure, c.status, c.answer)
		wantError(t, err, c.want)
	}
}

func TestWebhookErrorLacksAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	err := Send(t.Context(), "", hookAt(server.URL+"/services/T0/B0/"+token, "dingtalk", "SECabc"), byWebhook, failure)
	if err == nil || strings.Contains(err.Error(), "services") || strings.Contains(err.Error(), "sign=") {
		t.Errorf("got %v", err)
	}
}
