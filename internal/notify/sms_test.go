package notify

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"dayend/internal/project"
)

func smsBy(command string) (s project.Settings) {
	s.SMS = command
	return s
}

func TestSMS(t *testing.T) {
	home, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	script := "#!/bin/sh\n{ echo \"$# $1 $AUTO_HOME\"; ls -l \"$2\" | cut -c1-10; cat \"$2\"; } >sent\n"
	must(t, os.WriteFile(filepath.Join(home, "sender"), []byte(script), 0o700))
	must(t, Send(t.Context(), home, smsBy("./sender --urgent\n"), bySMS, Message{Subject: "失败 $(id)\npassword=hunter2", Body: "not sent"}))

	sent, err := os.ReadFile(filepath.Join(home, "sent"))
	if want := "2 --urgent " + home + "\n-rw-------\n13800000000\n失败 $(id) password=***\n"; err != nil || string(sent) != want {
		t.Errorf("got %q, %v; want %q", sent, err, want)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestSMSFailure(t *testing.T) {
	err := Send(t.Context(), t.TempDir(), smsBy("echo gateway refused password=hunter2 >&2; yes | head -c 999999; exit 7; :"), bySMS, failure)
	if wantError(t, err, "sms to 13800000000: exit status 7: gateway refused password=***"); len(err.Error()) > 2*maxComplaint {
		t.Errorf("the error has %d bytes", len(err.Error()))
	}
}

func TestSMSLeavesAChild(t *testing.T) {
	must(t, Send(t.Context(), t.TempDir(), smsBy("sleep 2 & :"), bySMS, failure))
}

func TestSMSTimeLimitEndsChildren(t *testing.T) {
	home := t.TempDir()
	must(t, syscall.Mkfifo(filepath.Join(home, "pipe"), 0o600))
	closed := make(chan string)
	go func() {
		said, _ := os.ReadFile(filepath.Join(home, "pipe"))
		closed <- string(said)
	}()
	hurry(t, time.Second)
	wantError(t, Send(t.Context(), home, smsBy("(echo started; sleep 60) >pipe & wait; :"), bySMS, failure), "not done after 1s")
	select {
	case said := <-closed:
		if said != "started\n" {
			t.Errorf("the child said %q", said)
		}
	case <-time.After(10 * time.Second):
		t.Error("the child lives on")
	}
}
