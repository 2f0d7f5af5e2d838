package main

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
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

var (
	htmlFrame = regexp.MustCompile(`(?s)^.*<body[^>]*>|<!--.*?-->`)
	htmlTag   = regexp.MustCompile(`<(/?\w+)(?:[^>]* sdval="([^"]*)")?[^>]*>`)
	cellEnd   = regexp.MustCompile(`\s*\|\s*`)
)

// cells prints the text of a page: | ends a cell, ↵ is a line break, and a number's value is before it in brackets.
func cells(ts *testscript.TestScript, _ bool, args []string) {
	page := strings.Join(strings.Fields(htmlFrame.ReplaceAllString(ts.ReadFile(args[0]), "")), " ")
	page = htmlTag.ReplaceAllStringFunc(page, func(tag string) string {
		m := htmlTag.FindStringSubmatch(tag)
		if m[2] != "" {
			return "[" + m[2] + "]"
		}
		return map[string]string{"/td": "|", "/tr": "¶", "/p": "\n", "/h1": "\n", "br": "↵"}[strings.ToLower(m[1])]
	})
	for line := range strings.Lines(strings.ReplaceAll(cellEnd.ReplaceAllString(page, "|"), "¶", "\n")) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(ts.Stdout(), html.UnescapeString(line))
		}
	}
}
