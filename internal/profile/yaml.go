package profile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Setting is a key of load, with its value in YAML.
type Setting struct{ Key, Value string }

var (
	dateInName = regexp.MustCompile(`\d{4}-\d\d-\d\d|\d{8}`)
	notInFile  = regexp.MustCompile(`[{}?\[\]\\]+`)
)

// Job returns the definition of a job that loads files like the one at path.
// A layout that a copybook or a listing gives is stated there, and not again in columns.
func (p *Profile) Job(path string, settings []Setting) string {
	name := filepath.Base(path)
	stem, extension, _ := strings.Cut(name, ".")
	pattern, remark := strings.TrimSuffix(stem+"_{date}."+notInFile.ReplaceAllString(extension, "*"), "."), "  # a job's file has its date in its name"
	pattern = notInFile.ReplaceAllString(stem, "*") + pattern[len(stem):]
	for _, at := range dateInName.FindAllStringIndex(name, -1) {
		date, holder := name[at[0]:at[1]], "{date}"
		if _, err := time.Parse("20060102", strings.ReplaceAll(date, "-", "")); err == nil && likelyDay.MatchString(date) {
			if strings.Contains(date, "-") {
				holder = "{date:YYYY-MM-DD}"
			}
			pattern, remark = notInFile.ReplaceAllString(name[:at[0]], "*")+holder+notInFile.ReplaceAllString(name[at[1]:], "*"), ""
			stem = strings.Replace(stem, date, "", 1)
			break
		}
	}
	job := strings.Trim(notInJob.ReplaceAllString(strings.ToLower(stem), "_"), "_")
	if job = strings.ToValidUTF8(job[:min(len(job), 40)], ""); job == "" {
		job = "feed"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "stg.%s:\n  load:\n    file: %s%s\n", job, Quote(pattern), remark)
	described := false
	for _, s := range settings {
		fmt.Fprintf(&b, "    %s: %s\n", s.Key, s.Value)
		described = described || s.Key == "copybook" || s.Key == "dds"
	}
	if !described {
		b.WriteString(p.columns())
	}
	return b.String() + p.checks()
}

var notInJob = regexp.MustCompile(`[^\pL\pN]+`)

// Keys returns the keys columns and checks, indented to go under a job's name.
func (p *Profile) Keys() string { return p.columns() + p.checks() }

func (p *Profile) columns() string {
	var b strings.Builder
	b.WriteString("  columns:\n")
	for _, c := range p.Columns {
		if c.stamped {
			continue
		}
		fmt.Fprintf(&b, "    %s: %s", Quote(c.Name), c.definition())
		if c.Note != "" {
			b.WriteString("  # " + c.Note)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func (c Column) definition() string {
	var more string
	if c.Format != "" {
		more += ", format: " + Quote(c.Format)
	}
	if c.Width != 0 {
		more += fmt.Sprint(", width: ", c.Width)
	}
	if c.Title != "" {
		more += ", title: " + Quote(c.Title)
	}
	if more == "" {
		return c.Type
	} else if strings.Contains(c.Type, ",") {
		return "{type: " + strconv.Quote(c.Type) + more + "}"
	}
	return "{type: " + c.Type + more + "}"
}

func (p *Profile) checks() string {
	var b strings.Builder
	for i, c := range p.Checks {
		if i == 0 {
			b.WriteString("  checks:\n")
		}
		if fmt.Fprintf(&b, "    - %s: %s\n", c.Kind, c.Argument); c.Warn {
			b.WriteString("      action: warn\n")
		}
	}
	return b.String()
}

var (
	plainScalar = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)
	yamlWord    = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off)$`)
)

// Quote returns text as a YAML value that is that very text, wherever it stands.
func Quote(text string) string {
	if plainScalar.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
