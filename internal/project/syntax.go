package project

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A reader reads one YAML file of a home. It notes each mistake and carries on.
type reader struct {
	home, file string
	problems   Problems
	data       []byte
	merged     map[*yaml.Node]fields // the mappings that << has named
	bangs      map[[2]int]bool       // the line and column of each lone !
}

// documents returns the roots of the file's documents, or false if it cannot be read.
func (r *reader) documents() ([]*yaml.Node, bool) {
	var err error
	if r.data, err = os.ReadFile(filepath.Join(r.home, r.file)); err != nil {
		r.problems.add(Pos{File: r.file}, "%v", withoutPath(err))
		return nil, false
	}
	roots, err := parseYAML(r.data)
	if err != nil {
		r.explain(err)
	}
	return roots, err == nil
}

func parseYAML(data []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

var (
	yamlPrefix  = regexp.MustCompile(`^yaml: (line \d+: )?`)
	needsQuotes = regexp.MustCompile("^[^:]*: +([|>,*&%@`?-]|.*: |.*\\{.*\\}.)|^ *- +\\*|\\[.*\\*")
)

// explain reports a syntax error in the user's terms.
func (r *reader) explain(err error) {
	msg := yamlPrefix.ReplaceAllString(err.Error(), "")
	if bytes.HasPrefix(r.data, []byte("\xff\xfe")) || bytes.HasPrefix(r.data, []byte("\xfe\xff")) {
		r.problems.add(Pos{File: r.file}, "%v", err) // UTF-16, whose lines only the parser can count
		return
	}
	if line := notUTF8(r.data); line > 0 {
		r.problems.add(Pos{r.file, line}, adviceUTF8)
		return
	}
	// The parser often names the line where the enclosing block began. The
	// mistake is on the first line that makes the file fail in the same way.
	lines := bytes.SplitAfter(r.data, []byte("\n"))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, e := parseYAML(bytes.Join(lines[:i+1], nil))
		return e != nil && e.Error() == err.Error()
	})
	switch line := string(lines[at]); {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		msg = "this line is indented with a tab; YAML takes only spaces"
	case strings.HasPrefix(line, "```"):
		msg = "this line is a Markdown fence, not YAML; delete it"
	case strings.Contains(msg, "escape") || strings.Contains(msg, "hexdecimal"):
		msg += `; between double quotes a backslash starts an escape, so use single quotes, as in '\'`
	case needsQuotes.MatchString(line):
		msg += `; put quotes around a value that starts with punctuation or holds ": " or braces, as in delimiter: "|+|"`
	default:
		msg += "; check the indentation, colons, brackets and quotes here" + wideAdvice(line)
	}
	r.problems.add(Pos{r.file, at + 1}, "%s", msg)
}

const adviceUTF8 = "this line is not UTF-8; save the file as UTF-8 (if it is GBK: iconv -f gb18030 -t utf-8)"

// notUTF8 returns the first line that is not UTF-8, or 0.
func notUTF8(data []byte) int {
	n := 0
	for line := range bytes.Lines(data) {
		if n++; !utf8.Valid(line) {
			return n
		}
	}
	return 0
}

// wideAdvice points out punctuation that an input method left in text.
func wideAdvice(text string) string {
	if i := strings.IndexAny(text, "：，（）“”‘’\u3000\u00a0"); i >= 0 {
		c, _ := utf8.DecodeRuneInString(text[i:])
		return " (" + strconv.QuoteRune(c) + " is not the ASCII character that it looks like)"
	}
	return ""
}

// withoutPath drops the absolute path from an error whose place is told anyway.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
