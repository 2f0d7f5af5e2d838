package schedule_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/schedule"
)

// The order of runs is tested here. TestPromise, in batch, tests what they leave in tables.

type board struct {
	*schedule.Board
	*project.Project
	t testing.TB
}

// day returns a date in January 2026. The 5th is a Monday.
func day(n int) calendar.Date { return calendar.On(2026, 1, n) }

// newBoard asks for every job from the first day through the last.
func newBoard(t testing.TB, settings, jobs string, first, last int) board {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "jobs"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"dayend.yaml": settings, "jobs/a.yaml": jobs} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Open(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	b := board{schedule.NewBoard(p, schedule.Record{}), p, t}
	for n := first; n <= last; n++ {
		for _, job := range p.Jobs {
			b.Ask(job, day(n))
		}
	}
	return b
}

func short(r *schedule.Run) string { return fmt.Sprint(r.Job.Name[2:], r.Date.Time().Day()) }

// waves starts all that can start, finishes it, and so on. The named run fails.
func (b board) waves(failing string) string {
	var waves []string
	for {
		var runs []*schedule.Run
		var names []string
		for r := b.Next(); r != nil; r = b.Next() {
			runs, names = append(runs, r), append(names, short(r))
		}
		if len(runs) == 0 {
			return strings.Join(waves, " | ")
		}
		for _, r := range runs {
			if short(r) == failing {
				b.Finish(r, schedule.Failed, "")
			} else {
				b.Finish(r, schedule.Done, r.Job.Fingerprint)
			}
		}
		waves = append(waves, strings.Join(names, " "))
	}
}

// reopen returns the board as the next command would find it.
func (b board) reopen() board {
	b.Board = schedule.NewBoard(b.Project, b.Changes())
	return b
}

func (b board) rerun(name string, n int) (schedule.Plan, error) {
	jobs, err := b.Match(name)
	if err != nil {
		b.t.Fatal(err)
	}
	return b.Plan(schedule.Rerun{Jobs: jobs, From: day(n), Through: day(n)})
}

const chain = "x.a: {select: select 1}\nx.b: {select: from x.a}\nx.c: {select: from x.b}\n"

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct{ settings, jobs, failing, want string }{
		"a catch-up is pipelined, and nothing is overwritten unread": {"", chain, "", "a5 | b5 | c5 a6 | b6 | c6 a7 | b7 | c7"},
		"a failure holds its readers, and then its inputs":           {"", chain, "c5", "a5 | b5 | c5 a6"},
		"one slot goes by date":                                      {"slots: 1", chain, "", "a5 | b5 | c5 | a6 | b6 | c6 | a7 | b7 | c7"},
		"as_of holds nothing up": {"", "x.a: {select: select 1, mode: append}\nx.b: {select: from x.a, as_of: true}", "b5",
			"a5 | b5 a6 | a7"},
		"a reader behind a barrier holds its upstream": {"", "x.a: {run: x}\nx.b: {after: x.a}\nx.c: {after: x.b, run: x}", "c5",
			"a5 | b5 | c5"},
		"days read the latest week": {"", "x.a: {select: select 1, every: [mon, wed]}\nx.b: {select: from x.a, every: day}", "",
			"a5 | b5 | b6 | a7 | b7"},
		"a week waits for its days": {"", "x.a: {select: select 1}\nx.b: {select: from x.a, every: [tue]}", "", "a5 | a6 | b6 | a7"},
		"an offset reads the day before": {"", "x.a: {run: x}\nx.b: {run: x, after: {job: x.a, offset: -1}}", "",
			"b5 | a5 | b6 | a6 | b7 | a7"},
		"a full pool holds up no other": {"slots: 2\npools: {td: 1}",
			"x.a: {run: x, pool: td, every: [mon]}\nx.b: {run: x, pool: td, every: [mon]}\nx.c: {run: x, every: [mon]}", "", "a5 c5 | b5"},
		"priority, and then the longest path": {"slots: 1",
			"x.a: {run: x, every: [mon]}\nx.b: {run: x, every: [mon]}\nx.c: {run: x, after: x.b}\nx.d: {run: x, every: [mon], priority: 1}", "", "d5 | b5 | a5 | c5"},
		"a full connection holds up no other": {"slots: 2\nconnections: {warehouse: {url: 'duckdb:w', slots: 1}}",
			"x.a: {select: select 1, every: [mon]}\nx.b: {select: select 1, every: [mon]}\nx.c: {run: x, every: [mon]}", "", "a5 c5 | b5"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := newBoard(t, c.settings, c.jobs, 5, 7).waves(c.failing); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFrequenciesMeet(t *testing.T) {
	const daysAndMonths = "x.d: {run: x, start: 2026-01-29}\nx.m: {run: x, after: x.d, every: month_end}\nx.r: {run: x, after: x.m, every: day, start: 2026-01-31}"
	for failing, want := range map[string]string{
		"":    "d29 | d30 | d31 | m31 | r31 d1 | r1 d2 | r2", // the days read the latest month
		"d30": "d29 | d30",                                   // the month needs every day
	} {
		if got := newBoard(t, "", daysAndMonths, 29, 33).waves(failing); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAFailedDateGoesFirst(t *testing.T) {
	b := newBoard(t, "slots: 1", "x.a: {run: x}", 5, 6)
	first := b.waves("a5")
	b.Ask(b.Jobs[0], day(5))
	if got := first + " / " + b.waves(""); got != "a5 / a5 | a6" {
		t.Error(got)
	}
}

func TestAnOpenedDateReachesItsWholeBatch(t *testing.T) {
	b := newBoard(t, "", "x.a: {run: x, start: 2026-01-04}\nx.b: {run: x}\nx.c: {run: x, after: [x.a, x.b]}\n"+
		"x.d: {run: x, after: x.c, disabled: true}\nx.e: {run: x, after: x.c, every: manual}\nx.f: {run: x}", 1, 0)
	b.Unattended()
	b.Open(b.Jobs[0], day(5))
	if got := b.waves(""); got != "a4 b4 | c4 | a5 b5 | c5" {
		t.Error(got)
	}
	b = b.reopen()
	if b.Unattended(); b.Next() != nil {
		t.Error("a restart goes on to a date that nothing opened")
	}
}

func TestOnlySuccessorsAreLookedAt(t *testing.T) {
	var jobs strings.Builder
	for i := range 25_000 {
		fmt.Fprintf(&jobs, "x.a%d: {run: x}\nx.b%[1]d: {run: x, after: x.a%[1]d}\n", i)
	}
	b := newBoard(t, "", jobs.String(), 5, 5)
	looked := 0
	b.Gate = func(r *schedule.Run) bool {
		looked++
		return r.Job.Name == "x.a7"
	}
	r := b.Next()
	b.Next()
	looked = 0
	if b.Finish(r, schedule.Done, "f"); b.Next() != nil || looked != 1 {
		t.Errorf("%d runs were looked at", looked)
	}
}

func TestRerunRedoesOnlyWhatItMust(t *testing.T) {
	const snapshots = "x.a: {select: select 1}\nx.b: {select: from x.a, mode: history, key: k}\n"
	for name, c := range map[string]struct{ jobs, want string }{
		"a snapshot is patched in place": {snapshots, "a6 | b6 | a8"},
		"a delta is replayed":            {"x.a: {select: select 1}\nx.b: {select: from x.a, mode: upsert, key: k}", "a6 | b6 | a7 | b7 | a8 | b8"},
		"a command is not repeated":      {snapshots + "x.c: {run: x, after: x.a}", "a6 | b6 | a8"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t, "", c.jobs, 5, 8)
			b.waves("")
			b = b.reopen()
			if _, err := b.rerun("x.a", 6); err != nil {
				t.Fatal(err)
			}
			b.AskRedo()
			if got := b.waves(""); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestRerunKeepsDateOrder(t *testing.T) {
	for failing, want := range map[string]string{
		"a5": "x.a 2026-01-06 waits for its own earlier date, 2026-01-05",
		"b5": "x.a 2026-01-06 waits for x.b 2026-01-05, which has yet to read an earlier date",
	} {
		b := newBoard(t, "", chain, 5, 6)
		b.waves(failing)
		if _, err := b.reopen().rerun("x.a", 6); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s failed: got %v, want %s", failing, err, want)
		}
	}
}

// BenchmarkRerun plans the correction of a month-old file among 5,000 jobs.
func BenchmarkRerun(b *testing.B) {
	var jobs strings.Builder
	for i := range 5000 {
		query := "select 1"
		if layer := i / 500 * 500; layer > 0 {
			query = fmt.Sprintf("from x.j%d, x.j%d", i-500, layer-500+i*7%500)
		}
		fmt.Fprintf(&jobs, "x.j%d: {select: %q, mode: upsert, key: k}\n", i, query)
	}
	done := newBoard(b, "", jobs.String(), 1, 60)
	done.waves("")
	record := done.Changes()
	for b.Loop() {
		done.Board = schedule.NewBoard(done.Project, record)
		if _, err := done.rerun("x.j1", 30); err != nil {
			b.Fatal(err)
		}
	}
}
