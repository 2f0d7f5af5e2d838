package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dayend/internal/servertest"
)

// large returns some megabytes in which no stretch is like another.
func large(seed byte, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return string(content)
}

// part returns the path of the largest download in progress.
func (s *site) part() (path string) {
	s.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(s.Receive, ".*", "*"))
	var most int64
	for _, candidate := range paths {
		if info, err := os.Stat(candidate); err == nil && info.Size() > most {
			path, most = candidate, info.Size()
		}
	}
	if path == "" {
		s.t.Fatal("nothing is half fetched")
	}
	return path
}

// A download is begun by hand, with other bytes, to show which are fetched.
func TestResume(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, start(t))
			s.send(files{"a.dat": "0123456789", "a.ok": ""})
			l, err := connect(t.Context(), s.remote())
			must(t, err)
			listing, err := l.list()
			must(t, err)
			data, err := l.stat("a.dat")
			must(t, err)
			l.close()
			stage := (&scan{Remote: s.remote(), receive: s.Receive}).stage(listing["a.ok"].key())
			must(t, os.MkdirAll(stage, 0o700))
			must(t, os.WriteFile(filepath.Join(stage, data.key()), []byte("kept"), 0o600))

			s.scan("a.dat", "a.ok")
			want := "kept456789"
			if name == "ftp bare" {
				want = "0123456789"
			}
			s.equal(s.read(s.Receive), files{"a.dat": want, "a.ok": ""})
		})
	}
}

func TestBrokenDownload(t *testing.T) {
	for name, next := range map[string]byte{"resumes": 1, "of a file that then changes starts again": 2} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, servertest.SFTP(t))
			s.Delete = true
			s.send(files{"a.dat": large(1, 4<<20), "a.ok": ""})
			s.send(files{"b.dat": "b", "b.ok": ""})
			s.interfere(2<<20, func() bool { return false })
			if problems := s.fail("a.ok: a.dat: "); strings.Contains(problems, "b.ok") {
				t.Errorf("it went on without a server: %s", problems)
			}
			s.equal(s.take(), nil)
			half, err := os.Stat(s.part())
			must(t, err)
			must(t, os.Link(s.part(), filepath.Join(t.TempDir(), "half"))) // keeps its number from being used again
			if next != 1 {
				s.send(files{"a.dat": large(next, 4<<20)})
			}

			s.scan("a.dat", "a.ok", "b.dat", "b.ok")
			if whole, err := os.Stat(filepath.Join(s.Receive, "a.dat")); err != nil || os.SameFile(half, whole) != (next == 1) {
				t.Errorf("resumed: %v, %v", os.SameFile(half, whole), err)
			}
			s.equal(s.read(s.Receive), files{"a.dat": large(next, 4<<20), "a.ok": "", "b.dat": "b", "b.ok": ""})
		})
	}
}

func TestChangeDuringDownload(t *testing.T) {
	for _, name := range []string{"a.dat", "b.dat"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, servertest.SFTP(t))
			sent := files{"a.dat": "old", "b.dat": large(1, 8<<20), control: "a.dat\nb.dat\n"}
			s.send(sent)
			sent[name] = large(2, len(sent[name]))
			s.interfere(1<<20, func() bool { return os.WriteFile(filepath.Join(s.Dir, name), []byte(sent[name]), 0o600) == nil })
			s.scan()
			s.scan("a.dat", "b.dat", control)
			s.equal(s.read(s.Receive), sent)
		})
	}
}

func TestStall(t *testing.T) {
	for _, c := range []struct {
		server string
		after  int64
	}{{"ftp", 0}, {"ftp", 1500}, {"ftps", 100}, {"sftp", 0}, {"sftp", 1 << 20}} {
		t.Run(fmt.Sprint(c.server, " after ", c.after), func(t *testing.T) {
			s := newSite(t, servers[c.server](t))
			s.send(files{"a.dat": large(1, 4<<20), "b.dat": "b", "c.dat": "c", control: "a.dat\nb.dat\nc.dat\n"})
			ctx, cancel := context.WithCancel(t.Context())
			s.interfere(c.after, func() bool { cancel(); <-t.Context().Done(); return false })
			began := time.Now()
			if _, err := Scan(ctx, s.remote(), s.Receive, s.State); !errors.Is(err, context.Canceled) || time.Since(began) > patience/4 {
				t.Errorf("a canceled scan returned %v after %v", err, time.Since(began))
			}

			s.interfere(c.after, func() bool { <-t.Context().Done(); return false })
			usual := patience
			set(t, &patience, 500*time.Millisecond)
			s.fail("the server has said nothing for 500ms")
			patience = usual
			s.scan("a.dat", "b.dat", "c.dat", control)
		})
	}
}

func TestCancelWhileSettling(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	s.send(files{control: ""})
	set(t, &settle, time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if fetched, err := Scan(ctx, s.remote(), s.Receive, s.State); fetched != nil || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %q, %v", fetched, err)
	}
}

// scanVariable makes the test program scan one site.
const scanVariable = "DAYEND_TEST_SCAN"

func scanAndExit(order string) {
	var s site
	err := json.Unmarshal([]byte(order), &s)
	if fmt.Println("scanning"); err == nil {
		_, err = Scan(context.Background(), s.remote(), s.Receive, s.State)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// scanAndKill reports whether a scan in another process had to be killed.
func (s *site) scanAndKill(after time.Duration) bool {
	s.t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), scanVariable+"="+s.encode()), os.Stderr
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	_, err = out.Read(make([]byte, 100))
	must(s.t, err)
	defer time.AfterFunc(after, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		must(s.t, err)
	}
	return !cmd.ProcessState.Exited()
}

// Between kills, receive is emptied. Each file must be found there once, whole
// and no later than its marker, and must not leave the server before that.
func TestKill(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	s.Delete = true
	random, kills := rand.New(rand.NewPCG(1, 2)), 0
	for kills < 60 {
		sent, got := files{}, files{}
		for i := range 40 {
			name := fmt.Sprint(i%4, "_", i, ".dat")
			sent[name] = large(byte(i), i*2000)
			sent[fmt.Sprint(i%4, ".verf")] += fmt.Sprintln(name, i*2000)
		}
		s.send(sent)
		for killed, limit := true, 20*time.Millisecond; killed; limit += limit / 8 {
			if killed = s.scanAndKill(time.Duration(random.Int64N(int64(limit)))); killed {
				kills++
			}
			for name, content := range s.take() {
				if _, again := got[name]; again || content != sent[name] {
					t.Fatalf("%s came with %d bytes; again: %v", name, len(content), again)
				}
				got[name] = content
			}
			there := s.read(s.Dir)
			for name := range sent {
				_, here := got[name]
				_, announced := got[name[:1]+".verf"]
				if _, kept := there[name]; announced && !here || !announced && !kept {
					t.Fatalf("%s: here %v, its marker here %v, on the server %v", name, here, announced, kept)
				}
			}
		}
		s.equal(got, sent)
		s.equal(s.read(s.Dir), nil)
		s.equal(s.read(s.Receive), nil)
	}
}

// The renames take too little time for a kill to be sure of falling between them.
func TestCrashBetweenRenames(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	s.send(files{control: "a.dat\nb.dat\n", "a.dat": "the largest of them", "b.dat": "b"})
	must(t, os.MkdirAll(filepath.Join(s.Receive, control), 0o700))
	s.fail("another " + control)
	s.take()
	must(t, os.Rename(s.part(), filepath.Join(s.Receive, "a.dat")))
	s.equal(s.take(), files{"a.dat": "the largest of them"})

	address := s.URL
	s.URL += "/gone"
	s.fail("folder /out/gone", "b.dat", control)
	s.URL = address
	s.scan()
	s.equal(s.read(s.Receive), files{control: "a.dat\nb.dat\n", "b.dat": "b"})
}
