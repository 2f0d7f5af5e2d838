package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dayend/internal/schema"
)

// edges describes every edge, as "up>down", then its offset, "asof" and "order"
// (it does not read) where they apply.
func edges(t *testing.T, p *Project) string {
	var all []string
	out := 0
	for _, j := range p.Jobs {
		out += len(j.Downstream)
		for _, e := range j.Upstream {
			text := e.Up.Name + ">" + e.Down.Name
			if e.Offset != 0 {
				text += fmt.Sprint(" ", e.Offset)
			}
			if e.AsOf {
				text += " asof"
			}
			if !e.Reads {
				text += " order"
			}
			if e.Down != j || !slices.Contains(e.Up.Downstream, e) || e.Offset == 0 && e.Up.Index >= j.Index {
				t.Errorf("%s is linked wrongly", text)
			}
			all = append(all, text)
		}
	}
	equal(t, out, len(all))
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestEdges(t *testing.T) {
	for name, c := range map[string]struct{ jobs, want string }{
		"default schemas and connections": {`
a.a: {select: select 1, table: t}
a.b: {select: select 1, table: t, connection: core}
b.a: {select: from main.t}
b.b: {select: select * from public.T, connection: core}
b.c: {run: x, reads: "core:t"}`, "a.a>b.a, a.b>b.b, a.b>b.c"},
		"an offset replaces the implied edge": {`
a.a: {select: from a.b, after: {job: a.b, offset: -1}}
a.b: {select: from a.a}`, "a.a>a.b, a.b>a.a -1"},
		"a pattern passes over its own job": {`
a.a: {run: x}
a.b: {after: ["a.*", a.a]}`, "a.a>a.b"},
		"order without reading": {`
a.run: {run: x}
a.t: {select: select 1}
b.load: {load: {file: "f{date}"}, after: [a.run, a.t]}
b.owned: {select: from b.load, after: [a.run, a.t]}
b.unowned: {select: from x.y, after: [a.run, a.t]}`,
			"a.run>b.load order, a.run>b.owned order, a.run>b.unowned, a.t>b.load order, a.t>b.owned order, a.t>b.unowned order, b.load>b.owned"},
		"as_of": {`
a.full: {select: select 1}
a.hist: {select: select 1 as k, mode: history, key: k, current: a.now}
a.run: {run: x}
b.a: {select: "from a.full, a.hist", after: a.run, as_of: true}
b.b: {select: "from a.now, a.hist", as_of: true}`, "a.full>b.a, a.hist>b.a asof, a.hist>b.b, a.run>b.a asof order"},
		"scripts that share tables": {`
a.a: {sql: insert into log select max(n) from log; insert into out values (1)}
a.b: {sql: insert into log select max(n) from log}
a.c: {select: from out}
a.d: {sql: delete from out, after: a.c}
a.e: {run: x, writes: out}
a.f: {sql: delete from a.c}`, "a.a>a.c, a.c>a.d, a.c>a.f, a.e>a.c"},
		"parts that read their own rows": {`
a.a: {select: from a.a where p = :p, parts: {p: [1, 2]}}
a.b: {select: select 1, table: a.a, part: {p: 3}}`, "a.b>a.a.1, a.b>a.a.2"},
		"the first date's query": {`
a.a: {select: select 1}
a.b: {select: select 1, initial: {select: from a.a}}`, "a.a>a.b"},
		"as_of mends a deadlock": {`
a.a: {select: select 1, mode: append}
a.b: {select: from a.a}
a.c: {select: "from a.a, a.b", after: {job: a.a, offset: -1}, as_of: true}`, "a.a>a.b, a.a>a.c -1 asof, a.b>a.c"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, edges(t, open(t, c.jobs, "dayend.yaml", "connections: {core: 'postgres:///core'}")), c.want)
		})
	}
}

func TestViews(t *testing.T) {
	asked := 0
	views := func(Connection) (map[schema.Table]string, error) {
		asked++
		return map[schema.Table]string{
			{Name: "V"}:                  "CREATE VIEW v AS SELECT * FROM a.inner, v;",
			{Schema: "a", Name: "inner"}: "SELECT * FROM a, a.c",
		}, nil
	}
	const owned = "a.a: {select: select 1}\na.b: {select: from a.a}\n"
	if _, err := Open(home(t, "jobs/a.yaml", owned), views); err != nil || asked != 0 {
		t.Fatalf("with only owned tables: asked %d times, %v", asked, err)
	}
	dir := home(t, "jobs/a.yaml", owned+"a.c: {select: from v}")
	p, err := Open(dir, views)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, edges(t, p), "a.a>a.b, a.a>a.c")
	equal(t, job(t, p, "a.c").Table.ReadsItself, true)
	equal(t, job(t, p, "a.b").Table.ReadsItself, false)
	equal(t, asked, 1)

	down := errors.New("the server is down")
	if _, err := Open(dir, func(Connection) (map[schema.Table]string, error) { return nil, down }); !errors.Is(err, down) {
		t.Errorf("got %v, want %v", err, down)
	}
}

func TestFrequencies(t *testing.T) {
	p := open(t, `
a.a: {after: {job: z.week, offset: -1}}
a.b: {after: [a.a, z.week]}
b.file: {load: {file: "f{date}"}, every: arrival}
b.inherits: {after: b.file}
b.states: {after: [b.file, z.week], every: arrival}
c.loop1: {after: {job: c.loop2, offset: -1}, load: {file: "l{date}"}}
c.loop2: {after: c.loop1}
d.monthly: {load: {file: "m{date:YYYYMM}"}, every: month_end}
z.week: {every: [mon, thu]}`)
	for name, want := range map[string]string{
		"a.a": "mon, thu false", "a.b": "mon, thu false", "b.file": "arrival false", "b.inherits": "arrival true",
		"b.states": "arrival true", "c.loop1": "day false", "c.loop2": "day false",
	} {
		j := job(t, p, name)
		equal(t, fmt.Sprint(name, " ", j.Every, j.Follows), name+" "+want)
	}
}

// Open refuses a graph of daily jobs exactly when running it by the rules gets stuck.
func TestDeadlocksAgreeWithRunning(t *testing.T) {
	dir := home(t, "jobs/a.yaml", "")
	rapid.Check(t, func(t *rapid.T) {
		type edge struct{ up, down, back int }
		var graph []edge
		var text strings.Builder
		asOf := rapid.SliceOfN(rapid.Bool(), 2, 6).Draw(t, "as_of")
		barrier := make([]bool, len(asOf))
		for down := range asOf {
			fmt.Fprintf(&text, "a.j%d:\n  as_of: %v\n", down, asOf[down])
			if barrier[down] = down%2 == 1 && rapid.Bool().Draw(t, "barrier"); !barrier[down] {
				text.WriteString("  run: x\n")
			}
			text.WriteString("  after:\n")
			for range rapid.IntRange(0, 2).Draw(t, "edges") {
				e := edge{rapid.IntRange(0, len(asOf)-1).Draw(t, "up"), down, rapid.IntRange(0, 2).Draw(t, "back")}
				if e.up != down && (e.up < down || e.up%2 == 0) { // no loop is of barriers alone
					graph = append(graph, e)
					fmt.Fprintf(&text, "  - {job: a.j%d, offset: %d}\n", e.up, -e.back)
				}
			}
		}
		const days = 40
		done := make([]int, len(asOf))
		var stillNeeded func(j, date int) bool
		stillNeeded = func(j, date int) bool {
			return slices.ContainsFunc(graph, func(e edge) bool {
				if barrier[e.down] {
					return e.up == j && !asOf[e.down] && stillNeeded(e.down, date+e.back)
				}
				return e.up == j && !asOf[e.down] && done[e.down] < days && done[e.down]+1-e.back < date
			})
		}
		for moved := true; moved; {
			moved = false
			for j := range done {
				date := done[j] + 1
				unready := slices.ContainsFunc(graph, func(e edge) bool { return e.down == j && done[e.up] < date-e.back })
				if date <= days && !unready && (barrier[j] || !stillNeeded(j, date)) {
					done[j], moved = date, true
				}
			}
		}
		if err := os.WriteFile(filepath.Join(dir, "jobs/a.yaml"), []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(dir, nil); (err != nil) != (slices.Min(done) < days) {
			t.Fatalf("%s\nran to %v, and Open said: %v", &text, done, err)
		}
	})
}
