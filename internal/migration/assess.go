// Package migration helps a site to leave Teradata.
package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/project"
	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/script"
	"dayend/internal/teradata/syntax"
	"dayend/internal/teradata/utility"
	"dayend/internal/warehouse/duckdb"
)

// Assessment says how much of a site's scripts dayend can run.
type Assessment struct {
	Files      int `json:"files"`
	Statements int `json:"statements"`
	Parsed     int `json:"parsed"`      // into a tree
	Translated int `json:"translated"`  // into SQL that DuckDB parses
	FilesWhole int `json:"files_whole"` // with no problem
	Unseen     int `json:"unseen"`      // placeholders that stand for whole statements or commands; they are not counted
	Tables     int `json:"tables"`      // and views, whose definitions were among the files

	Causes []Cause `json:"causes"` // the commonest first
}

// Cause is problems of one kind.
type Cause struct {
	Stage    string    `json:"stage"` // script, parse or translate
	Cause    string    `json:"cause"`
	Problems []Problem `json:"problems"`
}

// Problem is a statement or a command that would not run.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Options are how scripts are read.
type Options struct {
	Encoding flatfile.Encoding
	scalar.Settings
}

// Assess reads the named files, and the scripts in the named folders. It runs nothing.
func Assess(ctx context.Context, paths []string, o Options) (*Assessment, error) {
	sources, err := findSources(ctx, paths, o.Encoding)
	if err != nil {
		return nil, err
	}
	engine, err := duckdb.NewParser()
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	a := &assessor{engine: engine, settings: o.Settings, causes: map[[2]string][]Problem{}, redact: project.Settings{}.Redactor()}
	for range 2 { // the second time, views find their tables
		a.known = a.learn(sources)
	}
	for _, s := range sources {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		a.file(s)
	}
	a.Tables, a.Causes = len(a.known), []Cause{}
	for _, key := range slices.SortedFunc(maps.Keys(a.causes), func(x, y [2]string) int {
		return cmp.Or(len(a.causes[y])-len(a.causes[x]), slices.Compare(x[:], y[:]))
	}) {
		a.Causes = append(a.Causes, Cause{key[0], key[1], a.causes[key]})
	}
	return &a.Assessment, nil
}

type assessor struct {
	Assessment
	engine   *duckdb.Parser
	settings scalar.Settings
	known    tables
	redact   func(string) string

	causes map[[2]string][]Problem // by stage and cause
	path   string
	whole  bool
}

var utilities = map[script.Dialect]string{script.FastLoad: "FastLoad", script.MultiLoad: "MultiLoad, TPump or FastExport"}

func (a *assessor) file(s source) {
	a.path, a.whole = s.path, true
	statements := a.Statements
	for _, document := range s.scripts {
		if name, ok := utilities[document.Dialect]; ok {
			a.problem("script", document.Line, "the script is for "+name+", which dayend lacks; define a load or export job")
		}
		run := a.newRun()
		err := eachItem(document, func(item script.Item) {
			if item.Command == "" {
				a.request(run, item)
			} else if err := utility.Vet(item); err != nil && document.Dialect == script.BTEQ {
				a.problem("script", item.Line, err.Error())
			}
			run.heed(item)
		})
		if err != nil {
			a.problem("script", document.Line, err.Error())
		}
	}
	if a.Statements > statements || !a.whole {
		if a.Files++; a.whole {
			a.FilesWhole++
		}
	}
}

// eachItem visits a script's items, those after THEN too, with their lines in the file.
func eachItem(document script.Document, visit func(script.Item)) error {
	var walk func([]script.Item)
	walk = func(items []script.Item) {
		for _, item := range items {
			item.Line += document.Line - 1
			visit(item)
			walk(item.Then)
		}
	}
	items, err := script.Split(document.Text, document.Dialect)
	walk(items)
	return err
}

func (a *assessor) request(run *run, item script.Item) {
	file, _ := syntax.Parse(item.Text)
	run.env.Params = nil
	line, counted := item.Line, syntax.Pos(0)
	for _, s := range file.Stmts {
		line, counted = line+strings.Count(item.Text[counted:s.Pos()], "\n"), s.Pos()
		if _, ok := s.(*syntax.Placeholder); ok {
			a.Unseen++
			continue
		}
		a.Statements++
		if bad, ok := s.(*syntax.Bad); ok {
			message := bad.Err.Message
			if bad.Err.Pos == bad.Pos() && !bad.Err.Administers {
				message = "it does not start with a statement" // what it starts with may be a password
			}
			a.problem("parse", item.Line+bad.Err.Line-1, message)
			continue
		}
		a.Parsed++
		steps, err := run.translate(item.Text, s)
		for i := 0; err == nil && i < len(steps); i++ {
			if err = a.engine.Parse(steps[i].SQL); err != nil {
				first, _, _ := strings.Cut(err.Error(), "\n")
				err = errors.New("DuckDB cannot parse the translation: " + first)
			}
		}
		switch e, numbered := errors.AsType[*scalar.Error](err); {
		case err == nil:
			a.Translated++
		case numbered && e.Code == scalar.Unsupported:
			a.problem("translate", max(line, item.Line+e.Line-1), e.Msg)
		case numbered:
			a.problem("translate", max(line, item.Line+e.Line-1), fmt.Sprintf("error %d: %s", e.Code, e.Msg))
		default:
			a.problem("translate", line, err.Error())
		}
	}
}

// particulars replaces what differs between the messages of one cause.
var particulars = []struct {
	*regexp.Regexp
	with string
}{
	{regexp.MustCompile(`^.* (administers a Teradata machine)`), "the statement $1"},
	{regexp.MustCompile(`in the view [^:]+: `), ""},
	{regexp.MustCompile(`column \S+ is not found.*`), "a column is not found"},
	{regexp.MustCompile(`\B'[^']*'\B|"[^"\s]*[a-z_][^"\s]*"|\S*[$%{]\S*|\b\d{1,3}\b`), "…"},
}

func (a *assessor) problem(stage string, line int, message string) {
	message = a.redact(message)
	key := [2]string{stage, message}
	for _, p := range particulars {
		key[1] = p.ReplaceAllString(key[1], p.with)
	}
	a.causes[key], a.whole = append(a.causes[key], Problem{a.path, line, message}), false
}
