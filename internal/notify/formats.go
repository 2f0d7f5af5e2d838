package notify

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/project"
)

// format is what one kind of webhook expects.
type format struct {
	body    func(call, Message) ([]byte, error) // may sign the call's address or header
	verdict func(answer []byte) error           // nil if the HTTP status says it all
}

var formats = map[string]format{
	"generic":  {generic, nil},
	"dingtalk": {dingTalk, robotVerdict},
	"wecom":    {weCom, robotVerdict},
	"feishu":   {feishu, robotVerdict},
	"slack":    {slack, nil},
}

// The most bytes of text. DingTalk and Feishu refuse a body of over 20,000,
// JSON can make six bytes of one, and Slack splits a text at 4,000 characters.
const (
	maxChatText  = 3000
	maxWeComText = 2048
)

var (
	// A zero-width space breaks up <@user>, <at ...>, <a ...> and [text](link), which have no escape.
	robotMarkup = strings.NewReplacer("<", "<\u200b", "](", "]\u200b(")
	slackMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

type object = map[string]any

func (m Message) text() string { return strings.TrimSpace(m.Subject + "\n" + m.Body) }

func generic(c call, m Message) ([]byte, error) {
	body, err := json.Marshal(struct {
		Event   project.Event `json:"event"`
		Job     string        `json:"job,omitzero"`
		Date    calendar.Date `json:"date,omitzero"`
		At      time.Time     `json:"at"`
		Subject string        `json:"subject"`
		Body    string        `json:"body"`
	}{m.Event, m.Job, m.Date, m.At, m.Subject, m.Body})
	if c.secret != "" {
		c.header.Set("X-Dayend-Signature", "sha256="+hex.EncodeToString(sign(c.secret, string(body))))
	}
	return body, err
}

// dingTalk needs no escapes: only a field that is not sent can mention someone.
func dingTalk(c call, m Message) ([]byte, error) {
	if c.secret != "" {
		query, timestamp := c.url.Query(), strconv.FormatInt(c.now.UnixMilli(), 10)
		query.Set("timestamp", timestamp)
		query.Set("sign", base64.StdEncoding.EncodeToString(sign(c.secret, timestamp+"\n"+c.secret)))
		c.url.RawQuery = query.Encode()
	}
	return json.Marshal(object{"msgtype": "text", "text": object{"content": clip(m.text(), maxChatText)}})
}

func weCom(_ call, m Message) ([]byte, error) {
	return json.Marshal(object{"msgtype": "text", "text": object{"content": clip(robotMarkup.Replace(m.text()), maxWeComText)}})
}

func feishu(c call, m Message) ([]byte, error) {
	body := object{"msg_type": "text", "content": object{"text": clip(robotMarkup.Replace(m.text()), maxChatText)}}
	if c.secret != "" {
		timestamp := strconv.FormatInt(c.now.Unix(), 10)
		body["timestamp"] = timestamp
		body["sign"] = base64.StdEncoding.EncodeToString(sign(timestamp+"\n"+c.secret, "")) // Feishu signs nothing, with this as the key
	}
	return json.Marshal(body)
}

func slack(_ call, m Message) ([]byte, error) {
	return json.Marshal(object{"text": clip(slackMarkup.Replace(m.text()), maxChatText), "mrkdwn": false})
}

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// robotVerdict reads the answer of DingTalk, WeCom or Feishu, which refuse with
// 200 OK. An answer with no code, such as a proxy's page, is no delivery.
func robotVerdict(answer []byte) error {
	var v struct {
		ErrCode, Code *int
		ErrMsg, Msg   string
	}
	err := json.Unmarshal(answer, &v)
	switch code := cmp.Or(v.ErrCode, v.Code); {
	case err != nil || code == nil:
		return fmt.Errorf("the answer is not a robot's: %s", answer)
	case *code != 0:
		return fmt.Errorf("refused with code %d: %s", *code, cmp.Or(v.ErrMsg, v.Msg))
	}
	return nil
}
