package automation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"dayend/internal/importer"
)

var stepVariables = regexp.MustCompile(`\$(SYS|JOB|TXDATE|CTLFILE|AUTO_HOME)|\$\{(SYS|JOB|TXDATE|CTLFILE|AUTO_HOME)\}`)

// readSteps reads the steps that version 2.7 lists.
func (c *conversion) readSteps() {
	commands := map[*job]map[int]string{}
	c.each(importer.Layout{Table: "ETL_Job_Step", Keys: "Step_No", Columns: "OSProgram WorkDir ScriptName ScriptPath AdditionParameters Enable"},
		func(j *job, row importer.Row) {
			if commands[j] == nil {
				commands[j] = map[int]string{}
			}
			switch n := row.Number("Step_No", 0, math.MaxInt32, 0); {
			case !row.Flag("Enable", true):
			case commands[j][n] != "":
				c.Notes.Add(importer.Repeated, row.Place(), "step %d of %s", n, j.Name)
			case row.Text("OSProgram") == "" && row.Text("ScriptName") == "":
				row.Refuse("ScriptName", "a script, as there is no OSProgram")
			default:
				commands[j][n] = command(row)
			}
		})
	for j, numbered := range commands {
		var steps importer.Steps
		for _, n := range slices.Sorted(maps.Keys(numbered)) {
			steps = append(steps, importer.Step{Name: fmt.Sprintf("%04d", n), Command: numbered[n]})
		}
		if steps == nil {
			j.jobType = virtual
			c.Notes.Add(noSteps, j.Name, "")
		} else if j.jobType != virtual {
			j.Scripts = steps
		}
	}
}

// command returns a step as a shell command in which only the step variables are special.
func command(row importer.Row) string {
	words := strings.Fields(row.Text("OSProgram"))
	if script := row.Text("ScriptName"); script != "" {
		if len(words) == 0 && path.Ext(script) == ".pl" {
			words = []string{"perl"}
		}
		if !path.IsAbs(script) {
			script = path.Join(cmp.Or(row.Text("ScriptPath"), "$AUTO_HOME/APP/$SYS/$JOB/bin"), script)
		}
		words = append(words, script)
	}
	words = append(words, strings.Fields(row.Text("AdditionParameters"))...)
	for i, word := range words {
		words[i] = importer.QuoteAround(word, stepVariables)
	}
	if dir := row.Text("WorkDir"); dir != "" {
		words = slices.Insert(words, 0, "cd", importer.QuoteAround(dir, stepVariables), "&&")
	}
	return strings.Join(words, " ")
}

// findScripts notes the jobs that will fail for want of a folder.
func (c *conversion) findScripts() {
	if !c.has("APP") {
		c.Notes.Add(noScripts, "APP", "the home has no such folder, so no job's was looked for")
		return
	}
	for _, j := range c.jobs {
		dir := path.Join("APP", strings.ToUpper(strings.Replace(j.Name, ".", "/", 1)), "bin")
		if j.jobType != virtual && j.Scripts == nil && !j.Disabled && !c.has(dir) {
			j.noScript = true
			c.Notes.Add(noScripts, j.Name, "%s", dir)
		}
	}
}
