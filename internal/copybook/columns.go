package copybook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// Layout is a record as columns.
type Layout struct {
	Columns schema.Columns // each with its Field
	Size    int            // of the longest record

	named map[string][]*schema.Field // every elementary item outside a table, loaded or not
}

// Choice says in which records one of the items that share some storage is the one in use.
type Choice struct {
	Field  string // "" means always
	Values []string
}

// Name returns a COBOL name as a column has it.
func Name(cobol string) string { return strings.ToLower(strings.ReplaceAll(cobol, "-", "_")) }

// Field returns the elementary item with a name, in any case and with - or _.
func (l Layout) Field(name string) (*schema.Field, error) {
	switch fields := l.named[Name(name)]; len(fields) {
	case 0:
		return nil, errorf(0, "it has no field %s%s", name, schema.DidYouMean(Name(name), slices.Sorted(maps.Keys(l.named))))
	case 1:
		return fields[0], nil
	default:
		return nil, errorf(0, "it has %d fields called %s; rename all but one", len(fields), name)
	}
}

// Read returns a copybook's record. Of items that redefine one another, it has
// those that have a choice, by Name; or if none has, the first.
func Read(text string, choices map[string]Choice) (Layout, error) {
	root, err := parse(text)
	if err != nil {
		return Layout{}, err
	}
	f := flattener{Layout: Layout{Size: root.size, named: map[string][]*schema.Field{}}, choices: choices, used: map[string]bool{}}
	if err := f.group(root, place{loaded: true}); err != nil {
		return Layout{}, err
	}
	for _, bind := range f.later {
		if err := bind(); err != nil {
			return Layout{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if !f.used[name] {
			return Layout{}, errorf(0, "when names %s, but nothing that is loaded has that name and shares its storage with another item", name)
		}
	}
	if len(f.Columns) == 0 {
		return Layout{}, errorf(0, "it has only FILLER")
	}
	return f.Layout, f.disambiguate()
}

type flattener struct {
	Layout
	choices map[string]Choice
	used    map[string]bool
	items   []*item // of each column
	varying []*schema.Occurs
	later   []func() error // looks up names, once all are known
	visits  int
}

// place is what an item inherits from those above it.
type place struct {
	at     int
	suffix string // of its occurrence
	when   []schema.Condition
	loaded bool
}

func (f *flattener) group(it *item, p place) error {
	for i := 0; i < len(it.children); {
		end := i + 1
		for end < len(it.children) && it.children[end].redefines != "" {
			end++
		}
		shared, size, before := it.children[i:end], 0, f.varying
		for _, child := range shared {
			own, err := f.choose(shared, child, p)
			if f.varying = slices.Clip(before); err == nil {
				err = f.occurrences(child, own)
			}
			if size = max(size, child.size*max(1, child.most)); err != nil {
				return err
			}
		}
		if len(shared) > 1 { // it keeps its full size, whatever is in it
			f.varying = before
		}
		p.at, i = p.at+size, end
	}
	return nil
}

// choose returns the place of one of the items that share some storage.
func (f *flattener) choose(shared []*item, it *item, p place) (place, error) {
	if len(shared) == 1 || !p.loaded {
		return p, nil
	}
	var known []string
	var by string
	chosen := 0
	for _, other := range shared {
		if c, ok := f.choices[Name(other.name)]; ok {
			if chosen++; chosen > 1 && Name(c.Field) != by {
				return p, errorf(other.line, "%s and the items that share its storage must all be chosen by the same field", other.name)
			}
			by, known, f.used[Name(other.name)] = Name(c.Field), append(known, c.Values...), true
		}
	}
	choice, isChosen := f.choices[Name(it.name)]
	if chosen == 0 && it.level == 1 {
		return p, errorf(shared[1].line, "it has several records; say which are loaded, as in when: {%s: always}", Name(it.name))
	}
	if p.loaded = isChosen || chosen == 0 && it == shared[0]; choice.Field != "" {
		field := new(schema.Field)
		p.when = append(slices.Clip(p.when), schema.Condition{Field: field, Values: choice.Values, Known: known})
		f.bind(field, choice.Field, it)
	}
	return p, nil
}

// bind copies the named field into to, later. Records often each declare their
// type's field, so a name may stand for several at one place.
func (f *flattener) bind(to *schema.Field, name string, by *item) {
	f.later = append(f.later, func() error {
		fields := f.named[Name(name)]
		if len(fields) > 1 && !slices.ContainsFunc(fields, func(other *schema.Field) bool { return other.At != fields[0].At || other.Size != fields[0].Size }) {
			f.named[Name(name)] = fields[:1]
		}
		field, err := f.Field(name)
		if err != nil {
			return errorf(by.line, "%s depends on %s, but %v", by.name, name, err)
		}
		if len(field.After) > 0 {
			return errorf(by.line, "%s depends on %s, which itself stands after a table of varying length", by.name, name)
		}
		*to = *field
		to.When = nil
		return nil
	})
}

func (f *flattener) occurrences(it *item, p place) error {
	if it.most == 0 {
		return f.one(it, p)
	}
	p.loaded = p.loaded && it.hasName()
	var table *schema.Occurs
	if it.dependsOn != "" {
		if p.suffix != "" {
			return errorf(it.line, "%s varies in length inside another table, which dayend cannot read", it.name)
		}
		table = &schema.Occurs{Count: new(schema.Field), Least: it.least, Most: it.most, Size: it.size}
		f.bind(table.Count, it.dependsOn, it)
	}
	for n := 1; n <= it.most && p.loaded; n++ {
		own := place{p.at + (n-1)*it.size, fmt.Sprint(p.suffix, "_", n), p.when, true}
		if table != nil {
			own.when = append(slices.Clip(p.when), schema.Condition{Occurs: table, Nth: n})
		}
		if err := f.one(it, own); err != nil {
			return err
		}
	}
	if table != nil {
		f.varying = append(slices.Clip(f.varying), table)
	}
	return nil
}

// hasName reports whether the item holds anything but FILLER.
func (it *item) hasName() bool {
	return len(it.children) == 0 && it.name != "" || slices.ContainsFunc(it.children, (*item).hasName)
}

func (f *flattener) one(it *item, p place) error {
	if f.visits++; len(f.Columns) > MaxColumns || f.visits > 100*MaxColumns {
		return errorf(it.line, "the record has more than %d columns", MaxColumns)
	}
	if len(it.children) > 0 {
		return f.group(it, p)
	}
	if it.name == "" {
		return nil
	}
	field := it.field
	if field.At, field.When, field.After = p.at, p.when, f.varying; p.suffix == "" {
		f.named[Name(it.name)] = append(f.named[Name(it.name)], &field)
	}
	if p.loaded {
		f.Columns, f.items = append(f.Columns, schema.Column{Name: Name(it.name) + p.suffix, Type: it.typ, Field: &field}), append(f.items, it)
	}
	return nil
}

// disambiguate puts the names of their groups before columns that have the same name.
func (f *flattener) disambiguate() error {
	for again := true; again; {
		count := map[string]int{}
		for _, c := range f.Columns {
			count[c.Name]++
		}
		again = false
		for i := range f.Columns {
			c, it := &f.Columns[i], f.items[i]
			if count[c.Name] > 1 && it.parent.parent == nil {
				return errorf(it.line, "two fields would both be the column %s", c.Name)
			} else if count[c.Name] > 1 {
				c.Name, f.items[i], again = cmp.Or(Name(it.parent.name), "filler")+"_"+c.Name, it.parent, true
			}
			if len(c.Name) > schema.MaxName {
				return errorf(it.line, "the column %s has a name of more than %d bytes", c.Name, schema.MaxName)
			}
		}
	}
	return nil
}
