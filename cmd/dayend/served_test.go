package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"dayend/internal/batch"
	"dayend/internal/repository"
)

// brisk is settings with which a test need not wait long.
const brisk = "timezone: UTC\nlow_space: 0\nintake: {sweep: 200ms, quiet: 300ms, stall: 1500ms}\n"

// served is a site with a serve running in it.
type served struct {
	site
	server *exec.Cmd
}

func newServed(t *testing.T, settings, jobs string) *served {
	t.Parallel()
	s := &served{site: newSite(t, brisk+settings, jobs)}
	t.Cleanup(func() {
		if s.stop(syscall.SIGTERM); t.Failed() {
			log := s.read("serve.log")
			t.Log(log[max(0, len(log)-2000):])
		}
	})
	return s
}

// launch starts serve, and does not wait for it.
func (s *served) launch() {
	log, err := os.OpenFile(filepath.Join(s.dir, "serve.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		s.Fatal(err)
	}
	defer log.Close()
	s.server = exec.Command("dayend", "serve", "--home", s.dir, "--listen", "127.0.0.1:0")
	s.server.Stdout, s.server.Stderr = log, log
	if err := s.server.Start(); err != nil {
		s.Fatal(err)
	}
}

func (s *served) serve() *served {
	s.Helper()
	started := func() int { return strings.Count(s.read("serve.log"), "the API is at") }
	before := started()
	s.launch()
	s.eventually("serve starts", func() bool { return started() > before })
	return s
}

// stop returns serve's exit status.
func (s *served) stop(signal syscall.Signal) int {
	server := s.server
	if s.server = nil; server == nil {
		return 0
	}
	_ = server.Process.Signal(signal) // it may have ended already
	_ = server.Wait()
	return server.ProcessState.ExitCode()
}

func (s site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(40 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("it never came true that %s\n%s", what, s.run("status"))
		}
	}
}

func decoded[T any](s site, args ...string) (value T) {
	s.Helper()
	output, err := exec.Command("dayend", append(args, "--home", s.dir, "--json")...).Output()
	if err == nil {
		err = json.Unmarshal(output, &value)
	}
	if err != nil {
		s.Fatal(args, err)
	}
	return value
}

func (s site) status(job, date string) batch.Status {
	s.Helper()
	return append(decoded[[]batch.Status](s, "status", job, "--date", date), batch.Status{})[0]
}

// reaches waits until a run's state and detail, joined by a space, match a pattern.
func (s site) reaches(job, date, pattern string) {
	s.Helper()
	s.eventually(job+" "+date+" is "+pattern, func() bool {
		status := s.status(job, date)
		return regexp.MustCompile("^" + pattern).MatchString(string(status.State) + " " + status.Detail)
	})
}

// raises waits for an event whose kind and text, joined by a space, match a pattern.
func (s site) raises(pattern string) {
	s.Helper()
	s.eventually("there is the event "+pattern, func() bool {
		return slices.ContainsFunc(decoded[[]repository.Event](s, "events"), func(e repository.Event) bool {
			return regexp.MustCompile("(?s)^" + pattern).MatchString(e.Kind + " " + e.Text)
		})
	})
}

// drop writes a file into DATA/receive.
func (s site) drop(name, content string) { s.write("DATA/receive/"+name, content) }

// vouch sends a file and its marker.
func (s site) vouch(name, content string) {
	s.drop(name, content)
	s.drop(name+".ok", "")
}

// deliver sends files, given as names and contents, and then their control file.
func (s site) deliver(control string, files ...string) {
	var list strings.Builder
	for i := 0; i < len(files); i += 2 {
		s.drop(files[i], files[i+1])
		fmt.Fprintln(&list, files[i], len(files[i+1]), strings.Count(files[i+1], "\n"))
	}
	s.drop(control, list.String())
}

// under returns the names of the files below a folder, in order and joined by spaces.
func (s site) under(folder string) string {
	var names []string
	_ = filepath.WalkDir(filepath.Join(s.dir, folder), func(_ string, entry fs.DirEntry, err error) error { // files move meanwhile
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
		return nil
	})
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (s site) holds(folder, names string) {
	s.Helper()
	s.eventually(fmt.Sprintf("%s holds %q", folder, names), func() bool { return s.under(folder) == names })
}

func (s site) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got  %q\nwant %q", got, want)
	}
}

func (s site) rows(args ...string) string {
	s.Helper()
	_, rows, _ := strings.Cut(s.run(append([]string{"sql", "--format", "csv"}, args...)...), "\n")
	return strings.Join(strings.Fields(rows), " ")
}

// repository changes dayend's records behind its back.
func (s site) repository(statement string, args ...any) {
	s.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(s.dir, "state/repository.db"))
	if err != nil {
		s.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(statement, args...); err != nil {
		s.Fatal(err)
	}
}
