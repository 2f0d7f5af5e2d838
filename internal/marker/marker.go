// Package marker reads the small files by which a sender says that its data
// files are whole: ETL Automation's control files, and markers such as FILE.ok.
package marker

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayend/internal/calendar"
)

// Item is a data file as it is announced.
type Item struct {
	Name       string // never has a folder in it
	Size, Rows int64  // Unstated if the sender does not say
	Sum        string // MD5, SHA-1 or SHA-256 in lower-case hexadecimal, or ""
	Figures    string // the other words after Rows, such as control totals
}

// Unstated is a size or a count that is not given.
const Unstated = -1

// MaxSize is the most bytes in a control file or a marker.
const MaxSize = 4 << 20

// endings are those of markers, in lower case.
var endings = []string{".ok", ".verf", ".flg", ".chk", ".ctl"}

// Is reports whether a name is that of a control file or a marker.
func Is(name string) bool {
	return !Unfinished(name) && (IsControl(name) || slices.Contains(endings, strings.ToLower(filepath.Ext(name))))
}

// Unfinished reports whether a name is one that senders use while they write.
func Unfinished(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{".filepart", ".tmp", ".part"}, strings.ToLower(filepath.Ext(name)))
}

// IsControl reports whether a name starts as a control file's does.
func IsControl(name string) bool { return len(name) > 4 && strings.EqualFold(name[:4], "dir.") }

// Control returns the source and the date in dir.SOURCEYYYYMMDD or dir.SOURCE.YYYYMMDD.
func Control(name string) (source string, date calendar.Date, err error) {
	if at := len(name) - len("YYYYMMDD"); IsControl(name) && at > 4 {
		if date, err = calendar.Parse(name[at:]); err == nil {
			return strings.TrimSuffix(name[4:at], "."), date, nil
		}
	}
	return "", 0, errors.New("its name is not dir.SOURCEYYYYMMDD with a real date")
}

var (
	lineEnd   = regexp.MustCompile(`\r\n?|\n`)
	separator = regexp.MustCompile(`[\s|,;]+`)
	checksum  = regexp.MustCompile(`^(?i)([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64})$`)
	digits    = regexp.MustCompile(`^\d+$`)

	// fixedWidth is a line of a .verf: name, bytes, rows, date and time. A name
	// of all 40 bytes has no space after it.
	fixedWidth = regexp.MustCompile(`^(\S{40})(\d[\d ]{19}\d[\d ]{19}\d{22}\s*)$`)
)

// Read returns what the control file or marker with the given name announces.
//
// Each line has a name, a size, a count of rows and a checksum, or the first
// of them; the checksum may stand anywhere. A marker may leave out the name, or
// be empty, or just say so in a word. Its item is then named as the marker is
// without its ending, which Resolve makes whole.
func Read(name string, r io.Reader) ([]Item, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	} else if len(content) > MaxSize {
		return nil, fmt.Errorf("it is over %d bytes, too large to be a list of files", MaxSize)
	}
	isControl := IsControl(name) || strings.HasSuffix(name, ".dir")
	own := strings.TrimSuffix(name, filepath.Ext(name))
	var items []Item
	seen := map[string]bool{}
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(content), "\ufeff"), -1) {
		words := strings.Fields(strings.TrimRight(line, "\x1a"))
		if !isControl {
			words = strings.Fields(separator.ReplaceAllString(fixedWidth.ReplaceAllString(line, "$1 $2"), " "))
		}
		item, err := parseLine(words, isControl, own)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		case item.Name == "":
		case seen[item.Name]:
			return nil, fmt.Errorf("line %d: %q is listed twice", i+1, item.Name)
		default:
			items, seen[item.Name] = append(items, item), true
		}
	}
	if len(items) == 0 && !isControl {
		items = []Item{{Name: own, Size: Unstated, Rows: Unstated}}
	}
	return items, nil
}

func parseLine(words []string, isControl bool, own string) (Item, error) {
	item := Item{Size: Unstated, Rows: Unstated}
	if at := slices.IndexFunc(words, checksum.MatchString); at > 0 || at == 0 && !isControl {
		item.Sum, words = strings.ToLower(words[at]), slices.Delete(words, at, at+1)
	}
	switch {
	case len(words) == 0 && item.Sum == "":
		return item, nil
	case isControl:
		item.Name, words = strings.TrimPrefix(words[0], "./"), words[1:]
	case len(words) == 0 || digits.MatchString(words[0]):
		item.Name = own
	case len(words) == 1 && item.Sum == "" && !strings.Contains(words[0], "."): // such as OK
		return item, nil
	default:
		item.Name, words = strings.TrimPrefix(strings.TrimPrefix(words[0], "*"), "./"), words[1:] // as md5sum writes it
	}
	if strings.ContainsAny(item.Name, "/\\\x00") || strings.HasPrefix(item.Name, ".") || item.Name == "" {
		return item, fmt.Errorf("%.80q is not the plain name of a file", item.Name)
	}
	for i, to := range []*int64{&item.Size, &item.Rows}[:min(2, len(words))] {
		n, err := strconv.ParseInt(words[i], 10, 64)
		if *to = n; err != nil || n < 0 {
			return item, fmt.Errorf("%.80q is not a %s; a line is NAME SIZE ROWS", words[i], []string{"size", "count of rows"}[i])
		}
	}
	item.Figures = strings.Join(words[min(2, len(words)):], " ")
	return item, nil
}

// Resolve gives an item that is named after its marker the name of the file
// that is meant: for acct.ok, that is acct if there is one, and else the only
// acct.ENDING among the names.
func Resolve(markerName string, items []Item, names []string) {
	own := strings.TrimSuffix(markerName, filepath.Ext(markerName))
	if IsControl(markerName) || len(items) != 1 || items[0].Name != own || slices.Contains(names, own) {
		return
	}
	fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.HasPrefix(name, own+".") || Is(name) || Unfinished(name)
	})
	if len(fitting) == 1 {
		items[0].Name = fitting[0]
	}
}
