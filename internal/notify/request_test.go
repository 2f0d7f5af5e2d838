package notify

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"

	"dayend/internal/calendar"
)

func TestReadRequest(t *testing.T) {
	const text = `Automation Message Notification
SYSTEM: PDM
JOB: T01_CUST  
TXDATE: 2026-01-02
TYPE: Failed
ATT: /etl/LOG/a b.log
ATT:
ATT: /etl/LOG/c.log
PRIORITY: high
SUBJECT: 状态
CONTENT: 加载失败: 3 行

	C:\in	客户
JOB: another
ATT: /etc/passwd
`
	want := Request{"PDM", "T01_CUST", calendar.On(2026, 1, 2), "Failed", "状态",
		"加载失败: 3 行\n\n\tC:\\in\t客户\nJOB: another\nATT: /etc/passwd", []string{"/etl/LOG/a b.log", "/etl/LOG/c.log"}}
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(text)
	must(t, err)
	for name, file := range map[string]string{
		"UTF-8": text, "BOM": "\ufeff" + text, "GBK": gbk,
		"CRLF":            strings.ReplaceAll(gbk, "\n", "\r\n"),
		"compact date":    strings.Replace(text, "2026-01-02", "20260102", 1),
		"heading runs on": strings.Replace(text, "Notification\n", "Notification", 1),
	} {
		if got, err := ReadRequest(strings.NewReader(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if got, err := ReadRequest(strings.NewReader(requestHeading + "\nTXDATE: \nsubject:only")); err != nil || !reflect.DeepEqual(got, Request{Subject: "only"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadRequest(t *testing.T) {
	for file, want := range map[string]string{
		"":                                 "does not start with",
		"SUBJECT: hello":                   "does not start with",
		requestHeading + "\nSYSTEM: PDM\n": "neither SUBJECT nor CONTENT",
		requestHeading + "\nTXDATE: 2026-02-30\nSUBJECT: x":              `TXDATE: "2026-02-30"`,
		requestHeading + "\nCONTENT: " + strings.Repeat("x", maxRequest): "over 1048576 bytes",
	} {
		_, err := ReadRequest(strings.NewReader(file))
		wantError(t, err, want)
	}
}
