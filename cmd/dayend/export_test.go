package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayend/internal/servertest"
)

// TestExportsAreDelivered sends files to two servers, from which they are fetched, verified and loaded.
func TestExportsAreDelivered(t *testing.T) {
	ftp, sftp := servertest.FTP(t), servertest.SFTP(t)
	s := newServed(t, fmt.Sprintf(`remotes:
  to_a: {url: %[1]q, send: true}
  from_a: {url: %[1]q, every: 100ms}
  to_b: {url: %[2]q, key: %[3]q, known_hosts: %[4]q, send: true}
  from_b: {url: %[2]q, key: %[3]q, known_hosts: %[4]q, every: 100ms}
  to_c: {url: "%[1]s/missing", send: true}`, ftp.URL, sftp.URL, sftp.Key, sftp.KnownHosts), `
out.t: {export: {select: "select range as id from range(3)", file: "t_{date}_{piece}.csv.gz", split: 2 rows, marker: "dir.T{date}", deliver: to_a}, every: manual}
out.u: {export: {select: "select '账户' as name", file: "u_{date}.dbf", marker: .ok, deliver: to_b}, every: manual}
out.v: {export: {select: "select 1 as id", file: "v_{date}.csv", deliver: to_c}, every: manual}
stg.t: {load: {file: "t_{date}_*.csv.gz"}}
stg.u: {load: {file: "u_{date}.dbf"}}`).serve()
	for _, job := range []string{"out.t", "out.u", "out.v"} {
		s.run("trigger", job, "--date", "20260101")
	}
	s.reaches("stg.t", "20260101", "done")
	s.reaches("stg.u", "20260101", "done")
	s.equal(s.rows("from stg.t, stg.u order by 1"), "0,账户 1,账户 2,账户")
	s.reaches("out.v", "20260101", "failed the export is written, but not delivered: remote to_c: .*missing")
	if log := s.run("logs", "out.t", "--date", "20260101"); !strings.Contains(log, "delivered to to_a") {
		t.Error(log)
	}
	if _, err := os.Stat(filepath.Join(s.dir, "state/remotes/to_a")); err == nil {
		t.Error("a remote that takes exports was scanned")
	}
}

func TestAKilledExportIsMadeAgain(t *testing.T) {
	t.Parallel()
	job := func(query string) string {
		return `out.t: {export: {select: "` + query + `", file: "t_{date}_{piece}.csv", split: 100000 rows, marker: "t_{date}.ok"}}`
	}
	s := newSite(t, "", job("select range as id from range(1000000000000)"))
	p := s.start("run", "--date", "20260101")
	defer s.kill(p)
	s.await("DATA/export/.t_20260101_003.csv.tmp")
	s.kill(p)
	if seen, _ := filepath.Glob(filepath.Join(s.dir, "DATA/export/t*")); seen != nil {
		t.Errorf("half an export shows: %q", seen)
	}
	s.write("jobs/jobs.yaml", job("select 1 as id"))
	s.run("run", "--date", "20260101")
	if left, _ := os.ReadDir(filepath.Join(s.dir, "DATA/export")); len(left) != 2 || s.read("DATA/export/t_20260101_001.csv") != "id\n1\n" {
		t.Errorf("the folder has %v, and should have one piece and its marker", left)
	}
}
