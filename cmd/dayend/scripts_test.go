package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (s site) script(job, name, text string) {
	system, folder, _ := strings.Cut(strings.ToUpper(job), ".")
	s.write(filepath.Join("APP", system, folder, "bin", name), text)
}

func TestScriptConventions(t *testing.T) {
	s := newServed(t, "server: ETL1", "pdm.cust: {scripts: true, source: {name: CUSTOMER, head: T01}}\npdm.next: {scripts: true, after: pdm.cust}")
	s.script("pdm.cust", "merge_file.sh", `echo "merge $*" >> $AUTO_HOME/trace`)
	s.script("pdm.cust", "cust0100.sh", `echo "0100 $*" >> $AUTO_HOME/trace
echo '     Total Records Read              =  5'; echo '     Total Error Table 1             =  2'; echo '     Total Inserts Applied           =  3'`)
	s.script("pdm.cust", "cust0200.pl", `open(C, "$ENV{AUTO_HOME}/DATA/process/$ARGV[0]") or die; ($name) = split ' ', <C>;
open(D, "$ENV{AUTO_HOME}/DATA/process/$name") or die; open(T, ">>$ENV{AUTO_HOME}/trace"); print T "0200 $ARGV[0] $ENV{AUTO_SERVER} ", <D>; print "loaded\n";`)
	s.script("pdm.cust", "cust0300.sh", `echo "0300 $*" >> $AUTO_HOME/trace`)
	s.script("pdm.cust", "other0050.pl", "die")
	s.script("pdm.cust", "cust0400.pl.bak", "die")
	s.script("pdm.next", "next0100.pl", `open(T, ">>$ENV{AUTO_HOME}/trace"); print T "next $ARGV[0] ", (stat $ARGV[0])[7], "\n"`)
	s.serve().deliver("dir.customer20260101", "z$(touch).dat", "z\n", "a.dat", "a\n")
	s.reaches("pdm.next", "20260101", "done")
	s.equal(s.read("trace"), "merge z$(touch).dat a.dat\n0100 z$(touch).dat a.dat\n0200 PDM_T01_20260101.dir ETL1 z\n0300 2026-01-01 z$(touch).dat a.dat\nnext PDM_NEXT_20260101.dir 0\n")

	today := time.Now().UTC().Format("20060102")
	s.equal(s.read("DATA/complete/PDM/"+today+"/a.dat")+s.read("LOG/PDM/"+today+"/cust0200.pl.1.log"), "a\nloaded\n")
	s.equal(s.under("DATA/process")+s.under("DATA/queue"), "")
	s.raises("rejects 5 read, 2 rejected, 3 written")

	s.deliver("dir.CUSTOMER20260102", "a.dat", "b\n") // the same name on the same day
	s.reaches("pdm.next", "20260102", "done")
	s.equal(s.read("DATA/complete/PDM/"+today+"/a.dat")+s.read("LOG/PDM/"+today+"/cust0200.pl.2.log"), "a\nloaded\n")

	for query, want := range map[string]string{
		"select ETL_System, ETL_Job, Last_JobStatus, Last_TXDate, Last_FileCnt, JobSessionID, Enable, ETL_Server from ETL_Job order by 2": "PDM,CUST,Done,2026-01-02,1,2,1,ETL1 PDM,NEXT,Done,2026-01-02,0,2,1,ETL1",
		"select TXDate, JobStatus, FileCnt from ETL_Job_Status where ETL_Job = 'CUST' order by 1":                                         "2026-01-01,Done,2 2026-01-02,Done,1",
		"select ScriptFile, ReturnCode from ETL_Job_Log where ETL_Job = 'CUST' and JobSessionID = 1 and Seconds >= 0":                     "merge_file.sh,0 cust0100.sh,0 cust0200.pl,0 cust0300.sh,0",
		"select JobSessionID, FileSize, ExpectedRecord, substr(Location, 1, 13) from ETL_Received_File where ReceivedFile = 'a.dat'":      "1,2,1,DATA/complete 2,2,1,DATA/complete",
		"select InsertedRecord, ETRecord from ETL_Record_Log where JobSessionID = 1":                                                      "3,2",
		"select EventStatus, Severity from ETL_Event limit 1":                                                                             "O,M",
	} {
		s.equal(s.rows("--connection", "repository", query), want)
	}
	s.expect(s.start("sql", "--connection", "repository", "delete from run"), exitFailed)
}

func TestRetryResumesAtTheFailedStep(t *testing.T) {
	s := newServed(t, "", "pdm.a: {scripts: true, retries: 2, retry_after: 50ms}")
	s.script("pdm.a", "a0100.sh", `echo 1 >> $AUTO_HOME/trace`)
	s.script("pdm.a", "a0200.sh", `cat $2 >> $AUTO_HOME/trace; test -e $AUTO_HOME/mended || { echo no room; kill -9 $$; }`)
	s.serve().deliver("dir.A20260101", "a.dat", "2\n")
	s.reaches("pdm.a", "20260101", `failed a0200.sh: exit status 137 \(signal: killed\)`)
	s.equal(s.read("trace")+s.under("DATA/fail/error"), "1\n2\n2\n2\nPDM_A_20260101.dir a.dat")
	if logs := s.run("logs", "pdm.a"); !strings.Contains(logs, "no room") {
		t.Error(logs)
	}

	s.write("mended", "yes")
	s.run("trigger", "pdm.a")
	s.reaches("pdm.a", "20260101", "done")
	s.equal(s.read("trace")+s.under("DATA/fail")+"|"+s.under("DATA/complete"), "1\n2\n2\n2\n2\n|PDM_A_20260101.dir a.dat")
	s.write("trace", "")
	s.run("rerun", "pdm.a", "--date", "20260101")
	s.equal(s.read("trace")+s.under("DATA/complete"), "1\n2\nPDM_A_20260101.dir a.dat")
}

func TestScriptsUnderRun(t *testing.T) {
	s := newServed(t, "", `
pdm.none: {scripts: true}
pdm.listed: {retries: 1, retry_after: 10ms, scripts: {"0100": 'echo $SYS $JOB $TXDATE $CTLFILE $(cat x.dat) >> ../../trace', "0200": "test $DAYEND_ATTEMPT = 2"}}`)
	s.deliver("dir.LISTED20260101", "x.dat", "x\n")
	if output := s.expect(s.start("run", "--date", "20260101"), exitFailed); !strings.Contains(output, "APP/PDM/NONE/bin has no script") || !strings.Contains(output, "1 done, 1 failed") {
		t.Error(output)
	}
	s.equal(s.read("trace"), "PDM LISTED 20260101 PDM_LISTED_20260101.dir x\n")
}

// family is a script with a child, which writes its number and lives until it is told.
const family = `sh -c 'echo $$ >> $AUTO_HOME/pids; until test -e $AUTO_HOME/go -o ! -e $AUTO_HOME; do sleep 0.02; done' & wait`

func (s site) childEnds(nth int) {
	s.Helper()
	pid, _ := strconv.Atoi(strings.Fields(s.read("pids"))[nth])
	s.eventually("the child ends", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z")
	})
}

func TestKillAndTimeLimitEndTheGroup(t *testing.T) {
	s := newServed(t, "", "pdm.a: {scripts: true, retries: 5, retry_after: 10ms}\npdm.b: {scripts: true, time_limit: 1s}")
	s.script("pdm.a", "a0100.sh", family)
	s.script("pdm.b", "b0100.sh", family)
	s.serve().drop("dir.A20260101", "")
	s.await("pids")
	s.stop(syscall.SIGKILL)
	s.serve() // the script is now an earlier dayend's
	s.run("kill", "pdm.a", "--reason", "it hangs")
	s.reaches("pdm.a", "20260101", "failed a0100.sh: killed by .*: it hangs")
	s.childEnds(0)
	s.expect(s.start("kill", "pdm.a"), exitUsage)

	s.drop("dir.B20260101", "")
	s.reaches("pdm.b", "20260101", "failed b0100.sh: killed at its time limit, 1s")
	s.childEnds(1)
}

func TestScriptsOutliveServe(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newServed(t, "", "pdm.a: {scripts: true}\npdm.b: {after: pdm.a, run: 'true'}\nods.other: {run: 'true'}")
			s.script("pdm.a", "a0100.sh", family)
			s.script("pdm.a", "a0200.sh", "echo 2 >> $AUTO_HOME/trace")
			s.serve().deliver("dir.A20260101", "a.dat", "a\n")
			s.await("pids")
			s.stop(signal)
			s.serve().run("run", "ods.other", "--date", "20260101") // it holds up nothing else
			s.reaches("pdm.a", "20260101", "running")
			s.stop(signal)
			s.write("go", "now")
			s.await("trace")
			s.serve().reaches("pdm.b", "20260101", "done")
			s.equal(fmt.Sprint(len(strings.Fields(s.read("pids"))), s.read("trace"), s.under("DATA/complete")), "12\nPDM_A_20260101.dir a.dat")
		})
	}
}

func TestScriptKilledWithServe(t *testing.T) {
	s := newServed(t, "", "pdm.a: {scripts: true}")
	s.script("pdm.a", "a0100.sh", "echo 1 >> $AUTO_HOME/trace")
	s.script("pdm.a", "a0200.sh", family)
	s.serve().drop("dir.A20260101", "")
	s.await("pids")
	s.stop(syscall.SIGKILL)
	pid, _ := strconv.Atoi(strings.TrimSpace(s.read("pids")))
	if group, err := syscall.Getpgid(pid); err != nil || pid == 0 || syscall.Kill(-group, syscall.SIGKILL) != nil {
		t.Fatal(pid, err)
	}
	s.serve().reaches("pdm.a", "20260101", "failed a0200.sh: it was killed along with dayend")
	s.write("go", "now")
	s.run("run", "pdm.a", "--date", "20260101")
	s.equal(s.read("trace"), "1\n")
}

func TestPlanListsScripts(t *testing.T) {
	s := newServed(t, "", "pdm.a: {scripts: true}")
	s.script("pdm.a", "a0100.pl", "")
	if plan := s.run("plan", "pdm.a", "--date", "20260101"); !strings.Contains(plan, "/a0100.pl' 'PDM_A_20260101.dir'") {
		t.Error(plan)
	}
}

// A power cut takes what was not yet on the disk, such as a new log.
func TestCommandIsNotRunAgainAfterAPowerCut(t *testing.T) {
	s := newServed(t, "", slowJob).serve()
	s.run("trigger", "ops.slow", "--date", "20260101")
	s.await("started")
	s.stop(syscall.SIGKILL)
	s.write("go", "0")
	if err := os.RemoveAll(filepath.Join(s.dir, "LOG")); err != nil {
		t.Fatal(err)
	}
	s.repository("UPDATE attempt SET started = 1")
	s.serve().reaches("ops.slow", "20260101", "failed the server has restarted")
	s.equal(fmt.Sprint(strings.Count(s.read("started"), "\n")), "1")
}
