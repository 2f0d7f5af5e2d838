package flatfile

import (
	"strings"
	"testing"
)

func TestJSONLines(t *testing.T) {
	l := format(JSONLines)
	runExamples(t, []example{
		{name: "keys in any order and case, or absent", layout: l, columns: "id bigint;name;day date", file: "\uFEFF" +
			`{"id":1,"name":"\u5f20\n\"","day":"2026-01-02"}` + "\r\n\n" + ` { "NAME" : "" , "id" : "2" , "day" : null } ` + "\n{}",
			rows: rows{{"1", "张\n\"", "2026-01-02"}, {"2", "", null}, {null, null, null}}},
		{name: "exact numbers", layout: l, columns: "a bigint;b decimal(38,20);c", file: `{"a":9007199254740993,"b":123456789012345678.00000000000000000001,"c":1.10}`,
			rows: rows{{"9007199254740993", "123456789012345678.00000000000000000001", "1.10"}}},
		{name: "nested values", layout: l, columns: "a;b;c", file: `{"a":{"x": [1, "}"]},"b":[],"c":true}`, rows: rows{{`{"x": [1, "}"]}`, "[]", "true"}}},
		{name: "a key that comes late", layout: l, file: "{\"a\":1}\n{\"B\":\"x\"}\n", rows: rows{{"1", null}, {null, "x"}}},
		{name: "GBK", layout: format(JSONLines, encoding("gbk")), file: encoded("gbk", `{"名":"淺"}`), rows: rows{{"淺"}}},
		{name: "UTF-16", layout: format(JSONLines, encoding("utf-16")), file: encoded("utf-16le", "\uFEFF{\"a\":\"上\"}\r\n"), rows: rows{{"上"}}},
		{name: "decimal commas are for strings", layout: format(JSONLines, decimalComma), columns: "a decimal(9,3)", file: "{\"a\":1.234}\n{\"a\":\"1,234\"}", rows: rows{{"1.234"}, {"1.234"}}},
		{name: "a trailer", layout: format(JSONLines, trailer(1)), file: "{\"a\":1}\n{\"rows\":1}\n", rows: rows{{"1"}}},
		{name: "an array", layout: l, file: `[{"a":1}]`, err: "has no JSON object"},
		{name: "bad lines", layout: l, columns: "id integer;name", rows: rows{{"9", null}},
			file: strings.Join([]string{`{"id":1,"nane":null}`, `{"id":1,"ID":2}`, `{"id":1.5}`, `{"id":1`, `[1]`, `{"id":1},`, `{"id":01}`, `{"id":1,}`,
				"{\"name\":\"\xFF\"}", `{"name":"\u0000"}`, `{"name":"\ud800"}`, `{"id":9}`}, "\n"),
			rejects: []string{`a.dat:1: no column is named "nane" (did you mean "name"?)`, "a.dat:2: column id: the object has it twice", `a.dat:3: column id: "1.5" has too many digits`,
				"does not end on its line", "not a JSON object", `"," follows the object`, "not JSON", "not JSON", "not valid utf-8", "NUL", "not JSON"}},
	})
	paths := save(t, `{"id":1,"amount":2.5,"ok":true,"code":"007","any":1,"none":null}`, `{"fine":1e-12,"huge":123456789012345678901,"any":[]}`)
	wantColumns(t, Input{Paths: paths, Layout: l},
		"id bigint; amount decimal(18,2); ok boolean; code text; any text; none text; fine decimal(38,12); huge decimal(38,0)")
	wantColumns(t, Input{Paths: paths[1:], Layout: l, Columns: columns("absent;part;any"), Optional: []string{"part"}, AllowNew: true},
		"absent text; any text; fine decimal(38,12); huge decimal(38,0)")
}
