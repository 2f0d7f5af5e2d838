package main

import (
	"bufio"
	"crypto/md5"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"dayend/internal/servertest"
)

const feed = `
stg.t: {load: {file: "t_{date}.csv"}, columns: {id: integer}}
dw.t: {select: from stg.t, mode: append}
`

func TestMarkersStartTheBatch(t *testing.T) {
	s := newServed(t, "", feed).serve()
	s.drop("t_20260101.csv", "id\n1\n")
	s.drop("t_20260103.csv", "id\n3\n")
	s.drop("t_20260102.csv.filepart", "id\n2\n")
	time.Sleep(time.Second)
	s.equal(s.under("DATA/complete"), "") // nobody has vouched for them

	s.drop("t_20260101.csv.ok", "")
	s.reaches("dw.t", "20260101", "done")
	s.drop("t_20260103.verf", fmt.Sprintf("%-40s%-20d%-20d2026010320260104010203\n", "t_20260103.csv", 5, 1))
	s.reaches("stg.t", "20260103", "waiting waits for its own earlier date")
	s.reaches("stg.t", "20260102", "waiting waits for its file, DATA/receive/t_20260102.csv, with a marker")
	s.drop("t_20260102.flg", fmt.Sprintf("t_20260102.csv|5|2|%x", md5.Sum([]byte("id\n2\n"))))
	if err := os.Rename(filepath.Join(s.dir, "DATA/receive/t_20260102.csv.filepart"), filepath.Join(s.dir, "DATA/receive/t_20260102.csv")); err != nil {
		t.Fatal(err)
	}
	s.reaches("dw.t", "20260103", "done")
	s.equal(s.rows("from dw.t order by 1"), "1,2026-01-01 2,2026-01-02 3,2026-01-03")
	s.equal(s.under("DATA/receive")+s.under("DATA/queue")+s.under("DATA/process")+s.under("DATA/fail"), "")
	s.equal(s.status("stg.t", "20260102").Detail+fmt.Sprint(s.status("stg.t", "20260102").Attempts), "1 read, 1 written, 1 retired1")
}

func TestFatesOfFiles(t *testing.T) {
	s := newServed(t, "", `
stg.t: {load: {file: "t_{date}.csv"}, columns: {id: integer}, every: weekdays}
stg.u: {load: {file: "u_{date}.csv"}}`).serve()
	s.write("secret", "x")
	s.deliver("dir.T20260101", "t_20260101.csv", "id\n1\n")
	s.reaches("stg.t", "20260101", "done")

	s.deliver("DIR.t.20260101", "t_20260101.csv", "id\n1\n")
	s.holds("DATA/fail/duplicate", "DIR.t.20260101 t_20260101.csv")
	s.deliver("dir.T20260103", "t_20260103.csv", "id\n3\n")
	s.holds("DATA/fail/bypass", "dir.T20260103 t_20260103.csv")
	s.deliver("dir.NOBODY20260101", "n.dat", "x\n")
	s.holds("DATA/fail/unknown", "dir.NOBODY20260101 n.dat")

	for i, control := range []string{"u1 2", "u2 4 3", "u3 4 2 " + strings.Repeat("0", 32), "../../secret 1", "link 1"} {
		s.drop(fmt.Sprint("u", i+1), "a\nb\n")
		if i == 4 {
			_ = os.Symlink(filepath.Join(s.dir, "secret"), filepath.Join(s.dir, "DATA/receive/link")) // the event below needs it
		}
		s.drop(fmt.Sprintf("dir.U2026010%d", i+1), control)
	}
	for _, reason := range []string{"has 2 bytes, but it has 4", "has 3 rows, but it has 1", "checksum of u3", "not the plain name", "not a plain file"} {
		s.raises("receiving .*" + reason + ".*DATA/fail/corrupt/STG/")
	}
	s.equal(s.read("secret"), "x")

	s.deliver("dir.T20260102", "t_20260102.csv", "id\ntwo\n")
	s.reaches("stg.t", "20260102", "failed")
	s.holds("DATA/fail/error", "dir.T20260102 t_20260102.csv")
	s.deliver("dir.T20260102", "t_20260102.csv", "id\n2\n")
	s.reaches("stg.t", "20260102", "done")
}

func TestShortFileWaitsAndThenIsCorrupt(t *testing.T) {
	s := newServed(t, "", feed).serve()
	s.drop("dir.STG_T20260101", "t_20260101.csv 11\n")
	for _, content := range []string{"id\n", "id\n1\n", "id\n1\n2\n", "id\n1\n2\n3\n", "id\n1\n2\n3\n4\n"} { // in all, longer than stall
		s.drop("t_20260101.csv", content)
		time.Sleep(500 * time.Millisecond)
	}
	s.reaches("dw.t", "20260101", "done 4 read")

	s.drop("t_20260102.csv", strings.Repeat("1", 200))
	s.drop("dir.STG_T20260102", "t_20260102.csv 500\n")
	time.Sleep(500 * time.Millisecond)
	s.equal(s.under("DATA/fail"), "")
	s.holds("DATA/fail/corrupt", "dir.STG_T20260102 t_20260102.csv")
}

func TestCorrectionWaitsForRerun(t *testing.T) {
	s := newServed(t, "", feed).serve()
	s.deliver("dir.T20260101", "t_20260101.csv", "id\n1\n")
	s.deliver("dir.T20260102", "t_20260102.csv", "id\n2\n")
	s.reaches("dw.t", "20260102", "done")
	s.deliver("dir.T20260101", "t_20260101.csv", "id\n7\n")
	s.raises("receiving .*is done, with other content.*dayend rerun stg.t --date 2026-01-01")
	s.equal(s.rows("select id from dw.t order by etl_date"), "1 2")
	if output := s.run("rerun", "stg.t", "--date", "20260101"); !strings.Contains(output, "3 done") || !strings.Contains(output, "done   2026-01-01 dw.t") {
		t.Error(output)
	}
	s.equal(s.rows("select id from dw.t order by etl_date")+s.under("DATA/receive"), "7 2")

	s.deliver("dir.T20260101", "t_20260101.csv", "id\nbad\n")
	s.expect(s.start("rerun", "stg.t", "--date", "20260101"), exitFailed)
	s.deliver("dir.T20260103", "t_20260103.csv", "id\n3\n")
	s.reaches("dw.t", "20260103", "done") // the rerun was dropped
}

func TestStableFilesShareOneQuietPeriod(t *testing.T) {
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}_*.csv"}, ready: stable, mode: append}`)
	s.write("dayend.yaml", "intake: {quiet: 1s}")
	for i := range 1000 {
		s.drop(fmt.Sprintf("t_2026010%d_%d.csv", 1+i%2, i), "id\n1\n")
	}
	s.serve().reaches("stg.t", "20260102", "done 500 read") // a wait for each would outlast the test
	s.equal(s.rows("select count(*) from stg.t group by etl_date"), "500 500")
}

func TestMarkersOfSeveralFilesAreTakenTogether(t *testing.T) {
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}_*.csv"}}`).serve()
	s.drop("t_20260101_a.csv", "id\n1\n")
	s.drop("t_20260101_b.csv", "id\n2\n")
	s.drop("t_20260101_a.csv.ok", "")
	time.Sleep(time.Second)
	s.drop("t_20260101_b.csv.ok", "")
	s.reaches("stg.t", "20260101", "done 2 read")
}

func TestRunVerifiesAControlFile(t *testing.T) {
	s := newServed(t, "", feed)
	s.drop("t_20260101.csv", "id\n1\n")
	s.drop("dir.T20260101", "t_20260101.csv 7")
	if output := s.expect(s.start("run", "--date", "20260101"), exitFailed); !strings.Contains(output, "has 7 bytes, but it has 5") {
		t.Error(output)
	}
	s.drop("t_20260101.csv", "id\n1\n2\n")
	s.run("run", "--date", "20260101")
	s.equal(s.under("DATA/receive")+"|"+s.under("DATA/complete"), "|dir.T20260101 t_20260101.csv")
}

func TestFilesAreFetched(t *testing.T) {
	ftp, sftp := servertest.FTP(t), servertest.SFTP(t)
	s := newServed(t, fmt.Sprintf("remotes:\n  a: {url: %q, every: 100ms}\n  b: {url: %q, key: %q, known_hosts: %q, every: 100ms}\n  c: {url: %[2]q, key: %[3]q, known_hosts: none, every: 100ms}",
		ftp.URL, sftp.URL, sftp.Key, sftp.KnownHosts), feed)
	s.write("jobs/jobs.yaml", strings.Replace(feed, "columns:", "start: 2026-01-01, columns:", 1))
	site{t, ftp.Dir}.write("t_20260101.csv", "id\n1\n")
	site{t, ftp.Dir}.write("t_20260101.csv.ok", "")
	site{t, sftp.Dir}.write("t_20260102.csv", "id\n2\n")
	site{t, sftp.Dir}.write("dir.T20260102", "t_20260102.csv 5")
	s.serve().reaches("dw.t", "20260102", "done")
	s.equal(s.rows("select id from dw.t order by 1"), "1 2")
	s.raises("receiving remote c")
}

func TestInvoke(t *testing.T) {
	s := newServed(t, `agent: {listen: "127.0.0.1:0", allow: 127.0.0.1}`, `pdm.a: {run: 'cat "$@" /dev/null >> got', source: {name: src, head: HEAD_A}}`)
	s.write("DATA/queue/old.dat", "left by the old daemons\n")
	s.write("DATA/queue/PDM_HEAD_A_20260101.dir", "old.dat 24 1\n")
	s.serve().reaches("pdm.a", "20260101", "done")
	s.equal(s.read("got"), "left by the old daemons\n")

	converse := func(from net.IP, lines string) string {
		address := regexp.MustCompile(`INVOKE on (\S+)`).FindStringSubmatch(s.read("serve.log"))[1]
		conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: from}}).Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprint(conn, lines)
		said, _ := bufio.NewReader(conn).ReadString(0) // up to the end
		return said
	}
	s.equal(converse(net.IPv4(127, 0, 0, 2), "INVOKE PDM_HEAD_A_20260102.dir\nQUIT\n"), "")
	s.equal(converse(net.IPv4(127, 0, 0, 1), "PUTSCRIPT x\r\nINVOKE PDM_B_20260102.dir\r\nINVOKE PDM_HEAD_A_20260102.dir\r\nQUIT\r\n"),
		"dayend\n+OK\n-ERR the only command is INVOKE NAME\n-ERR no job has that name\n+OK INVOKE\n+OK\n")
	s.reaches("pdm.a", "20260102", "done")
	s.equal(fmt.Sprint(s.stop(syscall.SIGTERM)), "0")
}

func TestNewFileAfterAFailedRerun(t *testing.T) {
	s := newServed(t, "", `pdm.a: {source: a, run: 'grep good "$@"'}`).serve()
	s.deliver("dir.A20260101", "a.dat", "bad\n")
	s.reaches("pdm.a", "20260101", "failed")
	s.expect(s.start("rerun", "pdm.a", "--date", "20260101"), exitFailed)
	s.deliver("dir.A20260101", "a.dat", "good\n")
	s.reaches("pdm.a", "20260101", "done")

	s.deliver("dir.A20260101", "a.dat", "worse\n")
	s.expect(s.start("rerun", "pdm.a", "--date", "20260101"), exitFailed)
	s.deliver("dir.A20260101", "a.dat", "good again\n")
	s.raises("receiving .*the rerun of pdm.a 2026-01-01 has failed.*dayend rerun pdm.a")
}

func TestLoadWithASourceWaitsForItsControlFile(t *testing.T) {
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}.csv"}, source: core}`).serve()
	s.vouch("t_20260101.csv", "id\n1\n")
	time.Sleep(time.Second)
	s.equal(s.under("DATA/receive"), "t_20260101.csv t_20260101.csv.ok")
	s.drop("dir.CORE20260101", "t_20260101.csv 5")
	s.holds("DATA/complete", "dir.CORE20260101 t_20260101.csv t_20260101.csv.ok")
}
