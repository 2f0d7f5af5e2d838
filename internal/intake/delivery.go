// Package intake finds the files that senders have finished, verifies them,
// and moves them between the folders of DATA.
package intake

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/calendar"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// The folders, relative to the home.
const (
	ReceiveDir  = "DATA/receive"
	QueueDir    = "DATA/queue"
	ProcessDir  = "DATA/process"
	CompleteDir = "DATA/complete"
	MessageDir  = "DATA/message"
	FailDir     = "DATA/fail"
)

// Fate is a folder under FailDir.
type Fate string

// The fates.
const (
	Unknown   Fate = "unknown"
	Corrupt   Fate = "corrupt"
	Duplicate Fate = "duplicate"
	Bypass    Fate = "bypass"
	Error     Fate = "error"
)

// Delivery is the files in ReceiveDir for one date of one job.
type Delivery struct {
	Job  *project.Job // nil if none is meant
	Date calendar.Date

	Control string   // the control file, if there is one
	Head    string   // that its source has
	Markers []string // all that vouches for the files, Control too
	Items   []marker.Item
}

// Fault is the reason why a delivery cannot be accepted.
type Fault struct { //nolint:errname // the trade's word
	Fate   Fate
	Reason string
	Short  bool // it may mend, as the sender goes on
}

func (f *Fault) Error() string { return f.Reason }

func faultf(fate Fate, format string, args ...any) *Fault {
	return &Fault{Fate: fate, Reason: fmt.Sprintf(format, args...)}
}

// Empty reports whether nothing has come.
func (d Delivery) Empty() bool { return len(d.Markers)+len(d.Items) == 0 }

// Names returns the data files.
func (d Delivery) Names() []string {
	names := make([]string, len(d.Items))
	for i, item := range d.Items {
		names[i] = item.Name
	}
	return names
}

// String names the delivery by its first file.
func (d Delivery) String() string { return cmp.Or(slices.Concat(d.Markers, d.Names())...) }

// QueuedName returns the name that scripts know a control file by.
func QueuedName(job *project.Job, head string, date calendar.Date) string {
	if head == "" && len(job.Sources) > 0 {
		head = job.Sources[0].Head
	}
	system, name, _ := strings.Cut(strings.ToUpper(job.Name), ".")
	return system + "_" + cmp.Or(head, name) + "_" + date.Compact() + ".dir"
}

func unstated(names ...string) []marker.Item {
	items := make([]marker.Item, len(names))
	for i, name := range names {
		items[i] = marker.Item{Name: name, Size: marker.Unstated, Rows: marker.Unstated}
	}
	return items
}

// Announced returns what the control file or marker at a path lists.
func Announced(path string) ([]marker.Item, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, faultf(Corrupt, "%s is not a plain file", filepath.Base(path))
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	items, err := marker.Read(filepath.Base(path), f)
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		return nil, faultf(Corrupt, "%s: %v", filepath.Base(path), err)
	}
	return items, err
}
