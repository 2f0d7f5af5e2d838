package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"dayend/internal/apply"
	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/quality"
	"dayend/internal/schema"
)

// home makes a home from pairs of a file's name and its text.
func home(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// open opens a home with one file of jobs, and any others.
func open(t testing.TB, jobs string, files ...string) *Project {
	t.Helper()
	p, err := Open(home(t, append(files, "jobs/a.yaml", jobs)...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func job(t testing.TB, p *Project, name string) *Job {
	t.Helper()
	j, err := p.Job(name)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func jobNames(jobs []*Job) string {
	var names []string
	for _, j := range jobs {
		names = append(names, j.Name)
	}
	return strings.Join(names, " ")
}

const bank = `
STG.Customer:
  description: 客户信息
  load:
    file: customer_{date}.dat
    encoding: GBK
    delimiter: "|+|"
    header: false
    quote: none
    null_text: [NULL, \N, 0000]
    max_rejects: 3
    max_record: 1MB
  columns:
    ID: bigint
    balance: {type: decimal(15,2), title: 余额}
    opened: {type: date, format: YYYYMMDD}
  checks:
    - unique: [id]
    - not_null: id, opened
dw.customer:
  select: select id, balance from stg.customer;
  mode: 拉链
  key: id
  current: customer
  start: 20260101
ops.publish:
  after: [dw.customer]
  run: true
`

func TestOpen(t *testing.T) {
	p := open(t, bank)
	equal(t, jobNames(p.Jobs), "stg.customer dw.customer ops.publish")
	stg, dw, ops := p.Jobs[0], p.Jobs[1], p.Jobs[2]
	equal(t, *stg.Table, Table{
		Name: schema.Table{Schema: "stg", Name: "customer"}, File: "customer_{date}.dat", MaxRejects: 3,
		Layout: flatfile.Layout{
			Format: flatfile.Delimited, Encoding: "gbk", Delimiter: "|+|", NullText: []string{"NULL", `\N`, "0000"}, MaxRecord: 1 << 20,
		},
		Columns: schema.Columns{
			{Name: "id", Type: schema.Type{Kind: schema.BigInt}},
			{Name: "balance", Type: schema.Type{Kind: schema.Decimal, Precision: 15, Scale: 2}, Title: "余额"},
			{Name: "opened", Type: schema.Type{Kind: schema.Date}, Format: "YYYYMMDD"},
		},
		Rules: quality.Rules{Checks: []quality.Check{
			{Name: "unique(id)", Kind: quality.Unique, Action: quality.Stop, Columns: []string{"id"}},
			{Name: "not_null(id)", Kind: quality.NotNull, Action: quality.Stop, Columns: []string{"id"}},
			{Name: "not_null(opened)", Kind: quality.NotNull, Action: quality.Stop, Columns: []string{"opened"}},
		}},
		Rule: apply.Rule{Mode: apply.Full, Dating: apply.DefaultDating},
	})
	equal(t, dw.Table.Rule, apply.Rule{
		Mode: apply.History, Key: []string{"id"}, Current: schema.Table{Schema: "main", Name: "customer"}, Dating: apply.DefaultDating,
	})
	equal(t, fmt.Sprintln(dw.Pos, dw.Index, dw.Kind, dw.System(), dw.Connection, dw.Start, dw.Every, dw.Table.Select),
		"jobs/a.yaml:20 1 select dw warehouse 2026-01-01 day select id, balance from stg.customer\n")
	equal(t, ops.Command, "true")
	equal(t, jobNames(p.Owners("warehouse", schema.Table{Name: "Customer"})), "dw.customer")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	fingerprints := func(p *Project) (all string) {
		for _, j := range p.Jobs {
			all += j.Name + j.Fingerprint
		}
		return all
	}
	utf16 := "\xff\xfe"
	for _, c := range bank {
		utf16 += string([]byte{byte(c), byte(c >> 8)})
	}
	want := fingerprints(open(t, bank))
	for name, files := range map[string][]string{
		"BOM and CRLF":      {"jobs/a.yaml", "\ufeff" + strings.ReplaceAll(bank[1:], "\n", "\r\n")},
		"UTF-16":            {"jobs/a.yaml", utf16},
		"nested .YML":       {"jobs/x/y/a.YML", bank},
		"several documents": {"jobs/a.yaml", "---\n---" + strings.Replace(bank, "ops.", "---\nops.", 1) + "---\n"},
		"strays":            {"jobs/a.yaml", bank, "jobs/b.yaml", "", "jobs/c.yaml", "# none\n", "jobs/.a.yaml", bank, "jobs/a.yaml~", bank},
		"anchors": {"jobs/a.yaml", ".base: &base {mode: history, key: other}\nx-self: &self {<<: [*self, *base]}" +
			strings.Replace(bank, "mode: 拉链", "<<: *self", 1)},
		"SQL file": {"jobs/a.yaml", strings.Replace(bank, "select id, balance from stg.customer;", "sql/c.SQL", 1),
			"sql/c.SQL", "\ufeff-- 客户\r\nselect id, balance\r\n  from stg.customer;\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Open(home(t, files...), nil)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, fingerprints(p), want)
		})
	}
}

func TestSeparators(t *testing.T) {
	for written, want := range map[string]string{`\t`: "\t", `"\t"`: "\t", "tab": "\t", `'\x01'`: "\x01", `\001`: "\x01", `" "`: " ", "~": "~", "^": "^"} {
		equal(t, open(t, "a.a:\n load:\n  file: a{date}\n  delimiter: "+written).Jobs[0].Table.Layout.Delimiter, want)
	}
	fixed := open(t, "a.a: {load: {file: 'a{date}', format: fixed, record_end: none}, columns: {a: {type: int, width: 4}}}")
	equal(t, fixed.Jobs[0].Table.Layout.RecordEnd, flatfile.NoRecordEnd)
}

func TestParts(t *testing.T) {
	p := open(t, `
stg.cdr:
  load: {file: "cdr_{prov}_{batch}_{date}.dat"}
  parts: {prov: [011, 12], batch: [1, 2]}
  part: {Src: CARD}
  params: {rate: 0.50, since: 2026-01-02, code: "7", on: true}
dw.cdr: {select: from stg.cdr}`)
	j := job(t, p, "STG.cdr.12.1")
	equal(t, j.Table.File, "cdr_12_1_{date}.dat")
	equal(t, j.Table.Name.String(), "stg.cdr")
	equal(t, j.Table.Rule.Part, []apply.Stamp{
		{Column: "batch", Value: schema.Value{Kind: schema.BigInt, Text: "1"}},
		{Column: "prov", Value: schema.TextValue("12")},
		{Column: "src", Value: schema.TextValue("CARD")},
	})
	equal(t, j.Params, map[string]schema.Value{
		"batch": {Kind: schema.BigInt, Text: "1"}, "prov": schema.TextValue("12"), "src": schema.TextValue("CARD"),
		"rate": {Kind: schema.Decimal, Text: "0.50"}, "since": {Kind: schema.Date, Text: "2026-01-02"},
		"code": schema.TextValue("7"), "on": {Kind: schema.Boolean, Text: "true"},
	})
	equal(t, len(job(t, p, "dw.cdr").Upstream), 4)

	for patterns, want := range map[string]string{
		"Stg.Cdr":         "stg.cdr.011.1 stg.cdr.011.2 stg.cdr.12.1 stg.cdr.12.2",
		"*.cdr":           "stg.cdr.011.1 stg.cdr.011.2 stg.cdr.12.1 stg.cdr.12.2 dw.cdr",
		"dw.* *.2 dw.cdr": "stg.cdr.011.2 stg.cdr.12.2 dw.cdr",
		"dw.cdr x.*":      `no job matches "x.*"`,
		"dw.cdt":          `there is no job "dw.cdt" (did you mean "dw.cdr"?)`,
		"cdr":             `there is no job "cdr" (did you mean "dw.cdr"?)`,
	} {
		if jobs, err := p.Match(strings.Fields(patterns)...); err != nil {
			equal(t, err.Error(), want)
		} else {
			equal(t, jobNames(jobs), want)
		}
	}
	_, err := p.Job("stg.cdr")
	equal(t, fmt.Sprint(err), "stg.cdr has 4 parts; name one, such as stg.cdr.011.1")
}

func TestInitial(t *testing.T) {
	p := open(t, `
a.history:
  load: {file: "add_{date}", encoding: gbk}
  mode: history
  key: id
  delta: true
  deleted_when: op = 'D'
  initial: {load: {file: "all_{date}"}, delta: false, deleted_when: null}
a.upsert: {select: select 1 as id, mode: upsert, key: id, initial: {mode: full}}`)
	j := job(t, p, "a.history")
	want := *j.Table
	want.File, want.Rule.Delta, want.Rule.DeletedWhen = "all_{date}", false, ""
	equal(t, *j.Initial, want)
	equal(t, j.Table.Rule.Delta, true)

	first := job(t, p, "a.upsert").Initial
	equal(t, first.Rule.Mode, apply.Full)
	equal(t, first.Checks, []quality.Check{{Name: "key", Kind: quality.Unique, Action: quality.Stop, Columns: []string{"id"}}})
}

func TestFingerprint(t *testing.T) {
	for _, c := range []struct {
		job, old, new string
		changes       bool
	}{
		{"stg.customer", "STG.Customer:", "a.a: {}\n# note\nstg.customer:", false},
		{"stg.customer", "客户信息", "other", false},
		{"stg.customer", "max_rejects: 3", "max_rejects: 4", false},
		{"stg.customer", "unique: [id]", "unique: [opened]", false},
		{"dw.customer", "select id,", "select /* key */  id,", false},
		{"dw.customer", "start: 20260101", "params: {unused: 1}", false},
		{"ops.publish", "[dw.customer]", "[stg.customer]", false},
		{"stg.customer", "GBK", "big5", true},
		{"stg.customer", "customer_{date}", "c_{date}", true},
		{"stg.customer", "header: false", "header: true", true},
		{"stg.customer", "15,2", "15,3", true},
		{"stg.customer", ", 0000]", "]", true},
		{"dw.customer", "customer;", "customer where id > 0", true},
		{"dw.customer", "key: id", "key: balance", true},
		{"dw.customer", "start: 20260101", "delta: true", true},
		{"dw.customer", "start: 20260101", "part: {src: A}", true},
		{"ops.publish", "run: true", "run: false", true},
	} {
		before, after := job(t, open(t, bank), c.job), job(t, open(t, strings.Replace(bank, c.old, c.new, 1)), c.job)
		if (before.Fingerprint != after.Fingerprint) != c.changes {
			t.Errorf("%q to %q: want changed %v", c.old, c.new, c.changes)
		}
	}
	seen := map[string]bool{}
	for _, keys := range []string{"params: {n: 1}", "params: {n: 2}", "params: {n: '2'}", "params: {n: 1}, every: mon"} {
		seen[open(t, "a.a: {sql: 'call p(:n, :prev_date)', "+keys+"}").Jobs[0].Fingerprint] = true
	}
	equal(t, len(seen), 4)
}

func TestFilePattern(t *testing.T) {
	date := calendar.On(2026, 1, 2)
	equal(t, FilePattern("Jan_{date:yyyy-MM-DD}_{DATE}_{date:YYMM}*.dat").For(date), "Jan_2026-01-02_20260102_2601*.dat")
	for pattern, names := range map[FilePattern]map[string]bool{
		"a_{date}.dat": {"a_20260102.dat": true, "a_20260103.dat": false, "a_20260102.dat.ok": false, "a_20260102xdat": false},
		"a_{date}*": {"a_20260102": true, "a_20260102_01.dat": true, "a_20260101_20260102": false, "a_20260102.dat.OK": false,
			"a_20260102.filepart": false, "a_20260102.tmp": false, "a_20260102.part": false},
		"*_{date}*.dat": {"a_20260102.dat": true, "a_12345678_20260102_20260103.dat": true, "a_20260101_20260102.dat": false,
			".a_20260102.dat": false},
		"a*{date}.tmp": {"a_20260102.tmp": true},
	} {
		for name, want := range names {
			if pattern.Matches(name, date) != want {
				t.Errorf("%s matches %s: want %v", pattern, name, want)
			}
		}
	}
}

func TestSharedFile(t *testing.T) {
	p := open(t, `
a.a: {load: {file: "x_{date}.dat"}}
a.b: {load: {file: "x_{date:YYYYMMDD}.dat"}}
a.c: {load: {file: "x_{date}_ext.dat"}}
a.d: {load: {file: "x_{date}_*.dat"}}
a.e: {load: {file: "y_{date}.dat"}}`)
	for i, want := range []string{"a.b", "a.a", "a.d", "a.c", ""} {
		equal(t, jobNames(p.Jobs[i].Table.SharedFile), want)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int{"4096": 4096, "16MB": 16 << 20, "1.5 gib": 3 << 29, "2k": 2048, "0": 0, "-1": 0, "MB": 0, "99999999TB": 0} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseSize(%q) = %d, %v", text, got, err)
		}
	}
}

func TestParseMode(t *testing.T) {
	for text, want := range map[string]apply.Mode{"Full": apply.Full, "F2": apply.Upsert, "algorithm 3": apply.History, "算法6": apply.Compare, "4": "", "": ""} {
		if got, err := ParseMode(text); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseMode(%q) = %q, %v", text, got, err)
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	const n, layer = 5000, 500
	estate := func(define func(i, up int) string) (files []string, all string) {
		var text strings.Builder
		for i := range n {
			files = append(files, fmt.Sprintf("jobs/%d.yaml", i), fmt.Sprintf("s.j%d:\n%s", i, define(i, i-layer)))
			text.WriteString(files[len(files)-1])
		}
		return files, text.String()
	}
	files, runs := estate(func(_, up int) string {
		if up < 0 {
			return "  run: \"true\"\n"
		}
		return fmt.Sprintf("  run: \"true\"\n  after: [s.j%d, s.j%d]\n", up, up^1)
	})
	_, tables := estate(func(i, up int) string {
		if up < 0 {
			return fmt.Sprintf("  load:\n    file: f%d_{date}*.dat\n  columns: {id: bigint, v: text}\n", i)
		}
		return fmt.Sprintf("  select: select id, v from s.j%d join s.j%d using (id)\n  mode: upsert\n  key: id\n"+
			"  after: {job: s.j%[2]d, offset: %d}\n", up, up^1, -(i+1)/n)
	})
	for name, files := range map[string][]string{"one file": {"jobs/a.yaml", runs}, "a file each": files, "tables": {"jobs/a.yaml", tables}} {
		b.Run(name, func(b *testing.B) {
			dir := home(b, files...)
			for b.Loop() {
				if _, err := Open(dir, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
