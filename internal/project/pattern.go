package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/schema"
)

// FilePattern names a job's files in DATA/receive. In it, {date} is YYYYMMDD,
// {date:YYYY-MM-DD} spells the date another way, and * stands for any text.
type FilePattern string

var (
	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	datePiece   = regexp.MustCompile(`(?i)YYYY|YY|MM|DD`)
	dateHolder  = regexp.MustCompile(`(?i)\{date(?::([^{}]+))?\}`)
)

// parsePattern checks a pattern and fills in the values that it names.
func parsePattern(text string, values map[string]schema.Value) (FilePattern, error) {
	var err error
	filled := placeholder.ReplaceAllStringFunc(text, func(holder string) string {
		if m := dateHolder.FindStringSubmatch(holder); m != nil {
			if strings.ContainsAny(strings.ToUpper(datePiece.ReplaceAllString(m[1], "")), "YMDHS%*") {
				err = fmt.Errorf("in %s, spell the date with YYYY or YY, MM and DD", holder)
			}
			return holder
		}
		value, ok := values[strings.ToLower(holder[1:len(holder)-1])]
		if !ok {
			err = fmt.Errorf("%s is not {date}, {date:YYYY-MM-DD}, a part or a param", holder)
		}
		return value.Text
	})
	p := FilePattern(filled)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsAny(filled, `/\`):
		return "", fmt.Errorf("%q has a folder in it; write the plain name of a file in DATA/receive", text)
	case strings.ContainsAny(p.For(sampleDate), "{}?[]"):
		return "", fmt.Errorf("%q: a name may have * and {date}, but no ?, brackets or other braces", text)
	case !p.spells("YY") || !p.spells("MM"):
		return "", fmt.Errorf("%q does not tell one date's file from another's; put {date} in it, as in acct_{date}.dat", text)
	}
	return p, nil
}

var sampleDate = calendar.On(2026, 10, 31)

// spell returns p with each YYYY, YY, MM and DD of its dates passed through
// piece, and all other text through plain.
func (p FilePattern) spell(piece, plain func(string) string) string {
	return replaceAround(string(p), dateHolder, plain, func(holder string) string {
		format := cmp.Or(dateHolder.FindStringSubmatch(holder)[1], "YYYYMMDD")
		return replaceAround(format, datePiece, plain, func(s string) string { return piece(strings.ToUpper(s)) })
	})
}

func replaceAround(text string, re *regexp.Regexp, between, match func(string) string) string {
	var out strings.Builder
	copied := 0
	for _, at := range re.FindAllStringIndex(text, -1) {
		out.WriteString(between(text[copied:at[0]]) + match(text[at[0]:at[1]]))
		copied = at[1]
	}
	return out.String() + between(text[copied:])
}

// spells reports whether p's dates have the given piece. YYYY counts as YY.
func (p FilePattern) spells(piece string) bool {
	return strings.Contains(p.spell(unchanged, func(string) string { return " " }), piece)
}

func unchanged(s string) string { return s }

var pieces = map[string]struct{ layout, syntax string }{
	"YYYY": {"2006", `((?:19|2[01])\d\d)`},
	"YY":   {"06", `(\d\d)`},
	"MM":   {"01", `(0[1-9]|1[0-2])`},
	"DD":   {"02", `(0[1-9]|[12]\d|3[01])`},
}

// For returns the name for a date, with any * left in.
func (p FilePattern) For(date calendar.Date) string {
	return p.spell(func(piece string) string { return date.Time().Format(pieces[piece].layout) }, unchanged)
}

// Matches reports whether the file with this base name is one of the date's.
// A * passes over hidden files, markers and files that are still being sent.
// Where * lets a name be read with several dates, the first of them counts.
func (p FilePattern) Matches(name string, date calendar.Date) bool {
	// With fewer than two, the date has only one place to be.
	return p.fits(name, date) && (strings.Count(string(p), "*") < 2 || slices.Contains(p.dates(name), date))
}

func (p FilePattern) fits(name string, date calendar.Date) bool {
	want := p.For(date)
	if ending := filepath.Ext(want); strings.EqualFold(ending, ".dbf") && flatfile.IsMemo(name) { // it comes with its table
		name = strings.TrimSuffix(name, filepath.Ext(name)) + ending
	}
	if !glob(want, name) {
		return false
	}
	spelledOut := filepath.Ext(name) == filepath.Ext(want) && strings.HasPrefix(name, ".") == strings.HasPrefix(want, ".")
	return !marker.IsControl(name) && (spelledOut || !marker.Unfinished(name) && !marker.Is(name))
}

// dates returns the dates whose file a name could be: one, or a whole month's.
func (p FilePattern) dates(name string) (dates []calendar.Date) {
	var layouts []string
	syntax := p.spell(func(piece string) string {
		layouts = append(layouts, pieces[piece].layout)
		return pieces[piece].syntax
	}, func(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `.*?`) })
	found := regexp.MustCompile("(?s)^" + syntax + "$").FindStringSubmatch(name)
	if found == nil {
		return nil
	}
	t, err := time.Parse(strings.Join(layouts, " "), strings.Join(found[1:], " "))
	for date := calendar.Of(t); err == nil && p.fits(name, date); date++ {
		if dates = append(dates, date); p.spells("DD") {
			break
		}
	}
	return dates
}

// glob reports whether name fits a pattern whose only special character is *.
func glob(pattern, name string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	if !starred {
		return ok && name == ""
	}
	for ok {
		if head, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, head)
		}
		_, name, ok = strings.Cut(name, head)
	}
	return false
}

// shareFiles fills in SharedFile: two jobs share if one's pattern covers the other's.
func shareFiles(jobs []*Job) {
	type use struct {
		name  string
		job   *Job
		table *Table
	}
	var uses []use
	for _, j := range jobs {
		for _, t := range j.tables() {
			if t.File != "" {
				uses = append(uses, use{t.File.For(sampleDate), j, t})
			}
		}
	}
	slices.SortStableFunc(uses, func(a, b use) int { return strings.Compare(a.name, b.name) })
	share := func(a, b use) {
		if a.job != b.job && !slices.Contains(a.table.SharedFile, b.job) {
			a.table.SharedFile = append(a.table.SharedFile, b.job)
		}
	}
	for _, a := range uses {
		head, _, _ := strings.Cut(a.name, "*")
		i, _ := slices.BinarySearchFunc(uses, head, func(u use, head string) int { return strings.Compare(u.name, head) })
		for ; i < len(uses) && strings.HasPrefix(uses[i].name, head); i++ {
			if glob(a.name, uses[i].name) {
				share(a, uses[i])
				share(uses[i], a)
			}
		}
	}
}

// A Loading is a date that a job loads a file for.
type Loading struct {
	Job  *Job
	Date calendar.Date
}

type loader struct {
	job     *Job
	pattern FilePattern
	outline string // with * for the dates
}

// indexLoaders files the patterns under the text that they start with.
func indexLoaders(jobs []*Job) map[string][]loader {
	loaders := map[string][]loader{}
	for _, j := range jobs {
		for _, t := range j.tables() {
			if outline := dateHolder.ReplaceAllString(string(t.File), "*"); t.File != "" {
				head, _, _ := strings.Cut(outline, "*")
				loaders[head] = append(loaders[head], loader{j, t.File, outline})
			}
		}
	}
	return loaders
}

// Loader returns the first job that loads the file with this name, if any does.
func (p *Project) Loader(name string) (first Loading, ok bool) {
	for n := range len(name) + 1 {
		for _, l := range p.loaders[name[:n]] {
			if !glob(l.outline, name) || ok && first.Job.Index < l.job.Index {
				continue
			}
			if dates := l.pattern.dates(name); len(dates) > 0 {
				first, ok = Loading{l.job, dates[max(0, slices.IndexFunc(dates, l.job.Every.Due))]}, true
			}
		}
	}
	return first, ok
}

// Starred reports whether a date may have several files.
func (p FilePattern) Starred() bool { return strings.Contains(string(p), "*") }

// FileOf returns the one of a load job's patterns that a name belongs to.
func (j *Job) FileOf(name string, date calendar.Date) FilePattern {
	usual := j.Table.File
	if j.Initial != nil && j.Initial.File.Matches(name, date) && (!usual.Starred() || !usual.Matches(name, date)) {
		return j.Initial.File
	}
	return usual
}
