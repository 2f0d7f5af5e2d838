package batch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"dayend/internal/socket"
)

// A dayend that exits drops the connections that it has not taken up yet.
func TestRequestOutlivesAnExitingDayend(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{"dayend.yaml": "", "jobs/a.yaml": "ops.a:", "state/batch.lock": ""} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	listener, err := socket.Listen(socketPath(home))
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			time.Sleep(50 * time.Millisecond) // long enough for a request to be sent
			listener.Close()
			conn.Close()
		}
	}()
	reply, err := Ask(t.Context(), home, Request{Action: ActHold, Selection: Selection{Patterns: []string{"ops.a"}}}, Unwatched)
	if err != nil || len(reply.Jobs) != 1 {
		t.Fatalf("held %v: %v", reply.Jobs, err)
	}
}
