package flatfile

import (
	"errors"
	"slices"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		name    string
		layout  Layout
		columns string
		keys    []string
	}{
		{"the default", layout(), "", nil},
		{"a sound fixed layout", layout(fixedWidth, recordEnd(NoRecordEnd)), "a #1;b date @YYMMDD #6", nil},
		{"several at once", layout(encoding("gkb"), delimiter(`"`), func(l *Layout) { l.Skip, l.MaxRecord, l.Escape = -1, 0, "ab" }), "",
			[]string{"quote", "escape", "encoding", "skip", "max_record"}},
		{"no format", Layout{Encoding: "utf-8", MaxRecord: 1}, "", []string{"format"}},
		{"no delimiter", layout(delimiter(""), recordEnd(NoRecordEnd)), "", []string{"delimiter", "record_end"}},
		{"a tab in single quotes", layout(delimiter(`\t`)), "", []string{"delimiter"}},
		{"a delimiter that ends records", layout(delimiter("|\n")), "", []string{"delimiter"}},
		{"a delimiter outside the encoding", layout(encoding("latin1"), delimiter("，")), "", []string{"delimiter"}},
		{"no widths", layout(fixedWidth, trailing), "a #1;b", []string{"trailing_delimiter", "columns.b"}},
		{"no columns", layout(fixedWidth), "", []string{"columns"}},
		{"half a UTF-16 character", layout(fixedWidth, encoding("utf-16")), "a #3", []string{"columns.a"}},
		{"widths in a delimited file", layout(), "a #1", []string{"columns.a"}},
		{"formats", layout(), "a date @YYYY-MM;b timestamp @yyyy-MM-dd HH:mm:ss;c int @YYYY;d date @%Y%m%d;e time @HH12:MI;f time @HH:MM",
			[]string{"columns.a", "columns.b", "columns.c", "columns.d", "columns.e", "columns.f"}},
	} {
		var keys []string
		for _, err := range c.layout.Check(columns(c.columns)) {
			if mistake, ok := errors.AsType[*KeyError](err); ok {
				keys = append(keys, mistake.Key)
			}
		}
		if !slices.Equal(keys, c.keys) {
			t.Errorf("%s: mistakes are in %q, want %q", c.name, keys, c.keys)
		}
	}
}
