package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dayend/internal/marker"
	"dayend/internal/servertest"
)

const control = "dir.CORE20260102"

var stories = map[string]func(*site){
	"files come before their marker, and once": func(s *site) {
		sent := files{"客户 1.dat": "a\r\nb\n", "empty.dat": "", control: "empty.dat 0\n", "客户 1.dat.ok": "", "dir.EMPTY20260102": ""}
		s.send(sent)
		s.send(files{"unannounced.dat": "x", "next.ok.filepart": "", ".hidden.ok": ""})
		must(s.t, os.Mkdir(filepath.Join(s.Dir, "folder.ok"), 0o700))
		s.scan("empty.dat", control, "dir.EMPTY20260102", "客户 1.dat", "客户 1.dat.ok")
		s.equal(s.read(s.Receive), sent)
		s.take()
		s.scan()
		if info, err := os.Stat(s.State); err != nil || info.Mode().Perm() != 0o700 {
			s.t.Errorf("state: %v, %v", info, err)
		}
	},
	"a marker that is sent again is fetched again": func(s *site) {
		s.send(files{"acct.dat": "old", "acct.ok": ""})
		s.scan("acct.dat", "acct.ok")
		s.take()
		s.send(files{"acct.dat": "new"})
		s.scan()
		s.send(files{"acct.ok": ""})
		s.scan("acct.dat", "acct.ok")
		s.equal(s.take(), files{"acct.dat": "new", "acct.ok": ""})
	},
	"what is gone is forgotten": func(s *site) {
		s.send(files{control: "", "waiting.ok": "waiting.dat 5"})
		s.scan(control)
		s.take()
		must(s.t, os.Remove(filepath.Join(s.Dir, control)))
		must(s.t, os.Remove(filepath.Join(s.Dir, "waiting.ok")))
		s.scan()
		s.equal(s.read(s.State), nil)
		s.equal(s.read(s.Receive), nil)
	},
	"short and missing files wait": func(s *site) {
		s.send(files{control: "a.dat 3\nb.dat 3\n", "a.dat": "aaa"})
		s.scan()
		s.send(files{"b.dat": "b"})
		s.scan()
		s.equal(s.take(), nil)
		s.send(files{"b.dat": "bbb"})
		s.scan("a.dat", "b.dat", control)
	},
	"a long file is left to intake": func(s *site) {
		s.send(files{control: "a.dat 3\n", "a.dat": "aaaaa"})
		s.scan("a.dat", control)
	},
	"a bad marker stops no other": func(s *site) {
		s.Delete = true
		bad := files{"dir.UP20260102": "../secret 1\n", "big.ok": strings.Repeat(" ", marker.MaxSize+1)}
		s.send(bad)
		s.send(files{control: ""})
		if problems := s.fail(`dir.UP20260102: line 1: "../secret" is not the plain name`, control); !strings.Contains(problems, "big.ok: it is over") {
			s.t.Error(problems)
		}
		s.equal(s.read(s.Dir), bad)
	},
	"patterns choose markers": func(s *site) {
		s.Markers = []string{"DIR.core*", "*.dat"}
		s.send(files{control: "", "dir.CARD20260102": "", "a.dat": "a", "a.dat.ok": ""})
		s.scan(control)
	},
	"nothing in receive is replaced": func(s *site) {
		s.Delete = true
		first, second, third := files{"a.dat": "111", "a.ok": ""}, files{"a.dat": "222", "a.ok": ""}, files{"a.dat": "333", "a.ok": ""}
		s.send(first)
		s.scan("a.dat", "a.ok")
		s.send(second)
		s.fail("a.ok: another a.dat is waiting")
		s.equal(s.read(s.Dir), second)
		s.send(third)
		s.fail("a.ok: another a.dat is waiting")
		s.equal(s.take(), first)
		s.fail("a.ok: another a.dat is waiting", "a.dat", "a.ok")
		s.equal(s.take(), second)
		s.scan("a.dat", "a.ok")
		s.equal(s.read(s.Receive), third)
		s.equal(s.read(s.Dir), nil)
	},
	"an old marker does not speak for new files": func(s *site) {
		s.send(files{"a.dat": "111", "a.ok": ""})
		s.scan("a.dat", "a.ok")
		must(s.t, os.Remove(filepath.Join(s.Receive, "a.dat")))
		s.send(files{"a.dat": "222", "a.ok": ""})
		s.fail("another a.ok is waiting")
		s.equal(s.take(), files{"a.ok": ""})
		s.scan("a.dat", "a.ok")
	},
	"the same files in receive will do": func(s *site) {
		sent := files{"a.dat": "111", "a.ok": ""}
		s.send(sent)
		s.scan("a.dat", "a.ok")
		s.send(sent)
		s.scan()
		s.equal(s.read(s.Receive), sent)
	},
	"delete spares what another marker awaits": func(s *site) {
		s.Delete = true
		s.send(files{"a.dat": "a", "a.dat.ok": "", control: "a.dat 1\nb.dat 1\n", "other.dat": "o"})
		s.scan("a.dat", "a.dat.ok")
		s.take()
		s.send(files{"b.dat": "b"})
		s.scan("a.dat", "b.dat", control)
		s.equal(s.read(s.Dir), files{"other.dat": "o"})
		s.equal(s.read(s.State), nil)
	},
	"delete spares a file that was sent again": func(s *site) {
		s.send(files{"a.dat": "old", "a.ok": ""})
		s.scan("a.dat", "a.ok")
		s.send(files{"a.dat": "new"})
		s.Delete = true
		s.scan()
		s.equal(s.read(s.Dir), files{"a.dat": "new"})
	},
	"a marker that is being written waits": func(s *site) {
		set(s.t, &settle, 300*time.Millisecond)
		s.send(files{"a.dat": "a", control: ""})
		writing, err := os.OpenFile(filepath.Join(s.Dir, control), os.O_WRONLY, 0)
		must(s.t, err)
		go func() {
			for err := error(nil); err == nil; _, err = writing.WriteString("\n") {
				time.Sleep(5 * time.Millisecond)
			}
		}()
		s.scan()
		writing.Close()
		s.send(files{control: "a.dat 1\n"})
		s.scan("a.dat", control)
		s.equal(s.read(s.Receive), files{"a.dat": "a", control: "a.dat 1\n"})
	},
}

func TestScan(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			folder := start(t)
			for name, story := range stories {
				t.Run(name, func(t *testing.T) {
					must(t, os.RemoveAll(folder.Dir))
					must(t, os.Mkdir(folder.Dir, 0o700))
					story(newSite(t, folder))
				})
			}
		})
	}
}

func TestSentAgainWithinTheMinute(t *testing.T) {
	s := newSite(t, servers["ftp MDTM"](t))
	s.clock = s.clock.Truncate(time.Minute)
	for range 2 {
		s.send(files{control: ""})
		s.scan(control)
		s.take()
		s.clock = s.clock.Add(time.Second - time.Minute)
	}
}

func TestOddNames(t *testing.T) {
	s := newSite(t, servertest.SFTP(t))
	const gbk = "\xbf\xcd\xbb\xa7.dat"
	s.send(files{gbk: "a", gbk + ".ok": "", `dir.A\..\B20260102`: "", "dir.A\nB20260102": "", "link.dat.ok": ""})
	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(outside, nil, 0o600))
	must(t, os.Symlink(outside, filepath.Join(s.Dir, "link.dat")))
	s.scan(gbk, gbk+".ok")
	s.Delete = true
	s.scan()
	if _, left := s.read(s.Dir)[gbk]; left {
		t.Error("the name did not survive its receipt")
	}
}

func TestDamagedReceipt(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	s.send(files{control: ""})
	s.scan(control)
	s.take()
	for name := range s.read(s.State) {
		must(t, os.Truncate(filepath.Join(s.State, name), 5))
		s.Delete = true
		s.fail(name + " is damaged; remove it")
		must(t, os.Remove(filepath.Join(s.State, name)))
	}
	s.scan(control)
}

func TestDeleteRefused(t *testing.T) {
	s := newSite(t, servertest.FTP(t, "DELE"))
	s.Delete = true
	s.send(files{"a.dat": "a", "a.ok": ""})
	s.fail("it is fetched, but a.dat cannot be deleted there", "a.dat", "a.ok")
	s.take()
	s.fail("cannot be deleted")
}
