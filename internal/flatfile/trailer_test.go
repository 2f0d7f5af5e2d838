package flatfile

import (
	"testing"

	"dayend/internal/schema"
)

func countIn(field int) option {
	return func(l *Layout) { l.Count, l.CountField = &schema.Field{Storage: schema.Zoned}, field }
}

func countAt(at, width int) option {
	return func(l *Layout) { l.Count = &schema.Field{Storage: schema.Zoned, At: at, Size: width} }
}

func TestTrailers(t *testing.T) {
	counted, two := layout(trailer(1), countIn(2)), rows{{"1", "a"}, {"2", "b\n\nc"}}
	const body = "x,y\n1,a\n\n2,\"b\n\nc\"\n"
	runExamples(t, []example{
		{name: "a count", layout: counted, file: body + "T,0002,99.50\n", rows: two},
		{name: "blanks around it", layout: counted, file: body + "\r\n\r\nT,\"2\"\r\n \r\n\x1A", rows: two},
		{name: "words around it", layout: layout(trailer(2), countIn(1)), file: body + "END\nTotal: 2 rows", rows: two},
		{name: "in a header", layout: layout(skip(1), countIn(3)), file: "H,20260102,2\r\n" + body, rows: two},
		{name: "of all lines", layout: layout(trailer(1), countIn(2), func(l *Layout) { l.CountAll = true }), file: body + "T,4\n", rows: two},
		{name: "rejects count", layout: counted, file: "x,y\n1\n2,b\nT,2\n", rows: rows{{"2", "b"}}, rejects: []string{"a.dat:2: the record has 1 field"}},
		{name: "no records", layout: counted, file: "x,y\nT,0\n"},
		{name: "one column", layout: layout(trailer(1)), file: "x\n1\n\n2\n\nEND\n", rows: rows{{"1"}, {null}, {"2"}}},
		{name: "fixed width", layout: layout(fixedWidth, trailer(1), countAt(3, 4)), columns: "x #2", file: "ab\ncd\nTRL00020260102\n", rows: rows{{"ab"}, {"cd"}}},
		{name: "abutting", layout: layout(fixedWidth, recordEnd("none"), trailer(1), countAt(1, 1)), columns: "x #2", file: "abcdT2", rows: rows{{"ab"}, {"cd"}}},
		{name: "UTF-16", layout: layout(trailer(1), countIn(2), encoding("utf-16")), file: encoded("utf-16le", "\uFEFF"+body+"合计,2\n"), rows: two},
		{name: "a wrong count", layout: counted, file: body + "T,3\n", err: "a.dat says that it has 3 records, but it has 2"},
		{name: "undeclared count_all", layout: counted, file: body + "T,4\n", err: "set count_all: true"},
		{name: "cut short", layout: counted, file: "x,y\n1,a\n2,b", err: `"2,b" has no number where count says`},
		{name: "cut in a quote", layout: layout(trailer(1)), file: body[:15], err: "is not closed"},
		{name: "a header alone", layout: counted, file: "x,y\n", err: "ends before its trailer"},
		{name: "empty", layout: counted, columns: "x;y", file: "", err: "ends before its header"},
		{name: "undeclared", layout: layout(), file: body + "TOTAL 2\n\n", rows: two, rejects: []string{"; if this last record is a trailer, set trailer: 1"}},
		{name: "undeclared, with the fields of a row", layout: layout(), columns: "x integer;y", file: body + "T,2", rows: two, rejects: []string{"set trailer: 1"}},
	})
}

func TestDecimalCommas(t *testing.T) {
	const file = "a\n12,5\n-1.234,50\n1 234 567,89\n1,234\n"
	runExamples(t, []example{
		{name: "declared", layout: layout(delimiter(";"), decimalComma), columns: "a decimal(12,3)", file: file, rows: rows{{"12.500"}, {"-1234.500"}, {"1234567.890"}, {"1.234"}}},
		{name: "in a double", layout: layout(delimiter(";"), decimalComma), columns: "a double", file: "a\n1,5E3\n", rows: rows{{"1500"}}},
		{name: "undeclared", layout: layout(delimiter(";")), columns: "a decimal(12,3)", file: file,
			rejects: []string{"set decimal_comma: true", "set decimal_comma: true", "set decimal_comma: true", "set decimal_comma: true"}},
		{name: "a point among them", layout: layout(decimalComma), columns: "a decimal(12,2);b", file: "a,b\n12.5,x\n1.234,1.5\n", rows: rows{{"1234.00", "1.5"}}, rejects: []string{"but decimal_comma is set"}},
	})
}
