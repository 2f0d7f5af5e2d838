package flatfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// publicData returns a folder of other projects' test files, kept beside this project.
func publicData(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join("..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the test files of %s are not in ../shared/data", name)
	}
	return dir
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestCSVSpectrum(t *testing.T) {
	dir := publicData(t, "csv-spectrum")
	paths, _ := filepath.Glob(filepath.Join(dir, "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		var objects []map[string]string
		readJSON(t, filepath.Join(dir, "json", strings.TrimSuffix(filepath.Base(path), ".csv")+".json"), &objects)
		got := readEveryWay(t, Input{Paths: []string{path}, Layout: layout()})
		want := make(rows, len(objects))
		for i, object := range objects {
			for _, name := range got.names {
				want[i] = append(want[i], object[name])
			}
		}
		if !sameRows(got.rows, want) || len(got.names) != len(objects[0]) {
			t.Errorf("%s gives %q (%v), want %q", path, got.rows, got.err, objects)
		}
	}
}

func TestDuckDBFiles(t *testing.T) {
	dir := publicData(t, "duckdb")
	var expected map[string]struct {
		Delimiter   string
		Header      bool
		Rows        [][]*string
		RejectLines []int64 `json:"reject_lines"`
		LoadedRows  int     `json:"loaded_rows"`
	}
	if readJSON(t, filepath.Join(dir, "expected.json"), &expected); len(expected) == 0 {
		t.Fatal("no files")
	}
	for name, e := range expected {
		in := Input{Paths: []string{filepath.Join(dir, name)}, Layout: layout(delimiter(e.Delimiter))}
		if in.Layout.Header = e.Header; !e.Header {
			in.Columns = columns("a;b;c;d")[:len(e.Rows[0])]
		}
		got := readEveryWay(t, in)
		sameCell := func(got string, want *string) bool { return want == nil && got == null || want != nil && got == *want }
		if e.Rows != nil && !slices.EqualFunc(got.rows, e.Rows, func(a []string, b []*string) bool { return slices.EqualFunc(a, b, sameCell) }) {
			t.Errorf("%s gives %q (%v)", name, got.rows, got.err)
		}
		if len(got.rows) != e.LoadedRows+len(e.Rows) || !slices.EqualFunc(got.rejects, e.RejectLines, func(r Reject, line int64) bool { return r.Line == line }) {
			t.Errorf("%s gives %d rows and the rejects %v (%v)", name, len(got.rows), got.rejects, got.err)
		}
	}
}

func TestPgloaderFixed(t *testing.T) {
	dir := filepath.Join(publicData(t, "pgloader"), "clojure", "tests", "fixed", "fixed")
	table, err := os.ReadFile(filepath.Join(dir, "expected", "02-data.out"))
	if err != nil {
		t.Fatal(err)
	}
	var want, got rows
	for _, line := range strings.Split(string(table), "\n")[2:] {
		if cells := strings.Fields(line); len(cells) == 3 {
			want = append(want, []string{cells[0], cells[2]})
		}
	}
	result := readEveryWay(t, Input{
		Paths: []string{filepath.Join(dir, "fixed.dat")}, Layout: layout(fixedWidth), Columns: columns("a integer #10;b date #8;c time #8;d #17"),
	})
	for _, row := range result.rows {
		got = append(got, row[:2])
	}
	if slices.SortFunc(got, slices.Compare); len(want) == 0 || !sameRows(got, want) {
		t.Errorf("rows are %q (%v, %v), want %q", got, result.rejects, result.err, want)
	}
}

func TestDBFFiles(t *testing.T) {
	dir := filepath.Join(publicData(t, "dbf"), "spec", "fixtures")
	text := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	got := map[string]result{}
	for name, l := range map[string]Layout{"dbase_03": format(DBase), "cp1251": format(DBase), "dbase_83": format(DBase, encoding("windows-1252"))} {
		summary, fields, _ := strings.Cut(text(name+"_summary.txt"), "---\n")
		var names []string
		for line := range strings.Lines(strings.TrimSpace(fields)) {
			if name := strings.ToLower(strings.Fields(line)[0]); slices.Contains(names, name) {
				names = append(names, name+"_2")
			} else {
				names = append(names, name)
			}
		}
		r := readEveryWay(t, Input{Paths: []string{filepath.Join(dir, name+".dbf")}, Layout: l})
		if got[name] = r; !slices.Equal(r.names, names) || !strings.Contains(summary, fmt.Sprintf("Records: %d\n", len(r.rows))) {
			t.Fatalf("%s gives %d rows of %q (%v, %v)", name, len(r.rows), r.names, r.rejects, r.err)
		}
	}
	if name := got["cp1251"].rows[1][1]; name != "больничное" {
		t.Errorf("cp1251 has %q", name)
	}
	for _, n := range []int{0, 9} {
		var want []any
		if err := yaml.Unmarshal([]byte(text(fmt.Sprintf("dbase_83_record_%d.yml", n))), &want); err != nil {
			t.Fatal(err)
		}
		if row := got["dbase_83"].rows[n]; !slices.EqualFunc(row, want, func(got string, want any) bool {
			if number, ok := want.(float64); ok {
				want = fmt.Sprintf("%.2f", number)
			}
			return got == fmt.Sprint(want)
		}) {
			t.Errorf("record %d of dbase_83 is %q, want %q", n, row, want)
		}
	}
}
