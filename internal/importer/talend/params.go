package talend

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"dayend/internal/batch"
	"dayend/internal/importer"
)

// A param is a value for one of a job's context variables.
type param struct{ owner, name, value string }

func (c *conversion) addParam(owner, name, value string) {
	owner = strings.ToUpper(owner)
	c.params[owner] = append(c.params[owner], param{owner, name, value})
}

func (c *conversion) readParamTable() {
	for _, row := range c.tables.Read(importer.Layout{Table: cmp.Or(c.tables.Find("PARAM_NAME", "PARAM_VALUE"), "of parameters, with PARAM_NAME"),
		Keys: "ETL_CODE PARAM_NAME PARAM_VALUE"}) {
		if row.Text("PARAM_NAME") != "" {
			c.addParam(row.Text("ETL_CODE"), row.Text("PARAM_NAME"), row.Text("PARAM_VALUE"))
		}
	}
}

// readParamFile reads NAME=VALUE lines. Those below a line [CODE] belong to that master or sub-job.
func (c *conversion) readParamFile() error {
	if c.Params == "" {
		return nil
	}
	data, err := os.ReadFile(c.Params)
	if err != nil {
		return batch.Usagef("--params: %w", err)
	}
	owner := ""
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		switch name, value, assigns := strings.Cut(line, "="); {
		case line == "" || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']':
			owner = strings.TrimSpace(line[1 : len(line)-1])
		case assigns && name != "" && utf8.ValidString(line):
			c.addParam(owner, strings.TrimSpace(name), strings.TrimSpace(value))
		default: // the line may hold a password, so it is not shown
			return batch.Usagef("%s:%d: expected NAME=VALUE or [CODE], in UTF-8", c.Params, i+1)
		}
	}
	return nil
}

func (c *conversion) noteUnusedParams() {
	owners := importer.Names{"": true}
	for _, m := range c.masters {
		owners[strings.ToUpper(m.code)] = true
		for _, s := range m.subJobs {
			owners[strings.ToUpper(s.code)] = true
		}
	}
	for owner := range c.params {
		if !owners[owner] {
			c.Notes.Add(importer.Dangling, "parameters", "there is no master or sub-job %q", owner)
		}
	}
}

func (c *conversion) findScripts() error {
	c.exported = map[string]string{}
	dir := c.Scripts
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Home, dir)
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // each script is reported
		} else if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		name, path := strings.ToLower(entry.Name()), filepath.Join(c.Scripts, path)
		if first := c.exported[name]; first == "" {
			c.exported[name] = path
		} else if strings.HasSuffix(name, "_run.sh") {
			c.Notes.Add(importer.Repeated, path, "it is also %s", first)
		}
		return nil
	})
}

var (
	dateVariables = regexp.MustCompile(`\$\{DAYEND_(DATE|TXDATE|PREV_DATE|MONTH_START)\}`)

	secretName    = regexp.MustCompile(`(?i)pass|pwd|psw|(^|_)pw$|secret|token|credential|(api|access|private)_?key|密码|口令`)
	secretValue   = regexp.MustCompile(`(?i)(password|pwd|secret|token)\s*=|://[^/@]*:.*@|:\w+/.+@`) // inside a connection string
	unfitVariable = regexp.MustCompile(`[^A-Z0-9]+`)
)

// command returns the call of a sub-job's script. Of parameters with one name,
// the highest master's counts.
func (c *conversion) command(m *master, s subJob) string {
	file := strings.ToLower(s.code)
	script := cmp.Or(c.exported[file+"_run.sh"], c.exported[file+".sh"])
	if script == "" {
		if script = filepath.Join(c.Scripts, s.code, s.code+"_run.sh"); s.enabled {
			c.Notes.Add(noScript, script, "")
		}
	}
	owners := []string{s.code}
	for _, above := range m.lineage() {
		owners = append(owners, above.code)
	}
	params := map[string]param{}
	for _, owner := range append(owners, "") {
		for _, p := range c.params[strings.ToUpper(owner)] {
			params[p.name] = p
		}
	}
	words := []string{"sh", importer.Quote(script)}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		words = append(words, "--context_param", c.argument(params[name]))
	}
	return strings.Join(words, " ")
}

func (c *conversion) argument(p param) string {
	if !secretName.MatchString(p.name) && !secretValue.MatchString(p.value) {
		return importer.QuoteAround(p.name+"="+p.value, dateVariables)
	}
	id := [2]string{p.owner, p.name}
	if c.variables[id] == "" {
		c.variables[id] = c.names.Take(unfitVariable.ReplaceAllString(strings.ToUpper("TALEND_"+p.owner+"_"+p.name), "_"))
		c.Notes.Add(secret, c.variables[id], "%s", strings.TrimPrefix(p.owner+" "+p.name, " "))
	}
	return importer.Quote(p.name+"=") + `"${` + c.variables[id] + `?}"`
}
