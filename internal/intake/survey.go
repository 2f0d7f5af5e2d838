package intake

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"dayend/internal/flatfile"
	"dayend/internal/marker"
	"dayend/internal/project"
)

// Offer is a delivery that is ready to be accepted, or one that never will be.
type Offer struct {
	Delivery
	Project  *project.Project // by which it was read
	Err      error            // a *Fault, or else why it cannot be read
	Checksum string
	Identity string // of these very files, as they now are

	// open says that more may belong to it, so it is whole only once it stands still.
	open bool
}

// survey returns all that a sender vouches for, or that needs no vouching, by date.
func (l *Listing) survey() (offers []Offer) {
	spoken := map[string]bool{} // for by a control file or a marker
	speak := func(o Offer) {
		if errors.Is(o.Err, fs.ErrNotExist) {
			return
		}
		for _, name := range o.All() {
			spoken[name] = true
		}
		offers = append(offers, o)
	}
	for _, name := range l.names {
		if marker.Is(name) && marker.IsControl(name) {
			d, err := l.controlled(name)
			speak(Offer{Delivery: d, Err: err})
		}
	}
	gathered := map[set]*Offer{}
	gather := func(at set, name string, items []marker.Item, open bool) {
		if gathered[at] == nil {
			gathered[at] = &Offer{Delivery: Delivery{Job: at.Job, Date: at.Date}}
		}
		for _, item := range items {
			if memo := flatfile.MemoOf(l.path(item.Name), nil); memo != "" && strings.EqualFold(filepath.Ext(item.Name), ".dbf") {
				items = append(slices.Clip(items), unstated(filepath.Base(memo))...)
			}
		}
		gathered[at].add(name, items)
		gathered[at].open = gathered[at].open || open
		for _, item := range items {
			spoken[item.Name] = true
		}
	}
	for _, name := range l.names {
		if !marker.Is(name) || spoken[name] {
			continue
		}
		if _, isData := l.project.Loader(name); isData {
			continue
		}
		switch at, items, err := l.markedFor(name); {
		case len(items) > 0 && spoken[items[0].Name] && gathered[setOf(at, items[0].Name)] == nil: // a control file has it
		case at.Job != nil && len(at.Job.Sources) > 0: // one is to come
		case err != nil:
			speak(Offer{Delivery: Delivery{Job: at.Job, Date: at.Date, Markers: []string{name}, Items: items}, Err: err})
		default:
			files := setOf(at, items[0].Name)
			gather(files, name, items, files.pattern.Starred() && !strings.HasSuffix(strings.ToLower(name), ".verf"))
		}
	}
	if slices.ContainsFunc(l.project.Jobs, func(j *project.Job) bool { return j.Stable }) {
		for _, name := range l.names {
			if at, ok := l.project.Loader(name); ok && at.Job.Stable && !spoken[name] {
				gather(setOf(at, name), "", unstated(name), true)
			}
		}
	}
	for at, o := range gathered {
		if !o.open || !slices.ContainsFunc(l.Matching(at.pattern, at.Date), func(name string) bool { return !spoken[name] }) {
			offers = append(offers, *o)
		}
	}
	slices.SortFunc(offers, func(a, b Offer) int { return cmp.Or(int(a.Date-b.Date), strings.Compare(a.String(), b.String())) })
	return offers
}

// set names the files that are taken together. A date's initial ones are apart from its usual ones.
type set struct {
	project.Loading
	pattern project.FilePattern
}

func setOf(at project.Loading, name string) set {
	if at.Job == nil {
		return set{}
	}
	return set{at, at.Job.FileOf(name, at.Date)}
}

// markedFor returns the run that a marker is for.
func (l *Listing) markedFor(name string) (at project.Loading, items []marker.Item, err error) {
	if items, err = l.marked(name); err != nil {
		items = unstated(name[:strings.LastIndex(name, ".")])
		marker.Resolve(name, items, l.startingWith(items[0].Name))
		at, _ = l.project.Loader(items[0].Name)
		return at, items, l.patient(at, err)
	}
	for i, item := range items {
		switch next, ok := l.project.Loader(item.Name); {
		case !ok:
			fault := faultf(Unknown, "%s: no job loads %q", name, item.Name)
			fault.Short = !Exists(l.path(item.Name)) // acct.ok may yet turn out to mean acct.dat
			return project.Loading{}, items, l.patient(project.Loading{}, fault)
		case i > 0 && next != at:
			return at, items, faultf(Unknown, "%s lists files of both %s %s and %s %s", name, at.Job.Name, at.Date, next.Job.Name, next.Date)
		default:
			at = next
		}
	}
	return at, items, nil
}

// patient leaves in place what looks like a marker for no job, where a control
// file may yet come that lists it or its file.
func (l *Listing) patient(at project.Loading, err error) error {
	fault, ok := errors.AsType[*Fault](err)
	if ok && at.Job == nil && slices.ContainsFunc(l.project.Jobs, func(j *project.Job) bool { return j.Kind == project.Scripts || len(j.Sources) > 0 }) {
		fault.Fate, fault.Short = "", true
	}
	return err
}
