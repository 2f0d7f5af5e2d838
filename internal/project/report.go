package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/docx"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
	"dayend/internal/sqltext"
)

var reportKeys = keys{
	{name: "file", shape: aText, doc: "The name to write, with {date}: a .xlsx file, or a .docx file if there is a template."},
	{name: "folder", shape: aText, doc: "Where to write. Default: " + ExportFolder + "."},
	{name: "sheets", shape: mapOf(someSQL), doc: "A workbook's sheets in order, each with its query."},
	{name: "template", shape: aText, doc: "A Word document with placeholders such as {{name.column}}."},
	{name: "values", shape: mapOf(someSQL), doc: "For the template: queries that give one row, by name."},
	{name: "tables", shape: mapOf(someSQL), doc: "For the template: queries for whose rows a table's row is repeated, by name."},
}

// ReportSpec is the definition of one report: Sheets, or else a Template with its Values and Tables.
type ReportSpec struct {
	Folder                 string
	File                   FilePattern
	Sheets, Values, Tables []NamedQuery
	Template               *docx.Template

	content string // a digest of the template and of the params that it shows
}

// NamedQuery is one of a report's queries.
type NamedQuery struct{ Name, SQL string }

func (r *jobReader) report(d *draft, f field) *ReportSpec {
	spec, get := &ReportSpec{Folder: fromHome(r.home, ExportFolder)}, r.object(f, reportKeys).get
	parsed(&r.reader, get("file"), &spec.File, func(text string) (FilePattern, error) {
		if strings.Contains(text, "*") {
			return "", fmt.Errorf("%q: a report's name has no *", text)
		}
		return outputPattern(text, d.Params)
	})
	parsed(&r.reader, get("folder"), &spec.Folder, r.path)
	d.Repeatable = d.Repeatable || !d.stated.get("repeatable").stated() // it only replaces its own file
	extension, others := ".xlsx", []string{"values", "tables"}
	if get("template").stated() {
		extension, others = ".docx", []string{"sheets"}
		taken := map[string]bool{"date": true, "prev_date": true, "month_start": true}
		for name := range d.Params {
			taken[name] = true
		}
		spec.Values, spec.Tables = r.namedQueries(get("values"), taken, holderName), r.namedQueries(get("tables"), taken, holderName)
		r.template(d, get("template"), spec, taken)
	} else if spec.Sheets = r.namedQueries(get("sheets"), map[string]bool{}, flatfile.CheckSheetName); len(spec.Sheets) == 0 {
		r.fail(f, "report needs sheets, each a name with its query, or a template")
	}
	for _, key := range others {
		if get(key).stated() {
			r.fail(get(key), "%s: a workbook has sheets, and a template has values and tables", key)
		}
	}
	if !get("file").stated() {
		r.fail(f, "report needs a file, as in file: daily_{date}%s", extension)
	} else if spec.File != "" && !strings.EqualFold(filepath.Ext(string(spec.File)), extension) {
		r.fail(get("file"), "file: end it in %s; sheets make a .xlsx file, and a template a .docx file", extension)
	}
	return spec
}

func holderName(name string) error {
	if !paramName.MatchString(name) {
		return errors.New("a placeholder cannot be named so; use letters, digits and _, a letter first")
	}
	return nil
}

// namedQueries adds their names, in lower case, to those that are taken.
func (r *jobReader) namedQueries(f field, taken map[string]bool, check func(name string) error) (queries []NamedQuery) {
	for _, entry := range r.mapping(f) {
		if err := check(entry.key); err != nil {
			r.fail(entry, "%s: %v", entry.key, err)
		} else if taken[strings.ToLower(entry.key)] {
			r.fail(entry, "%s already names a query, a param or a date of this job", entry.key)
		}
		query := r.sql(entry)
		if sqltext.IsQuery(query) {
			query = sqltext.Split(query)[0].Text
		} else if query != "" {
			r.fail(entry, "%s: write one query that changes nothing", entry.key)
		}
		queries, taken[strings.ToLower(entry.key)] = append(queries, NamedQuery{entry.key, query}), true
	}
	return queries
}

// template reads the template, and checks that each placeholder has one of the known names.
func (r *jobReader) template(d *draft, f field, spec *ReportSpec, known map[string]bool) {
	name := r.text(f)
	if name == "" {
		return
	}
	r.files = append(r.files, name)
	data, err := os.ReadFile(fromHome(r.home, name))
	if err == nil && !strings.EqualFold(filepath.Ext(name), ".docx") {
		err = errors.New("save it as .docx")
	} else if err == nil {
		spec.Template, err = docx.Parse(data, func(name string) bool {
			return slices.ContainsFunc(spec.Tables, func(q NamedQuery) bool { return strings.ToLower(q.Name) == name })
		})
	}
	if err != nil {
		r.fail(f, "template: %s: %v", name, withoutPath(err))
		return
	}
	spec.content = fmt.Sprintf("%x", sha256.Sum256(data))
	used := map[string]bool{}
	for _, holder := range spec.Template.Placeholders {
		if !known[holder.Name] && !used[holder.Name] {
			r.fail(f, "template: %s has %s, and %s is not under values, tables or params%s",
				name, holder.Text, holder.Name, schema.DidYouMean(holder.Name, slices.Sorted(maps.Keys(known))))
		}
		used[holder.Name], spec.content = true, spec.content+d.Params[holder.Name].Text
	}
	for _, query := range slices.Concat(spec.Values, spec.Tables) {
		if !used[strings.ToLower(query.Name)] {
			r.fail(f, "template: %s has no placeholder for the query %s, such as {{%[2]s.COLUMN}}", name, query.Name)
		}
	}
}

// Daily reports whether each date has a file of its own.
func (s *ReportSpec) Daily() bool { return s.File.spells("DD") }

// Queries implements Output.
func (s *ReportSpec) Queries() (queries []string) {
	for _, query := range slices.Concat(s.Sheets, s.Values, s.Tables) {
		queries = append(queries, query.SQL)
	}
	return queries
}

func (s *ReportSpec) digest(d digest) {
	d.add("report", string(s.File), s.content, fmt.Sprint(len(s.Values)))
	for _, query := range slices.Concat(s.Sheets, s.Values, s.Tables) {
		d.sql("query "+query.Name, query.SQL)
	}
}
