package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite the published schemas and the problems that testdata expects")

// Each archive in testdata is a home, headed by what Open says of it.
func TestProblems(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no test data")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var files []string
			for _, f := range archive.Files {
				files = append(files, f.Name, strings.ReplaceAll(string(f.Data), "<GBK>", "\xbf\xcd\xbb\xa7"))
			}
			_, err = Open(home(t, files...), nil)
			problems, ok := errors.AsType[Problems](err)
			if !ok {
				t.Fatalf("got %v, want problems", err)
			}
			if *update {
				archive.Comment = []byte(problems.Error() + "\n")
				equal(t, os.WriteFile(path, txtar.Format(archive), 0o644), nil)
			}
			equal(t, problems.Error()+"\n", string(archive.Comment))
		})
	}
}

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for path, want := range map[string][]byte{"../../schemas/dayend.json": SettingsSchema(), "../../schemas/jobs.json": JobsSchema()} {
		if *update {
			equal(t, os.WriteFile(path, want, 0o644), nil)
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date; run: go test ./internal/project -update", path)
		}
	}
}

// validate checks YAML against a JSON Schema, as an editor does.
func validate(t *testing.T, published []byte, text string) error {
	t.Helper()
	var value any
	compiler := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(published))
	if err := errors.Join(err, compiler.AddResource("schema.json", doc), yaml.Unmarshal([]byte(text), &value)); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(value)
	if err := errors.Join(err, json.Unmarshal(bytes.ReplaceAll(data, []byte("T00:00:00Z"), nil), &value)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json").Validate(value)
}

func TestSchemasRefuseMistakes(t *testing.T) {
	for _, text := range []string{"job: {}", "a.a: {selct: x}", "a.a: {load: {skip: -1}}", "a.a: {after: {job: a.b, offset: 1}}", "a.a: {initial: {key: k}}"} {
		if validate(t, JobsSchema(), text) == nil {
			t.Errorf("%s is valid", text)
		}
	}
	if validate(t, SettingsSchema(), "connections: {a: {host: x}}") == nil {
		t.Error("an unknown key is valid")
	}
}

// The manual's examples make one home that both the reader and the schemas
// accept, and the manual names every key that is not the file reader's.
func TestManual(t *testing.T) {
	var manual []byte
	for _, name := range []string{"definitions", "quality", "teradata-sessions"} {
		page, err := os.ReadFile("../../docs/" + name + ".md")
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, page...)
	}
	var files []string
	for _, m := range regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		published := JobsSchema()
		if m[1] == SettingsFile {
			published = SettingsSchema()
		}
		equal(t, validate(t, published, m[2]), nil)
		files = append(files, m[1], m[2])
	}
	if p, err := Open(home(t, files...), nil); err != nil || len(p.Jobs) == 0 {
		t.Fatalf("the examples give no jobs: %v", err)
	}
	for _, known := range []keys{settingsKeys, connectionKeys, historyKeys, jobKeys, columnKeys, checkKeys, fixKeys, afterKeys} {
		for _, name := range known.names() {
			if !regexp.MustCompile(`\b` + name + "[`:]").Match(manual) {
				t.Errorf("the manual lacks %s", name)
			}
		}
	}
}
