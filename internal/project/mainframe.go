package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/copybook"
	"dayend/internal/flatfile"
	"dayend/internal/schema"
)

var (
	storages = []schema.Storage{schema.Characters, schema.Zoned, schema.Packed, schema.Whole, schema.HexFloat, schema.Graphic, schema.National}

	mainframeKeys = keys{
		{name: "copybook", shape: aText, doc: "A COBOL copybook that gives the columns of a mainframe file."},
		{name: "dds", shape: aText, doc: "An AS/400 field listing that does."},
		{name: "when", shape: mapOf(either(shape{"const": "always"}, mapOf(oneOrMore(aScalar)))), doc: "For items that share storage: the records that have each, as ITEM: {FIELD: VALUE}."},
		{name: "length_word", shape: shape{"enum": []flatfile.LengthWord{flatfile.Inclusive, flatfile.Exclusive}}, doc: "Each record starts with its length, which counts those four bytes or does not."},
		{name: "record_size", shape: aSlots, doc: "Bytes in a record, if more than its fields have."},
		{name: "skip_bytes", shape: aCount, doc: "Bytes before the first record."},
		{name: "trailer_bytes", shape: aCount, doc: "Bytes after the last record."},
	}
)

// ReadLayout returns the record that a copybook or, if isDDS, a DDS listing describes.
func ReadLayout(path string, isDDS bool, choices map[string]copybook.Choice) (copybook.Layout, error) {
	text, err := os.ReadFile(path)
	switch line := notUTF8(text); {
	case err != nil:
		return copybook.Layout{}, withoutPath(err)
	case !isDDS:
		return copybook.Read(string(text), choices) // only its comments may be outside ASCII
	case line > 0:
		return copybook.Layout{}, &copybook.Error{Line: line, Msg: adviceUTF8}
	}
	return copybook.ReadDDS(string(text))
}

// Retype returns a layout's columns with the types, formats and titles that are declared for some of them.
func Retype(columns, declared schema.Columns) (schema.Columns, error) {
	columns = slices.Clone(columns)
	for _, c := range declared {
		at := columns.Index(copybook.Name(c.Name))
		if at < 0 || c.Width != 0 {
			return nil, fmt.Errorf("these can only change the types of the layout's own, and %s has a width or is not one%s", c.Name, schema.DidYouMean(c.Name, columns.Names()))
		}
		columns[at].Type, columns[at].Format, columns[at].Title = c.Type, c.Format, cmp.Or(c.Title, columns[at].Title)
	}
	return columns, nil
}

// mainframe completes the layout and the columns of a mainframe file.
func (r *jobReader) mainframe(stated fields, declared field, t *Table) {
	get, l := stated.get, &t.Layout
	if l.Format != flatfile.Mainframe {
		for _, f := range stated {
			if mainframeKeys.has(f.key) {
				r.fail(f, "%s needs format: mainframe", f.key)
			}
		}
		r.count(get("count"), l, copybook.Layout{})
		return
	}
	record := r.record(stated, declared, t)
	l.Size = record.Size
	r.number(get("record_size"), &l.Size, l.Size, copybook.MaxRecord)
	l.LengthWord = flatfile.LengthWord(strings.ToLower(r.text(get("length_word"))))
	r.number(get("skip_bytes"), &l.SkipBytes, 0, copybook.MaxRecord)
	r.number(get("trailer_bytes"), &l.TrailerBytes, 0, copybook.MaxRecord)
	if record.Size > 0 {
		r.count(get("count"), l, record)
	}
}

func (r *jobReader) record(stated fields, declared field, t *Table) (record copybook.Layout) {
	from := cmp.Or(stated.get("copybook"), stated.get("dds"))
	if from.key == "copybook" && stated.get("dds").stated() || from.key != "copybook" && stated.get("when").stated() {
		r.fail(cmp.Or(from, stated.get("when")), "a layout comes from a copybook, which may have when; or else from dds or from columns")
	}
	name := r.text(from)
	if name == "" {
		return copybook.Layout{Size: Lay(t.Columns)}
	}
	r.files = append(r.files, name)
	record, err := ReadLayout(fromHome(r.home, name), from.key == "dds", r.when(stated.get("when")))
	if e, ok := errors.AsType[*copybook.Error](err); ok && e.Line > 0 {
		r.problems.add(Pos{name, e.Line}, "%v", err)
	} else if err != nil {
		r.fail(from, "%s: %s: %v", from.key, name, err)
	} else if t.Columns, err = Retype(record.Columns, t.Columns); err != nil {
		r.fail(declared, "columns: %v", err)
	}
	return record
}

// Lay gives declared columns their places, one after another, and returns the size of the record.
func Lay(columns schema.Columns) (size int) {
	for i := range columns {
		c := &columns[i]
		f := schema.Field{Name: c.Name, At: size, Size: c.Width, Storage: schema.Characters, Signed: true}
		if c.Field != nil && c.Field.Storage != schema.Characters {
			if f.Storage = c.Field.Storage; c.Type.Kind == schema.Decimal {
				f.Scale = c.Type.Scale
			} else if c.Type.IsText() {
				f.Digits = c.Type.Length
			}
		}
		c.Field, size = &f, size+c.Width
	}
	return size
}

func (r *jobReader) when(f field) map[string]copybook.Choice {
	all := map[string]copybook.Choice{}
	for _, item := range r.mapping(f) {
		var choice copybook.Choice
		if item.is(yaml.MappingNode) && len(item.value.Content) == 2 {
			by := r.mapping(item)[0]
			choice.Field = by.key
			for _, value := range r.list(by) {
				text, _ := r.scalar(value, "a value")
				choice.Values = append(choice.Values, strings.TrimRight(text, " "))
			}
		}
		if len(choice.Values) == 0 && item.value.Value != "always" {
			r.fail(item, "%s: expected always, or one field with its values, as in {REC-TYPE: [1, 2]}", item.key)
		}
		all[copybook.Name(item.key)] = choice
	}
	return all
}
