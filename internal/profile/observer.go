package profile

import (
	"database/sql"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"dayend/internal/schema"
)

// An observer watches one column.
type observer struct {
	schema.Column

	values, nulls, blanks int64 // blanks are among the values
	shortest, longest     int
	least, greatest       string
	padded                bool // a value has blanks at an end

	tally    tally
	distinct distinct
	types    typing
	mask     mask
	garbled  [causes]Garbling
}

func newObserver(c schema.Column, room int) *observer {
	return &observer{Column: c, shortest: math.MaxInt, types: newTyping(c),
		tally: tally{room: room, first: map[uint64]*entry{}}, distinct: distinct{ceiling: math.MaxUint64}}
}

func (o *observer) add(value sql.NullString) {
	if !value.Valid {
		o.nulls++
		return
	}
	text := value.String
	bare := strings.TrimSpace(text)
	if o.values++; bare == "" {
		o.blanks++
	}
	hash := xxh3.HashString(text)
	if known := o.tally.first[hash]; known != nil { // it has nothing new to show
		known.Rows++
		o.garbled[known.cause].Rows++
		o.distinct.repeats = true
		return
	}
	length := utf8.RuneCountInString(text)
	cause := sound
	if length < len(text) || strings.Contains(text, "??") {
		cause = o.noteGarbling(text)
	}
	o.tally.add(hash, text, cause)
	o.distinct.add(hash)
	o.mask.add(text)
	if bare != "" {
		o.types.add(bare)
	}
	o.shortest, o.longest, o.padded = min(o.shortest, length), max(o.longest, length), o.padded || len(bare) < len(text)
	if o.values == 1 || text < o.least {
		o.least = strings.Clone(text)
	}
	if text > o.greatest {
		o.greatest = strings.Clone(text)
	}
}

func (o *observer) noteGarbling(text string) cause {
	c, original := diagnose(text)
	g := &o.garbled[c]
	if g.Rows++; c != sound && g.Example == "" {
		g.Cause, g.Example, g.Original = c.String(), excerpt(text), excerpt(original)
	}
	return c
}

// A finding is a Column with the evidence that checks need.
type finding struct {
	Column
	kind     schema.Kind
	all      []Count // every value, if there are few and they are kept as they are spelt
	unique   bool    // no value was seen twice, and the type would make no two equal
	negative bool
	pattern  string
}

func (o *observer) conclude() finding {
	f := finding{Column: Column{Name: o.Name, Title: o.Title, Width: o.Width, Nulls: o.nulls, Commonest: []Count{}, declared: o.Type != schema.Text,
		Least: excerpt(o.least), Greatest: excerpt(o.greatest), Shortest: min(o.shortest, o.longest), Longest: o.longest}}
	if f.Distinct, f.Estimated = o.distinct.count(); f.Estimated && (f.Distinct > o.values || !o.distinct.repeats) {
		f.Distinct = o.values
	}
	counts := o.tally.counts()
	for _, c := range counts[:min(len(counts), 5)] {
		if c.Rows > 1 {
			f.Commonest = append(f.Commonest, c)
		}
	}
	t, note := o.Type, ""
	r := o.types.declared()
	if t == schema.Text {
		if r, note = o.types.choose(o); r != nil {
			t = o.types.roomy(r)
		} else {
			t = o.textType()
		}
	} else if t.Native = ""; t.Kind == schema.Other || t.Kind == schema.Binary { // a definition has no name for these
		t, note, o.types.unsettled = schema.Text, "it is "+o.Type.String(), true
	}
	f.Type, f.kind, f.Format, f.Note = t.String(), t.Kind, o.Format, note
	if r != nil {
		f.Nulls, f.Least, f.Greatest, f.negative = o.nulls+o.blanks, r.least, r.greatest, r.negative
		if o.Type == schema.Text {
			f.Format = r.Format
		}
	}
	if !o.padded && o.blanks == 0 && !o.types.unsettled && (t.IsText() || t.IsInteger() && !o.types.ornate) {
		if f.unique = !o.distinct.repeats; o.tally.complete() {
			f.all = counts
		}
		if t.IsText() {
			f.pattern = o.pattern()
		}
	}
	for _, name := range []string{o.Title, o.Name} {
		if c, original := diagnose(name); c != sound {
			f.Garbled = []Garbling{{Cause: c.String(), Example: name, Original: original}}
			break
		}
	}
	f.Garbled = append(f.Garbled, slices.DeleteFunc(o.garbled[1:], func(g Garbling) bool { return g.Rows == 0 })...)
	return f
}

// textType is char for a code of one width, and else leaves room for values twice as long.
func (o *observer) textType() schema.Type {
	room := 2 * o.longest
	if o.pattern() != "" && o.values >= enoughRows && o.distinct.repeats {
		return schema.Type{Kind: schema.Char, Length: o.longest}
	} else if o.pattern() != "" {
		room = o.longest + 2
	}
	for _, length := range []int{10, 20, 40, 60, 100, 200, 500, 1000} {
		if o.longest > 0 && room <= length {
			return schema.Type{Kind: schema.Varchar, Length: length}
		}
	}
	return schema.Text
}

func (o *observer) pattern() string {
	switch n := o.types.numerals; {
	case n.count > 0 && n.mobiles == n.count && !o.padded && o.blanks == 0:
		return `1\d{10}`
	case n.count > 0 && n.identities == n.count && !o.padded && o.blanks == 0:
		return `\d{17}[\dXx]`
	}
	return o.mask.pattern()
}
