package flatfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dayend/internal/schema"
)

// commonDelimiters are those worth suggesting, each ahead of any that it holds.
var commonDelimiters = []string{"|+|", "|@|", "@|@", "~|~", "@!@", "||", "\t", "\x01", "\x03", "\x1F", "|", ";", ",", "，"}

// delimiterHint names a common delimiter that would divide the text into
// want fields, or into several if want is 0.
func delimiterHint(text, declared string, want int) string {
	for _, d := range commonDelimiters {
		if strings.Contains(declared, d) && strings.Contains(text, declared) {
			continue
		}
		if n := strings.Count(text, d); n > 0 && (want == 0 || n == want-1 || n == want) {
			return fmt.Sprintf("; the delimiter is %q, but the file seems to have delimiter: %q", declared, d)
		}
	}
	return ""
}

// names returns the names in a header. A fixed-width file's is not read, as
// its columns have their places.
func (s *scanner) names(r record) ([]string, error) {
	if s.widths != nil {
		return nil, nil
	}
	line := s.data[r.from:r.to]
	text, n := s.decode(nil, line)
	switch {
	case n < len(line):
		return nil, fmt.Errorf("the header %s", s.undecodable(line, n))
	case jsonStart.Match(text):
		return nil, errors.New("this is JSON; if it has one object on each line, and no brackets around them, set format: jsonl")
	case r.flaw != sound:
		hint := delimiterHint(string(text), s.layout.Delimiter, 0)
		return nil, fmt.Errorf("the header %s has a stray quote or escape%s", s.show(line), hint)
	case r.count > maxFields:
		return nil, fmt.Errorf("the header has %d columns, and the limit is %d; check record_end", r.count, maxFields)
	}
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		name, _ := s.text(s.unescape(nil, s.data[f.from:f.to], f.quoted))
		names[i] = trimName(name)
	}
	if last := len(names) - 1; s.layout.TrailingDelimiter && last > 0 && names[last] == "" {
		names = names[:last]
	}
	return names, nil
}

// isHeader reports whether a record repeats the header. Files that were joined
// end to end may each have brought a byte order mark too.
func (f *file) isHeader(record []byte) bool {
	if len(f.header) == 0 || !bytes.HasSuffix(record, f.header) {
		return false
	}
	_, mark := byteOrderMark(record)
	return mark+len(f.header) == len(record)
}

// headed returns the column that a name in a header stands for, or -1.
func headed(columns schema.Columns, name string) int {
	if i := columns.Index(name); i >= 0 || name == "" {
		return i
	}
	return slices.IndexFunc(columns, func(c schema.Column) bool { return strings.EqualFold(c.Title, name) })
}

// heading is how a file names its fields.
type heading struct {
	fields schema.Columns // with the file's own types; nil if it is empty
	line   int64          // 0 if it has none

	// explain, if set, may give a better account of a mismatch, which may be nil.
	explain func(columns schema.Columns, mismatch error) error
}

func trimName(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == 0x1A })
}

func (f *file) heading() (h heading, _ error) {
	if f.layout.Format == JSONLines {
		return h, nil
	}
	names, line, err := f.readHeader()
	for _, name := range names {
		h.fields = append(h.fields, schema.Column{Name: name, Type: schema.Text})
	}
	h.line, h.explain = line, func(columns schema.Columns, mismatch error) error { return f.explain(columns, names, mismatch) }
	return h, err
}

// explain looks for the delimiter or the line that would have made a header match.
func (f *file) explain(columns schema.Columns, names []string, mismatch error) error {
	if len(names) == 1 && (mismatch != nil || !f.declared) {
		if hint := delimiterHint(names[0], f.layout.Delimiter, 0); hint != "" && !hasMark(f.header, f.quote) {
			return cmp.Or(f.headerBelow(columns, 1), fmt.Errorf("the header %s is one column%s", f.show(f.header), hint))
		}
	}
	if mismatch == nil {
		return nil
	} else if err := f.headerBelow(columns, len(names)); err != nil {
		return err
	}
	text, _ := f.text(f.header)
	if hint := delimiterHint(text, f.layout.Delimiter, len(columns)); hint != "" {
		return fmt.Errorf("%w%s", mismatch, hint)
	} else if !slices.ContainsFunc(names, func(name string) bool { return headed(columns, name) >= 0 }) {
		return fmt.Errorf("%w; if the file has no header, set header: false", mismatch)
	}
	return mismatch
}

// columnsFor returns the columns of a read whose first file has these fields.
func (in *Input) columnsFor(fields schema.Columns) schema.Columns {
	present := make([]bool, len(in.Columns))
	var added schema.Columns
	for _, f := range fields {
		if i := headed(in.Columns, f.Name); i >= 0 {
			present[i] = true
		} else if f.Name != "" && (in.AllowNew || len(in.Columns) == 0) && !added.Has(f.Name) {
			added = append(added, schema.Column{Name: strings.ToLower(f.Name), Type: f.Type})
		}
	}
	var columns schema.Columns
	for i, c := range in.Columns {
		if present[i] || !slices.ContainsFunc(in.Optional, func(name string) bool { return strings.EqualFold(name, c.Name) }) {
			columns = append(columns, c)
		}
	}
	return append(columns, added...)
}

// match returns the column of each name in a header, or all that is wrong with it.
func (l Layout) match(columns schema.Columns, names []string) ([]int, error) {
	order, seen := make([]int, len(names)), make([]bool, len(columns))
	var faults, extra, missing, spellings []string
	for i, name := range names {
		switch order[i] = headed(columns, name); {
		case name == "" && i > 0 && i == len(names)-1 && l.Format == Delimited && !l.TrailingDelimiter:
			faults = append(faults, "ends with a delimiter (if every line does, set trailing_delimiter: true)")
		case name == "":
			faults = append(faults, fmt.Sprintf("has no name for column %d", i+1))
		case order[i] < 0:
			extra = append(extra, name)
		case seen[order[i]]:
			faults = append(faults, fmt.Sprintf("has column %q twice", columns[order[i]].Name))
		case len(columns[order[i]].Name) > schema.MaxName:
			faults = append(faults, fmt.Sprintf("has %s, but a name has at most %d bytes", quoted(name), schema.MaxName))
		default:
			seen[order[i]] = true
		}
	}
	for i, c := range columns {
		if !seen[i] && !slices.Contains(order, i) {
			missing, spellings = append(missing, quoted(c.Name)), append(spellings, c.Name, c.Title)
		}
	}
	if len(extra) > 0 {
		for i, name := range extra[:min(len(extra), listed)] {
			extra[i] = quoted(name) + schema.DidYouMean(name[:min(len(name), 200)], spellings)
		}
		faults = append(faults, "has the unknown "+columnList(extra))
	}
	if len(missing) > 0 {
		faults = append(faults, "lacks "+columnList(missing))
	}
	if len(faults) == 0 {
		return order, nil
	}
	return nil, errors.New("the header " + strings.Join(faults[:min(len(faults), listed)], ", and "))
}

// listed is the most names or faults in one message.
const listed = 12

func columnList(names []string) string {
	switch {
	case len(names) == 1:
		return "column " + names[0]
	case len(names) > listed:
		return fmt.Sprintf("columns %s and %d more", strings.Join(names[:listed], ", "), len(names)-listed)
	}
	return "columns " + strings.Join(names, ", ")
}

// headerBelow advises on skip if a later line names the columns better than
// the one that was taken for the header, which has count fields.
func (f *file) headerBelow(columns schema.Columns, count int) error {
	for !f.eof && len(f.pending) < sampleSize {
		if err := f.fill(); err != nil {
			return err
		}
	}
	f.scan.reset(f.syntax, f.pending[:min(len(f.pending), sampleSize)])
	for at, tries := 0, 0; at < len(f.scan.data) && tries < headerSearch; tries++ {
		r := f.scan.record(at, true)
		if names, _ := f.scan.names(r); namesMost(columns, names, count) {
			return errHeaderBelow(f.show(f.header), f.lineNo+f.lines(f.pending[:at]))
		}
		at = r.next
	}
	return nil
}

// headerSearch is how many records are searched for a header that is not the first.
const headerSearch = 30

func namesMost(columns schema.Columns, names []string, count int) bool {
	known := len(slices.DeleteFunc(names, func(name string) bool { return headed(columns, trimName(name)) < 0 }))
	return 2*known > len(columns) && known >= min(count, 2)
}

func errHeaderBelow(taken string, line int64) error {
	return fmt.Errorf("%s does not name the columns; line %d looks like the header: set skip: %d", taken, line, line-1)
}

var jsonStart = regexp.MustCompile(`^[\[\s]*\{\s*"`)
