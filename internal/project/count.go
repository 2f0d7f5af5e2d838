package project

import (
	"cmp"
	"errors"
	"math"

	"go.yaml.in/yaml/v3"

	"dayend/internal/copybook"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

var countKeys = keys{
	{name: "field", shape: aSlots, doc: "Its field in a delimited record, from 1."},
	{name: "at", shape: aCount, doc: "Its offset in the record, from 0."},
	{name: "width", shape: aSlots, doc: "Its bytes."},
	{name: "storage", shape: shape{"enum": storages}, doc: "How a mainframe has written it. Default: zoned."},
}

// count reads where a file states its number of records. A name is one of record's.
func (r *reader) count(f field, l *flatfile.Layout, record copybook.Layout) {
	switch {
	case f.is(yaml.MappingNode):
		place := r.object(f, countKeys)
		l.Count = &schema.Field{Name: "count", Storage: cmp.Or(append(choices(r, place.get("storage"), storages), schema.Zoned)...)}
		r.number(place.get("field"), &l.CountField, 1, math.MaxInt32)
		r.number(place.get("at"), &l.Count.At, 0, math.MaxInt32)
		r.number(place.get("width"), &l.Count.Size, 1, 64)
	case record.Size > 0:
		parsed(r, f, &l.Count, record.Field)
	case f.stated():
		r.fail(f, "count: state either its field, as in {field: 2}, or its bytes, as in {at: 3, width: 10}")
	}
}

// ParseCount reads the value of the key count, as a job would have it, into a layout.
func ParseCount(text string, l *flatfile.Layout) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) != 1 {
		return errors.New("count: write {field: 2} or {at: 3, width: 10}")
	}
	var r reader
	if r.count(field{key: "count", value: document.Content[0]}, l, copybook.Layout{}); len(r.problems) > 0 {
		return errors.New(r.problems[0].Msg)
	}
	return nil
}
