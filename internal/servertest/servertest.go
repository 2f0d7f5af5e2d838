// Package servertest starts real mail, FTP, SSH and MariaDB servers for tests. Each
// listens on a free port of loopback, and ends with its test. A test whose
// server is not installed is skipped, or fails if CI is set.
package servertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The login of the servers that ask for one. The password needs escapes in a URL.
const (
	User     = "etl"
	Password = "s3cret/@#word"
)

// program returns the path of a server, also from where scripts/with-servers puts it.
func program(t testing.TB, name string) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	for _, candidate := range []string{name, "/usr/sbin/" + name, filepath.Join(cache, "dayend", name, "bin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	skip(t, name)
	return ""
}

var announced sync.Map

func skip(t testing.TB, name string) {
	t.Helper()
	why := name + " is not installed, so its tests do not run; run: scripts/with-servers go test ./..."
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	// go test hides all that a passing package prints.
	if _, again := announced.LoadOrStore(name, true); !again && !testing.Verbose() {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer terminal.Close()
			fmt.Fprintf(terminal, "skip\t%s: %s\n", filepath.Base(os.Args[0]), why)
		}
	}
	t.Skip(why)
}

// tether runs a server until its standard input closes, so that it ends even if the test panics.
const tether = `exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&-`

// start runs a server that listens on n addresses, and returns them once it does.
// Another process may take a free port first, so it tries more than once.
func start(t testing.TB, n int, command func(addresses []string) []string) []string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	check(t, err)
	t.Cleanup(func() {
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the server's last words:\n%s", said[max(0, len(said)-2000):])
		}
		log.Close()
	})
	for range 3 {
		addresses := freeAddresses(t, n)
		cmd := exec.Command("/bin/sh", append([]string{"-c", tether, "server"}, command(addresses)...)...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
		input, err := cmd.StdinPipe()
		check(t, err)
		check(t, cmd.Start())
		ended := make(chan struct{})
		go func() {
			_ = cmd.Wait() // it is always killed
			close(ended)
		}()
		t.Cleanup(func() {
			input.Close()
			<-ended
		})
		if listening(addresses, ended) {
			return addresses
		}
	}
	t.Fatal("the server did not start")
	return nil
}

func freeAddresses(t testing.TB, n int) (addresses []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

func listening(addresses []string, ended <-chan struct{}) bool {
	for late := time.After(30 * time.Second); len(addresses) > 0; {
		select {
		case <-ended:
			return false
		case <-late:
			return false
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", addresses[0]); err == nil {
			conn.Close()
			addresses = addresses[1:]
		}
	}
	return true
}

// keep writes an owner-only file that lasts as long as the test, and returns its path.
func keep(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
