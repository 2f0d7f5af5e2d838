package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"dayend/internal/flatfile"
)

var loadKeys = slices.Concat(keys{
	{name: "file", shape: aText, doc: "The name in DATA/receive, with {date} or {date:YYYY-MM-DD}; * stands for any text."},
	{name: "format", shape: shape{"enum": flatfile.Formats}, doc: "How a record is divided. Default: what the name's ending says, else delimited."},
	{name: "members", shape: aText, doc: "The files to read in a zip or tar archive, such as *.csv. Default: all."},
	{name: "sheet", shape: aScalar, doc: "The sheet of a workbook. Default: the only one in use."},
	{name: "encoding", shape: aScalar, doc: "Such as gbk or utf-16. Default: utf-8."},
	{name: "delimiter", shape: aText, doc: "What stands between fields, of any length. Default: a comma."},
	{name: "record_end", shape: aText, doc: "What ends a record. Default: LF or CRLF."},
	{name: "quote", shape: aText, doc: "The quote character, or none. Default: a double quote."},
	{name: "escape", shape: aText, doc: "A character that makes the next one plain text. Default: none."},
	{name: "header", shape: aFlag, doc: "The first record names the columns."},
	{name: "skip", shape: aCount, doc: "Lines above the header."},
	{name: "trailing_delimiter", shape: aFlag, doc: "Every record has a delimiter after its last field."},
	{name: "null_text", shape: oneOrMore(either(aScalar, anEmpty)), doc: "Unquoted fields that mean NULL, besides the empty one."},
	{name: "trim", shape: aFlag, doc: "Drop blanks around unquoted text."},
	{name: "decimal_comma", shape: aFlag, doc: "Numbers are written as 1.234,50."},
	{name: "trailer", shape: aCount, doc: "Records at the end that are not data."},
	{name: "count", shape: either(aText, countKeys.shape()), doc: "Where the trailer, or else the last record skipped, counts the data records."},
	{name: "count_all", shape: aFlag, doc: "That count includes the header and the trailer."},
	{name: "max_rejects", shape: aCount, doc: "Bad records to set aside before the load fails. Default: 0."},
	{name: "max_record", shape: either(aText, aCount), doc: "The largest record. Default: 16MB."},
	{name: "max_unpacked", shape: either(aText, aCount), doc: "The most that a compressed file or an archive may unpack to. Default: 256GB."},
}, mainframeKeys)

// FormatOf returns the format of a file for which none is stated. An archive has that of its members.
func FormatOf(name, members string) flatfile.Format {
	if format := flatfile.FormatOf(members); format != flatfile.Delimited || path.Ext(members) != "" && path.Ext(members) != ".*" {
		return format
	}
	return flatfile.FormatOf(name)
}

func (r *jobReader) load(f field, stated fields, t *Table) {
	get := stated.get
	name, members := "", r.text(get("members"))
	if file := get("file"); file.is(yaml.ScalarNode) {
		name = file.value.Value
	} else if !file.stated() {
		r.fail(f, "load needs a file, as in file: acct_{date}.dat")
	}
	format := FormatOf(name, members)
	if get("copybook").stated() || get("dds").stated() {
		format = flatfile.Mainframe
	}
	if text := r.text(get("format")); text != "" {
		format = flatfile.Format(strings.ToLower(text))
	}
	t.Layout = flatfile.LayoutOf(format, name, members)
	l, rejects := &t.Layout, 0
	l.Encoding = cmp.Or(strings.ToLower(r.text(get("encoding"))), l.Encoding)
	r.separator(get("delimiter"), &l.Delimiter)
	r.separator(get("record_end"), &l.RecordEnd)
	r.separator(get("quote"), &l.Quote)
	r.separator(get("escape"), &l.Escape)
	for _, optional := range []*string{&l.Quote, &l.Escape} {
		if *optional == "none" {
			*optional = ""
		}
	}
	r.flag(get("header"), &l.Header)
	r.flag(get("trailing_delimiter"), &l.TrailingDelimiter)
	r.flag(get("trim"), &l.Trim)
	r.flag(get("decimal_comma"), &l.DecimalComma)
	r.flag(get("count_all"), &l.CountAll)
	r.number(get("trailer"), &l.Trailer, 0, flatfile.MaxTrailer)
	r.number(get("skip"), &l.Skip, 0, math.MaxInt)
	r.number(get("max_rejects"), &rejects, 0, math.MaxInt)
	t.MaxRejects = int64(rejects)
	parsed(&r.reader, get("max_record"), &l.MaxRecord, ParseSize)
	parsed(&r.reader, get("max_unpacked"), &l.MaxUnpacked, ParseSize)
	l.Members, l.Sheet = members, r.text(get("sheet"))
	if format == flatfile.Parquet {
		l.Zone = r.settings.Timezone
	}
	nulls := []field{get("null_text")} // to YAML, NULL would be an empty list
	if nulls[0].is(yaml.SequenceNode) {
		nulls = r.list(nulls[0])
	}
	for _, item := range nulls {
		if text, ok := r.scalar(item, "text"); ok && text != "" {
			l.NullText = append(l.NullText, text)
		}
	}
}

// separator reads punctuation, which YAML has its own uses for.
func (r *jobReader) separator(f field, to *string) {
	switch {
	case !f.stated():
	case !f.is(yaml.ScalarNode) || f.value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || f.value.Value == "" && f.value.Style&quotes == 0:
		r.fail(f, `%s: YAML reads this punctuation as its own; put it in quotes, as in %[1]s: "|"`, f.key)
	default:
		if text, ok := r.scalar(f, "text"); ok {
			*to = ParseSeparator(text)
		}
	}
}

const quotes = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

var controlEscape = regexp.MustCompile(`\\([tnr]|x[0-7][[:xdigit:]]|u00[0-7][[:xdigit:]]|[01][0-7][0-7])`)

// ParseSeparator reads a delimiter, a record end, a quote or an escape as people
// type it: tab, \t, \r, \n, \x01 and \001 are those characters.
// What "none" means is left to the caller.
func ParseSeparator(text string) string {
	switch strings.ToLower(text) {
	case "none":
		return "none"
	case "tab":
		return "\t"
	}
	return controlEscape.ReplaceAllStringFunc(text, func(escape string) string {
		c, _, _, _ := strconv.UnquoteChar(escape, 0)
		return string(c)
	})
}

// file adds what decides the rows that a table's files give.
func (d digest) file(t *Table) {
	l := t.Layout
	d.add("load", string(t.File), string(l.Format), l.Encoding, l.Delimiter, l.RecordEnd, l.Quote, l.Escape,
		fmt.Sprint(l.Header, l.Skip, l.TrailingDelimiter, l.Trim))
	d.add("null_text", slices.Sorted(slices.Values(l.NullText))...)
	framing, _ := json.Marshal(l.Framing)
	d.add("framing", string(framing), l.Members, l.Sheet, fmt.Sprint(l.DecimalComma), l.Zone.String())
	if l.Format == flatfile.Mainframe {
		fields, _ := json.Marshal(t.Columns) // it follows the pointers, which make no loop
		d.add("mainframe", string(fields))
	}
}
