package flatfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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
