package remote

import (
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"dayend/internal/project"
	"dayend/internal/servertest"
)

func TestMain(m *testing.M) {
	settle = time.Millisecond
	if order := os.Getenv(scanVariable); order != "" {
		scanAndExit(order)
	}
	m.Run()
}

// site is a sender's folder and a home that fetches from it.
type site struct {
	servertest.Folder
	Markers        []string
	Delete         bool
	Receive, State string

	t     *testing.T
	clock time.Time
}

type files = map[string]string

var servers = map[string]func(testing.TB) servertest.Folder{
	"ftp":      func(t testing.TB) servertest.Folder { return servertest.FTP(t) },
	"ftp MDTM": func(t testing.TB) servertest.Folder { return servertest.FTP(t, "MLSD", "MLST") },
	"ftp bare": func(t testing.TB) servertest.Folder { return servertest.FTP(t, "MLSD", "MLST", "MDTM", "EPSV", "REST") },
	"ftps":     servertest.FTPS,
	"sftp":     servertest.SFTP,
}

func newSite(t *testing.T, folder servertest.Folder) *site {
	home := t.TempDir()
	return &site{Folder: folder, Receive: filepath.Join(home, "receive"), State: filepath.Join(home, "state"), t: t, clock: time.Now().Add(-48 * time.Hour)}
}

func (s *site) remote() project.Remote {
	return project.Remote{Name: "core", URL: project.NewSecret(s.URL), Markers: s.Markers, Delete: s.Delete, Key: s.Key, KnownHosts: s.KnownHosts, CA: s.CA}
}

// send writes files on the server, a minute after the last ones.
func (s *site) send(sent files) {
	s.t.Helper()
	s.clock = s.clock.Add(time.Minute)
	for name, content := range sent {
		must(s.t, os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600))
		must(s.t, os.Chtimes(filepath.Join(s.Dir, name), s.clock, s.clock))
	}
}

// scan expects these names, in this order, and no error.
func (s *site) scan(want ...string) {
	s.t.Helper()
	if got, err := Scan(s.t.Context(), s.remote(), s.Receive, s.State); err != nil || !slices.Equal(got, want) {
		s.t.Fatalf("fetched %q, %v; want %q", got, err, want)
	}
}

// fail expects these names and an error, which it returns.
func (s *site) fail(problem string, want ...string) string {
	s.t.Helper()
	got, err := Scan(s.t.Context(), s.remote(), s.Receive, s.State)
	if err == nil || !strings.Contains(err.Error(), problem) || !slices.Equal(got, want) {
		s.t.Fatalf("fetched %q, %v; want %q and an error with %q", got, err, want, problem)
	}
	return err.Error()
}

// take empties receive of all that is not hidden, as intake would.
func (s *site) take() files {
	s.t.Helper()
	taken := s.read(s.Receive)
	maps.DeleteFunc(taken, func(name, _ string) bool { return name[0] == '.' })
	for name := range taken {
		must(s.t, os.Remove(filepath.Join(s.Receive, name)))
	}
	return taken
}

// read returns all that is in a folder. A folder in it is empty text.
func (s *site) read(folder string) files {
	entries, _ := os.ReadDir(folder)
	all := files{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		all[entry.Name()] = string(content)
	}
	return all
}

func (s *site) equal(got, want files) {
	s.t.Helper()
	if !maps.Equal(got, want) {
		s.t.Fatalf("got %.40q, want %.40q", got, want)
	}
}

// interfere puts a relay before the server. When that has sent so many bytes on
// its first connection, then is called, and says whether the relay goes on.
// Later connections pass freely.
func (s *site) interfere(after int64, then func() bool) {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	u, err := url.Parse(s.URL)
	must(s.t, err)
	server := u.Host
	u.Host = listener.Addr().String()
	if s.URL = u.String(); s.KnownHosts != "" {
		known, err := os.ReadFile(s.KnownHosts)
		must(s.t, err)
		s.KnownHosts = filepath.Join(s.t.TempDir(), "known_hosts")
		must(s.t, os.WriteFile(s.KnownHosts, []byte(strings.Replace(string(known), knownhosts.Normalize(server), knownhosts.Normalize(u.Host), 1)), 0o600))
	}
	relay := func(near net.Conn, first bool) {
		defer near.Close()
		far, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer far.Close()
		go func() {
			_, _ = io.Copy(far, near)
			far.Close()
		}()
		if first {
			if _, err := io.CopyN(near, far, after); err != nil || !then() {
				return
			}
		}
		_, _ = io.Copy(near, far)
	}
	go func() {
		for first := true; ; first = false {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(near, first)
		}
	}()
}

func (s *site) encode() string {
	order, err := json.Marshal(s)
	must(s.t, err)
	return string(order)
}

func set(t *testing.T, setting *time.Duration, value time.Duration) {
	usual := *setting
	*setting = value
	t.Cleanup(func() { *setting = usual })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
