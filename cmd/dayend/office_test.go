package main

import (
	"cmp"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dayend/internal/docx/docxtest"
)

// TestOffice has LibreOffice open the files that dayend writes for people.
func TestOffice(t *testing.T) {
	if _, err := exec.LookPath("soffice"); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	stories(t, "testdata/office", func() string { return "" })
}

func word(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) > 1 {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), docxtest.Make(args[1:]...), 0o600))
		return
	}
	text, err := docxtest.Text([]byte(ts.ReadFile(args[0])))
	_, printing := ts.Stdout().Write([]byte(text))
	ts.Check(cmp.Or(err, printing))
}
