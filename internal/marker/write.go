package marker

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"dayend/internal/calendar"
)

// verfName is the bytes that a line of a .verf has for a name.
const verfName = 40

func isVerf(name string) bool {
	return !IsControl(name) && strings.EqualFold(filepath.Ext(name), ".verf")
}

// HasSums reports whether Content gives checksums in a marker of this name.
// Control files and .verf files have readers of old, who know of none.
func HasSums(name string) bool { return Is(name) && !IsControl(name) && !isVerf(name) }

// Content returns a control file or a marker, in the form that its name calls
// for, that announces a date's files.
func Content(name string, date calendar.Date, items []Item) (content []byte) {
	for _, item := range items {
		switch {
		case isVerf(name):
			content = fmt.Appendf(content, "%s%s%-20d%-20d%s%s\r\n", item.Name, strings.Repeat(" ", max(0, verfName-len(item.Name))),
				item.Size, item.Rows, date.Compact(), time.Now().Format("20060102150405"))
		case HasSums(name):
			content = fmt.Appendf(content, "%s %d %d %s\n", item.Name, item.Size, item.Rows, item.Sum)
		default:
			content = fmt.Appendf(content, "%s %d %d\n", item.Name, item.Size, item.Rows)
		}
	}
	return content
}

// CanList says why the control file or marker with a name cannot announce a file.
func CanList(name, file string) error {
	if _, _, err := Control(name); !Is(name) || strings.Contains(name, "/") || IsControl(name) && err != nil {
		return fmt.Errorf("%q is not the plain name of a control file, dir.SOURCE{date}, or of a marker, which ends in one of %s", name, strings.Join(endings, " "))
	}
	if isVerf(name) && len(file) > verfName {
		return fmt.Errorf("a .verf has %d bytes for a file's name, and %s has %d", verfName, file, len(file))
	}
	items, err := Read(name, strings.NewReader(string(Content(name, calendar.On(2000, 1, 1), []Item{{Name: file}}))))
	if err != nil || len(items) != 1 || items[0].Name != file || Is(file) || Unfinished(file) {
		return fmt.Errorf("a receiver could not tell the name %q in it; leave out blanks, commas and the endings of markers", file)
	}
	return nil
}
