package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"dayend/internal/warehouse/warehousetest"
)

// site is a home in which real processes are started and killed.
type site struct {
	*testing.T
	dir string
}

func newSite(t *testing.T, settings, jobs string) site {
	s := site{t, t.TempDir()}
	s.write("dayend.yaml", settings)
	s.write("jobs/jobs.yaml", jobs)
	return s
}

func (s site) write(name, content string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s site) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(content)
}

func (s site) await(name string) {
	for deadline := time.Now().Add(time.Minute); s.read(name) == ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("%s was never written", name)
		}
	}
}

type process struct {
	*exec.Cmd
	output *strings.Builder
}

func (s site) start(args ...string) process {
	p := process{exec.Command("dayend", append([]string{"--home", s.dir}, args...)...), &strings.Builder{}}
	p.Stdout, p.Stderr = p.output, p.output
	if err := p.Start(); err != nil {
		s.Fatal(err)
	}
	return p
}

func (s site) expect(p process, status int) string {
	s.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != status {
		s.Fatalf("%v: %v, want exit status %d\n%s", p.Args, err, status, p.output)
	}
	return p.output.String()
}

func (s site) run(args ...string) string {
	s.Helper()
	return s.expect(s.start(args...), 0)
}

func (s site) kill(p process) {
	_ = p.Process.Kill() // it may have ended already
	_ = p.Wait()
}

const killedJobs = `
stg.t:
  load: {file: "t_{date}.csv"}
  columns: {id: integer, v: integer}
dw.history: {select: select * from stg.t, mode: history, key: id, current: dw.now}
dw.upsert: {select: select * from stg.t, mode: upsert, key: id}
dw.append: {select: "select count(*) as n, sum(v) as v from dw.upsert", mode: append}
ops.count:
  after: stg.t
  sql: create table if not exists counted (d date); insert into counted values (:date)
`

func snapshot(random *rand.Rand) string {
	var text strings.Builder
	text.WriteString("id,v\n")
	for id := range 3000 {
		if random.IntN(10) > 0 {
			fmt.Fprintf(&text, "%d,%d\n", id, random.IntN(2))
		}
	}
	return text.String()
}

// TestKill kills a catch-up and a rerun again and again, at any moment, and
// compares what they leave with one clean run over the corrected files.
func TestKill(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		random := rand.New(rand.NewPCG(1, 2))
		newHome := func() site {
			return newSite(t, "connections: {warehouse: "+strconv.Quote(e.Address(t))+"}", killedJobs)
		}
		clean, killed := newHome(), newHome()
		for day := 1; day <= 6; day++ {
			name, content := fmt.Sprintf("DATA/receive/t_2026010%d.csv", day), snapshot(random)
			clean.write(name, content)
			killed.write(name, content)
		}
		corrected := snapshot(random)
		clean.write("DATA/receive/t_20260102.csv", corrected)
		catchUp := []string{"run", "--date", "2026-01-01", "--through", "2026-01-06"}
		began := time.Now()
		clean.run(catchUp...)
		whole := time.Since(began)
		harass := func(args ...string) {
			for range 12 {
				p := killed.start(args...)
				time.Sleep(time.Duration(random.Int64N(int64(whole / 3))))
				killed.kill(p)
			}
		}

		harass(catchUp...)
		killed.run(catchUp...)
		killed.write("DATA/receive/t_20260102.csv", corrected)
		rerun := []string{"rerun", "stg.t", "--date", "2026-01-02"}
		for !strings.Contains(killed.run("status"), "stale") { // until its plan is stored
			p := killed.start(rerun...)
			time.Sleep(time.Duration(random.Int64N(int64(whole / 2))))
			killed.kill(p)
		}
		harass("run")
		killed.expect(killed.start(catchUp...), exitWaiting) // ops.count is stale

		for _, table := range []string{"stg.t", "dw.history", "dw.now", "dw.upsert", "dw.append", "counted"} {
			query := []string{"sql", "select * from " + table + " as t order by t"}
			if want := clean.run(query...); killed.run(query...) != want || strings.Count(want, "\n") < 7 {
				t.Errorf("%s differs from a clean run's", table)
			}
		}
		for _, folder := range []string{"DATA/receive", "DATA/process"} {
			if left, _ := os.ReadDir(filepath.Join(killed.dir, folder)); len(left) > 0 {
				t.Errorf("%s still holds %v", folder, left)
			}
		}
	})
}

const slowJob = `ops.slow: {run: "echo $$ >> started; until test -e go -o ! -e $DAYEND_HOME; do sleep 0.01; done; exit $(cat go)"}`

func TestCommandOutlivesDayend(t *testing.T) {
	s := newSite(t, "", slowJob)
	first := s.start("run", "--date", "2026-01-01")
	s.await("started")
	s.kill(first)
	second := s.start("run", "--date", "2026-01-01")
	time.Sleep(300 * time.Millisecond) // the chance to start a second copy
	s.write("go", "0")
	if output := s.expect(second, exitDone); !strings.Contains(output, "turned out done") {
		t.Errorf("the second run said:\n%s", output)
	}
	if copies := strings.Count(s.read("started"), "\n"); copies != 1 {
		t.Errorf("the command ran %d times", copies)
	}
}

func TestCommandKilledWithDayend(t *testing.T) {
	s := newSite(t, "", slowJob)
	first := s.start("run", "--date", "2026-01-01")
	s.await("started")
	s.kill(first)
	group, _ := strconv.Atoi(strings.TrimSpace(s.read("started")))
	if err := syscall.Kill(-group, syscall.SIGKILL); group == 0 || err != nil {
		t.Fatal(group, err)
	}
	s.write("go", "0")
	if output := s.run("run", "--date", "2026-01-01"); !strings.Contains(output, "turned out failed") || !strings.Contains(output, "1 done") {
		t.Errorf("the second run said:\n%s", output)
	}
}

func TestInterrupt(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := newSite(t, "connections: {warehouse: "+strconv.Quote(e.Address(t))+"}", `
ops.slow: {run: "trap 'echo yes > cleaned; exit 1' TERM; echo yes > started; sleep 60 & wait"}
ops.next: {after: ops.slow, run: echo yes > next}
dw.slow: {select: "select count(*) as n from generate_series(1, 200000) a(i), generate_series(1, 2000000) b(j) where (i + j) % 7 = 0"}`)
		p := s.start("run", "--date", "2026-01-01")
		s.await("started")
		s.run("sql", "select 1") // it works during a run
		if err := p.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		output := s.expect(p, exitFailed)
		if !strings.Contains(output, "0 done, 1 failed, 2 waiting") || s.read("cleaned") == "" || s.read("next") != "" {
			t.Errorf("cleaned %q, next %q, and it said:\n%s", s.read("cleaned"), s.read("next"), output)
		}
	})
}
