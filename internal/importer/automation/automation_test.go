package automation_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"dayend/internal/calendar"
	"dayend/internal/importer"
	"dayend/internal/importer/automation"
)

// TestSites imports each archive in testdata, and expects its file want to have,
// in order: each job and setting on a line, the standings, and the notes.
func TestSites(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no sites")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			check(t, err)
			home := t.TempDir()
			check(t, txtar.Write(archive, home))
			site, err := automation.Convert(importer.Exports{Dir: home, Encoding: "utf-8", Delimiter: ","}.Tables(), home, calendar.On(2026, 3, 11))
			check(t, err)
			report, err := site.Install(home, importer.Options{DryRun: true})
			check(t, err)
			if got, want := outline(t, site, report), string(archive.Files[len(archive.Files)-1].Data); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func outline(t *testing.T, site *importer.Site, report *importer.Report) string {
	var b strings.Builder
	line := func(name string, value any) {
		var node yaml.Node
		check(t, node.Encode(value))
		node.Style = yaml.FlowStyle
		text, err := yaml.Marshal(&node)
		check(t, err)
		fmt.Fprintf(&b, "%s %s", name, text)
	}
	for _, job := range site.Jobs {
		line(job.Name, job)
	}
	for _, s := range site.Settings {
		line(strings.TrimSpace(s.Key+" "+s.Name), s.Value)
	}
	for _, s := range site.Standings {
		fmt.Fprintf(&b, "%s done=%s next=%s session=%d\n", s.Job, s.Done, s.Next, s.Session)
	}
	for _, d := range report.Differences {
		for _, note := range d.Notes {
			if d.ID != "absent" && d.ID != "everywhere" && note.Subject != "APP" {
				fmt.Fprintln(&b, strings.TrimSpace(d.ID+" "+note.Subject+" "+note.Detail))
			}
		}
	}
	return b.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
