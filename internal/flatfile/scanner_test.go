package flatfile

import (
	"strings"
	"testing"
)

func TestDelimited(t *testing.T) {
	runExamples(t, []example{
		{name: "a delimiter of three bytes", layout: layout(delimiter("|+|")), file: "a|+|b\n1|+|x|y\n2|+|+\n",
			rows: rows{{"1", "x|y"}, {"2", "+"}}},
		{name: "text that starts like the delimiter", layout: layout(noHeader, delimiter("#$%")), columns: "a;b int",
			file: "ok###$%7", rows: rows{{"ok##", "7"}}},
		{name: "a quoted line end", layout: layout(), file: "a,b\n\"x\ny,z\r\n\",1\n2\n",
			rows: rows{{"x\ny,z\r\n", "1"}}, rejects: []string{"a.dat:5: the record has 1 field, not 2"}},
		{name: "an unquoted line end", layout: layout(), file: "a,b,c\n1,x\ny,2\n3,z,4\n",
			rows: rows{{"3", "z", "4"}}, rejects: []string{":2: the record has 2 fields, not 3", ":3: the record has 2 fields"}},
		{name: "one trailing delimiter is dropped", layout: layout(noHeader, trailing), columns: "a int;b",
			file: "7,,\n8,x,\n9,\n1,x\n2,x,,\n", rows: rows{{"7", null}, {"8", "x"}},
			rejects: []string{":3: the record has 1 field", ":4: the record does not end with a delimiter", ":5: the record has 3 fields"}},
		{name: "a header may lack the trailing delimiter", layout: layout(trailing), file: "a,b\n1,2,\n", rows: rows{{"1", "2"}}},
		{name: "an undeclared trailing delimiter", layout: layout(noHeader), columns: "a;b", file: "1,2,\n",
			rejects: []string{"set trailing_delimiter: true"}},
		{name: "a letter in a number", layout: layout(noHeader), columns: "id int;balance decimal(15,2)", file: "1,2\n2,\"12,5O0.00\"\r\n",
			rows: rows{{"1", "2.00"}}, rejects: []string{`a.dat:2: column balance: "12,5O0.00" is not a decimal(15,2)`}},
		{name: "a reject leaves no values behind", layout: layout(noHeader), columns: "a;b int;c decimal(30,0);d int", file: "x,,1,bad\ny,1,2,3\n",
			rows: rows{{"y", "1", "2", "3"}}, rejects: []string{"column d"}},
		{name: "no escapes unless declared", layout: layout(noHeader), columns: "a;b int", file: `dir\,9`, rows: rows{{`dir\`, "9"}}},
		{name: "declared escapes", layout: layout(noHeader, backslash), columns: "a;b", file: "x\\,y,\\\\\n\"q\\\"\",l\\\nm\n1,\\\r\n2\n1,\\",
			rows: rows{{"x,y", `\`}, {`q"`, "l\nm"}, {"1", "\r\n2"}}, rejects: []string{":6: the file ends in an escape"}},
		{name: "empty is NULL unless quoted", layout: layout(), file: "a,b\n,\"\"\n", rows: rows{{null, ""}}},
		{name: "quotes inside a field are text", layout: layout(), file: "a,b\n5\" disk,\"say \"\"hi\"\"\" \n2,x\"\n",
			rows: rows{{`5" disk`, `say "hi"`}, {"2", `x"`}}},
		{name: "text after a closing quote", layout: layout(), file: "a,b\n\"x\"y,1\n2,3\n",
			rows: rows{{"2", "3"}}, rejects: []string{`:2: "y,1" follows a closing quote`}},
		{name: "no quote", layout: layout(func(l *Layout) { l.Quote = "" }), file: "a,b\n\"x,y\n", rows: rows{{`"x`, "y"}}},
		{name: "null text", layout: layout(backslash, func(l *Layout) { l.NullText = []string{`\N`, "NULL"} }), columns: "a;b int",
			file: "a,b\n\\N, NULL\n\"NULL\",1\nNULLS,2\n", rows: rows{{null, null}, {"NULL", "1"}, {"NULLS", "2"}}},
		{name: "blanks are kept", layout: layout(), file: "a, b \n x , \n", rows: rows{{" x ", " "}}},
		{name: "trim", layout: layout(trim, backslash), file: "a,b,c\n x\t,  , \" y, \" \nz\\  ,1,2\n",
			rows: rows{{"x", null, " y, "}, {"z ", "1", "2"}}},
		{name: "trim leaves tab delimiters", layout: layout(trim, delimiter("\t")), file: "a\tb\n\t\"x\"\n\t\n", rows: rows{{null, "x"}, {null, null}}},
		{name: "CRLF, blank lines and Ctrl-Z", layout: layout(), file: "\r\na,b\r\n1,2\r\n\r\n  \r\n3,\"4\"\r\n\x1a", rows: rows{{"1", "2"}, {"3", "4"}}},
		{name: "Ctrl-Z ends the last line", layout: layout(), file: "a,b\n1,2\x1a", rows: rows{{"1", "2"}}},
		{name: "CR alone", layout: layout(), file: "a,b\r1,2\r3\r", rows: rows{{"1", "2"}}, rejects: []string{":3: "}},
		{name: "blank lines in one column", layout: layout(), file: "a\n1\n\n\n2\n\n\n", rows: rows{{"1"}, {null}, {null}, {"2"}}},
		{name: "a long record end", layout: layout(recordEnd("##")), file: "a,b##1,x\ny###2,\"##\"##3##\n",
			rows: rows{{"1", "x\ny"}, {"#2", "##"}}, rejects: []string{":5: "}},
		{name: "skip ignores quotes", layout: layout(func(l *Layout) { l.Skip = 2 }), file: "\"title\n\na,b\n1,2\n3\n",
			rows: rows{{"1", "2"}}, rejects: []string{":5: "}},
		{name: "a repeated header", layout: layout(), file: "a,b\n1,2\na,b\n", rows: rows{{"1", "2"}}, rejects: []string{":3: the header is repeated"}},
		{name: "joined files with byte order marks", layout: layout(), file: "\uFEFFa,b\nxa,b\n\uFEFFa,b\n",
			rows: rows{{"xa", "b"}}, rejects: []string{":3: the header is repeated"}},
		{name: "a wrong delimiter and no header", layout: layout(noHeader), columns: "a;b", file: "1|+|2\n", rejects: []string{`delimiter: "|+|"`}},
		{name: "an unclosed quote", layout: layout(), file: "a,b\n1,2\n3,\"x\n4,5\n", err: "a.dat:3: the quote that opens here is not closed before the file ends"},
		{name: "an unclosed quote in a long file", layout: layout(func(l *Layout) { l.MaxRecord = 50 }), file: "a,b\n1,2\n3,\"x\n" + strings.Repeat("4,5\n", 100),
			err: "a.dat:3: the quote that opens here is not closed within max_record, 50 bytes"},
		{name: "a long record", layout: layout(func(l *Layout) { l.MaxRecord = 50 }), file: "a,b\n1,2\n3," + strings.Repeat("x", 48) + "\n4,5\n",
			err: "a.dat:3: the record that starts here does not end within max_record"},
		{name: "a record at the limit", layout: layout(func(l *Layout) { l.MaxRecord = 6 }), file: "a,b\n1,234\n5,6789", rows: rows{{"1", "234"}, {"5", "6789"}}},
	})
}

func TestFixedWidth(t *testing.T) {
	const account = "a #2;b #4;c date #8"
	gbk := layout(fixedWidth, encoding("gbk"))
	want := rows{{"07", "账户", "2026-01-02"}, {"8", " x", null}}
	runExamples(t, []example{
		{name: "widths count bytes", layout: gbk, columns: account, file: encoded("gbk", "07账户20260102\r\n\r\n8  x          \r\n"), rows: want},
		{name: "no record ends", layout: gbk, columns: account, file: encoded("gbk", "07账户202601028  x          "), rows: want},
		{name: "no record ends, declared", layout: layout(fixedWidth, recordEnd(NoRecordEnd)), columns: "a #1;b #2", file: "1x\n   2yz\n",
			rows: rows{{"1", "x\n"}, {null, null}, {"2", "yz"}}},
		{name: "a cut last record", layout: layout(fixedWidth), columns: "a #1;b #2", file: "1ab2cd3e",
			rows: rows{{"1", "ab"}, {"2", "cd"}}, rejects: []string{":3: the record has 2 bytes, not 3"}},
		{name: "wrong lengths", layout: layout(fixedWidth), columns: "a #1;b #2", file: "1a\n2bcd\n3ef  \n\"g,\n",
			rows: rows{{"3", "ef"}, {`"`, "g,"}}, rejects: []string{":1: the record has 2 bytes", ":2: the record has 4 bytes"}},
		{name: "trim allows a short last column", layout: layout(fixedWidth, trim), columns: "a #2;b #3", file: " 1a\n 2\n3\n",
			rows: rows{{"1", "a"}, {"2", null}}, rejects: []string{":3: "}},
		{name: "a width that splits a character", layout: gbk, columns: "a #3;b #1", file: encoded("gbk", "账户\n"), rejects: []string{`column a: "账\xbb" is not valid gbk`}},
		{name: "a header is passed over", layout: layout(fixedWidth, func(l *Layout) { l.Header = true }), columns: "a #1;b int #2", file: "AB\nx 1\n", rows: rows{{"x", "1"}}},
		{name: "UTF-16", layout: layout(fixedWidth, encoding("utf-16be")), columns: "a #4;b int #4", file: encoded("utf-16be", "账  7\n"), rows: rows{{"账", "7"}}},
	})
}
