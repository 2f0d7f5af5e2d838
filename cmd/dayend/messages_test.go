package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"dayend/internal/servertest"
)

func mailTo(box servertest.Mailbox) string {
	return fmt.Sprintf("mail: {url: %q, from: etl@example.com}\nusers: {oncall: {email: oncall@example.com, mobile: 10000000001}}\n", box.URL)
}

func (s site) subjects(box servertest.Mailbox, want ...string) []servertest.Letter {
	s.Helper()
	s.eventually(fmt.Sprint("the mail comes: ", want), func() bool { return len(box.Letters(s)) >= len(want) })
	time.Sleep(600 * time.Millisecond) // for any that should not
	letters := box.Letters(s)
	slices.SortFunc(letters, func(a, b servertest.Letter) int { return strings.Compare(a.Subject, b.Subject) })
	var got []string
	for _, l := range letters {
		got = append(got, l.Subject)
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
	return letters
}

func TestOneMessageForACause(t *testing.T) {
	box := servertest.SMTP(t)
	jobs := `a.load: {run: 'echo "logon etl,hunter22; 失败"; exit 8'}`
	for i := range 20 {
		jobs += fmt.Sprintf("\na.m%02d: {after: a.load, deadline: 06:00+1, run: 'true'}", i)
	}
	s := newServed(t, mailTo(box)+"groups: {ops: oncall}\nnotify: [{to: ops}, {on: failed, to: oncall}]", jobs)
	s.expect(s.start("run", "--date", "20260101"), exitFailed)
	letter := s.subjects(box, "a.load 2026-01-01: failed")[0] // a run sends its own
	if all := fmt.Sprint(letter); strings.Contains(all, "hunter22") || !strings.Contains(fmt.Sprint(letter.Attachments), "失败") {
		t.Error(all)
	}
	s.serve()
	if late := s.subjects(box, "a.load 2026-01-01: failed", "a.m00 2026-01-01: is late")[1]; !strings.Contains(late.Body, "a.load 2026-01-01 is failed") {
		t.Error(late.Body)
	}
	s.stop(syscall.SIGKILL)
	s.serve().subjects(box, "a.load 2026-01-01: failed", "a.m00 2026-01-01: is late")
}

func TestEventsReachPeople(t *testing.T) {
	box := servertest.SMTP(t)
	s := newServed(t, mailTo(box)+"server: ETL1\nsms: cat >> sms\nconnections: {warehouse: {quota: 1KB}}\nnotify: {to: oncall}", fmt.Sprintf(`
a.absent: {scripts: true, start: %s, file_by: "03:00"}
a.end: {notify: {on: done, to: oncall, by: sms, subject: 日终}}
a.rejects: {load: {file: "r_{date}.csv", max_rejects: 1}, columns: {id: integer}}`, day(0)))
	s.write("LOG/report.txt", "figures")
	s.write("etc/LOGON_A", "hunter22")
	s.atMidday().serve().run("trigger", "a.end", "--date", "20260101")
	s.deliver("dir.REJECTS20260101", "r_20260101.csv", "id\n1\nx\n")
	s.drop("dir.NOBODY20260101", "")
	s.write("DATA/message/1.msg", "Automation Message Notification\nSYSTEM: A\nJOB: END\nTXDATE: 2026-01-01\nTYPE: Note\nATT: LOG/report.txt\nATT: etc/LOGON_A\nSUBJECT: 余额不平\nCONTENT: by 0.01\n")
	letters := s.subjects(box, "a.absent "+noon().Format(time.DateOnly)+": lacks its file", "a.rejects 2026-01-01: rejected records", "dayend on ETL1: a file was not accepted", "余额不平")
	s.equal(fmt.Sprint(letters[3].Attachments)+s.under("DATA/message"), "map[report.txt:figures]")
	s.await("sms")
	s.equal(strings.Join(strings.Fields(s.read("sms")), " "), "10000000001 日终 a.end 2026-01-01: is done")

	s.write("dayend.yaml", strings.Replace(s.read("dayend.yaml"), "low_space: 0", "low_space: 100", 1))
	s.raises("space the disk of ")
	s.raises("space the connection warehouse has 0 B free of 1.0 KiB")
}

func TestMessagesOutlastADeadServer(t *testing.T) {
	var mu sync.Mutex
	down, got := true, map[string]int{}
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if body, _ := io.ReadAll(r.Body); down && r.URL.Path == "/flaky" {
			w.WriteHeader(http.StatusBadGateway)
		} else if strings.Contains(string(body), "a.a") {
			got[r.URL.Path]++
		}
	}))
	defer chat.Close()
	count := func() string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(got)
	}
	s := newServed(t, fmt.Sprintf("webhooks: {flaky: {url: %s/flaky}, sound: {url: %[1]s/sound}}\nnotify: {to: [flaky, sound]}", chat.URL), "a.a: {run: 'false'}").serve()
	s.run("trigger", "a.a", "--date", "20260101")
	s.eventually("the sound one is told", func() bool {
		return count() == "map[/sound:1]" && strings.Contains(s.run("events"), "not sent to flaky")
	})
	s.eventually("that is on record", func() bool { return strings.Contains(s.get("/metrics", s.token()), "dayend_messages_unsent 1") })
	s.stop(syscall.SIGKILL)
	mu.Lock()
	down = false
	mu.Unlock()
	s.serve().eventually("the other is told", func() bool { return count() == "map[/flaky:1 /sound:1]" })
}

func TestDeadlineIsForeseen(t *testing.T) {
	s := newServed(t, "", "a.slow: {source: slow, run: 'true'}\na.report: {after: a.slow, run: 'true'}").atMidday()
	s.run("run", "--date", day(-1))
	s.write("jobs/jobs.yaml", fmt.Sprintf("a.slow: {source: slow, run: 'true'}\na.report: {after: a.slow, run: 'true', deadline: %q}", noon().Add(time.Hour).Format("15:04")))
	s.serve()
	time.Sleep(600 * time.Millisecond)
	s.equal(s.run("events"), "")
	s.stop(syscall.SIGTERM)
	s.repository("UPDATE job SET seconds = 2400") // 40 minutes each
	s.serve().raises("late it is to be done by .* but past durations point to .*a.slow .* waits for its control file")
}

func TestSubjectOfAScriptHoldsNoSecret(t *testing.T) {
	s := newServed(t, "", "a.a: {}").serve()
	s.write("DATA/message/1.msg", "Automation Message Notification\nSUBJECT: logon etl,hunter22 was refused\n")
	s.raises("message logon etl")
	if log := s.read("serve.log"); strings.Contains(log, "hunter22") || !strings.Contains(log, "was refused") {
		t.Error(log)
	}
}
