package flatfile

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// The styles of a test's workbook, by their places here. A number is one that is built in.
var testStyles = []string{"0", "14", "22", "21", "31", "4", "9", "46", `000`, `yyyy&quot;年&quot;m&quot;月&quot;d&quot;日&quot;;@`, `[$-409]mmm\-yy`,
	`#,##0.00&quot; days&quot;;[Red]\-#,##0.00`, `000\-0000`, `0.00E+00`}

// xlsx makes a workbook of one sheet. Cells are divided by |, and are XML, a number with an optional @STYLE, or text.
func xlsx(properties, shared string, lines ...string) string {
	return zipped(workbookParts(properties, shared, sheetXML(lines...))...)
}

func sheetXML(lines ...string) string {
	var b strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&b, `<row r="%d">`, i+1)
		for j, c := range strings.Split(line, "|") {
			number, style, _ := strings.Cut(c, "@")
			if _, err := strconv.ParseFloat(number, 64); err == nil {
				fmt.Fprintf(&b, `<c r="%s%d" s="0%s"><v>%s</v></c>`, columnLetters(j), i+1, style, number)
			} else if strings.HasPrefix(c, "<") {
				b.WriteString(c)
			} else if c != "" {
				fmt.Fprintf(&b, `<c r="%s%d" t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, columnLetters(j), i+1, c)
			}
		}
		b.WriteString("</row>\n")
	}
	return `<?xml version="1.0"?><worksheet><sheetData>` + b.String() + `</sheetData></worksheet>`
}

func workbookParts(properties, shared string, sheets ...string) []string {
	var tabs, links, formats, styles string
	var parts []string
	for i, sheet := range sheets {
		tabs += fmt.Sprintf(`<sheet name="表%d" sheetId="%[1]d" r:id="r%[1]d"/>`, i+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="/xl/s%[1]d.xml"/>`, i+1)
		parts = append(parts, fmt.Sprintf("xl/s%d.xml", i+1), sheet)
	}
	for i, code := range testStyles {
		if i >= 8 {
			formats, code = formats+fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, 170+i, code), strconv.Itoa(170+i)
		}
		styles += `<xf numFmtId="` + code + `"/>`
	}
	return append(parts, "[Content_Types].xml", "",
		"xl/workbook.xml", `<workbook xmlns:r="r"><workbookPr `+properties+`/><sheets>`+tabs+`</sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships>`+links+`<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/styles.xml", `<styleSheet><numFmts>`+formats+`</numFmts><cellXfs>`+styles+`</cellXfs></styleSheet>`,
		"xl/t.xml", "<sst>"+shared+"</sst>")
}

func skip(n int) option           { return func(l *Layout) { l.Skip = n } }
func trailer(n int) option        { return func(l *Layout) { l.Trailer = n } }
func nullText(text string) option { return func(l *Layout) { l.NullText = append(l.NullText, text) } }
func onSheet(name string) option  { return func(l *Layout) { l.Sheet = name } }
func decimalComma(l *Layout)      { l.DecimalComma = true }

func TestCells(t *testing.T) {
	for _, c := range []struct{ column, cell, want string }{
		{"date", "46024@1", "2026-01-02"}, {"date", "46024@4", "2026-01-02"}, {"date", "46024@10", "2026-01-02"}, {"date", "46024@2", "2026-01-02"},
		{"date @DD/MM/YYYY", "46024@9", "2026-01-02"}, {"date @DD/MM/YYYY", "02/01/2026", "2026-01-02"}, {"date", "20260102", "2026-01-02"},
		{"date @DDMMYYYY", "12012026", "2026-01-12"}, {"date", "59@1", "1900-02-28"}, {"date", "61@1", "1900-03-01"}, {"date", "2958465@1", "9999-12-31"},
		{"date", "60@1", "!is not a date"}, {"date", "46024.5@1", "!has a time of day"}, {"date", "46024", "!46024 is a number, not a date"},
		{"date", `<c t="d"><v>2026-01-02T00:00:00Z</v></c>`, "2026-01-02"},
		{"timestamp(0)", "46024.627835648149@2", "2026-01-02 15:04:05"}, {"time", "0.627835648148148@3", "15:04:05"}, {"text", "1.5@7", "36:00:00"},
		{"text", "46024@9", "2026-01-02"}, {"integer", "46024@1", `!"2026-01-02" is not an integer (cell A2)`},
		{"decimal(9,2)", "1234.5599999999999@5", "1234.56"}, {"decimal(9,2)", "0.30000000000000004", "0.30"}, {"decimal(9,3)", "0.125@6", "0.125"},
		{"decimal(9,2)", "3@11", "3.00"}, {"decimal(9,2)", "1.5E+3@13", "1500.00"}, {"decimal(9,2)", "0.125@5", "!too many digits"},
		{"decimal(18,2)", "12345678901234.56", "12345678901234.56"}, {"double", "0.30000000000000004", "0.30000000000000004"},
		{"text", "7@8", "007"}, {"text", "12345@8", "12345"}, {"text", "12345@12", "001-2345"}, {"integer", "7@8", "7"}, {"text", "13800138000", "13800138000"},
		{"text", "6.2220212345678899E+17", "!may have lost its last digits"}, {"bigint", "6222021234567890", "!may have lost its last digits"},
		{"boolean", `<c t="b"><v>1</v></c>`, "true"}, {"integer", `<c><f>1+1</f><v>2</v></c>`, "2"}, {"integer", `<c><f>1+1</f><v/></c>`, "!no saved result"},
		{"text", `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`, "!the error #DIV/0!"}, {"integer", `<c t="e"><v>#N/A</v></c>`, null},
		{"text", `<c t="s"><v>1</v></c>`, "a b"}, {"text", `<c t="s"><v>2</v></c>`, "<&\u0080\n\r_x000D_"}, {"text", `<c t="s"><v>0</v></c>`, ""},
		{"text", `<x:c t = 'str' o=">"><!-- <v> --><x:v><![CDATA[<&amp;>]]></x:v></x:c>`, "<&amp;>"}, {"text", `<c s="1"/>`, null},
		{"text", "_xD840__xDC00_", "𠀀"}, {"decimal(9,2)", " 1,250.50 ", "1250.50"},
	} {
		shared := `<si/><si><r><t>a </t></r><r><rPr><b/></rPr><t>b</t></r><rPh><t>c</t></rPh></si><si><t>&lt;&amp;&#x80;` + "\r\n" + `_x000D__x005F_x000D_</t></si>`
		got := read(Input{Paths: save(t, xlsx("", shared, "a|b", c.cell+"|1")), Layout: format(XLSX, nullText("#N/A")), Columns: columns("a " + c.column + ";b")}, blockSize)
		if reason, bad := strings.CutPrefix(c.want, "!"); bad && (len(got.rejects) != 1 || !strings.Contains(got.rejects[0].Reason, reason)) ||
			!bad && !sameRows(got.rows, rows{{c.want, "1"}}) {
			t.Errorf("%s as %s gives %q (%v, %v), want %q", c.cell, c.column, got.rows, got.rejects, got.err, c.want)
		}
	}
}

func TestSheets(t *testing.T) {
	l := format(XLSX)
	titled := xlsx("", "", "Report", " ", "|B| a ", "|1|2", "", "||3")
	two := zipped(workbookParts("", "", sheetXML("a", "1"), sheetXML(), sheetXML("a", "3"))...)
	cut := workbookParts("", "", strings.Split(sheetXML("a", "1", "2"), `<row r="3">`)[0])
	runExamples(t, []example{
		{name: "below a title, and away from the edge", layout: format(XLSX, skip(1)), columns: "a integer;b", file: titled, rows: rows{{"2", "1"}, {"3", null}}},
		{name: "an undeclared title", layout: l, columns: "a;b", file: titled, err: "line 3 looks like the header: set skip: 2"},
		{name: "no header", layout: format(XLSX, noHeader), columns: "a;b", file: xlsx("", "", "1|x", "|y"), rows: rows{{"1", "x"}, {null, "y"}}},
		{name: "a total", layout: format(XLSX, trailer(1)), columns: "a integer", file: xlsx("", "", "a", "1", "2", "合计", ""), rows: rows{{"1"}, {"2"}}},
		{name: "a total alone", layout: format(XLSX, trailer(1)), columns: "a integer", file: xlsx("", "", "a", "合计")},
		{name: "no total", layout: format(XLSX, trailer(1)), columns: "a integer", file: xlsx("", "", "a"), err: "ends before its trailer"},
		{name: "the 1904 system", layout: l, file: xlsx(`date1904="1"`, "", "a", "44562@1", "0@1"), rows: rows{{"2026-01-02"}, {"1904-01-01"}}},
		{name: "a named sheet", layout: format(XLSX, onSheet("表3")), file: two, rows: rows{{"3"}}},
		{name: "the only sheet in use", layout: l, file: zipped(workbookParts("", "", sheetXML(), sheetXML("a", "2"))...), rows: rows{{"2"}}},
		{name: "several in use", layout: l, file: two, err: `it has the sheets "表1", "表2", "表3"; set sheet`},
		{name: "no such sheet", layout: format(XLSX, onSheet("x")), file: two, err: `it has no sheet "x"`},
		{name: "a changed structure", layout: l, columns: "a", file: xlsx("", "", "a|b"), err: `a.dat:1: the header has the unknown column "b"`},
		{name: "a sheet that stops", layout: l, file: zipped(cut...), err: "truncated"},
		{name: "an old workbook", layout: l, file: string(compoundMagic) + "\x1A\xE1", err: "save it as .xlsx"},
		{name: "an old workbook as text", layout: layout(), file: string(compoundMagic) + "\x1A\xE1", err: "save it as .xlsx"},
		{name: "text", layout: l, file: "a,b\n", err: "set format: delimited"},
		{name: "read as text", layout: layout(), file: titled, err: "set format: xlsx"},
	})
	got := readEveryWay(t, Input{Paths: save(t, xlsx("", "", "a|b", "1|2||note", "合计|46024@1")), Layout: l, Columns: columns("a integer;b")})
	if want := `[a.dat:2: cell D2 has a value, but no column is named for it a.dat:3: column a: "合计" is not an integer (cell A3); if this last record is a trailer, set trailer: 1]`; fmt.Sprint(got.rejects) != want ||
		Readable(got.rejects[1].Raw, l.Encoding) != "合计,2026-01-02" {
		t.Errorf("rejects are %q", got.rejects)
	}
	wantColumns(t, Input{Layout: l, Paths: save(t, xlsx("", "", "N|Amount|Rate|Day|At|Code|Mixed|None|Card",
		"1|2|0.333333333333333|46024@1|46024@1|7@8|1||1", "2|2.5|1|46025@1|46024.5@2|8@8|x||1E+17"))},
		"n bigint; amount decimal(18,2); rate double; day date; at timestamp; code text; mixed text; none text; card text")
}
