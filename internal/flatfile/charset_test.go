package flatfile

import (
	"strings"
	"testing"
)

func TestEncodings(t *testing.T) {
	gbk, big5 := layout(noHeader, encoding("GBK"), delimiter("|")), layout(noHeader, encoding("big5"), backslash)
	const people = "名,城\r\n张三,\"北,京\"\r\nਊ上𠂇,Ċ\r\n" // ਊ, 上 and Ċ hold an LF byte in UTF-16
	peopleRows := rows{{"张三", "北,京"}, {"ਊ上𠂇", "Ċ"}}
	runExamples(t, []example{
		{name: "GBK holds a delimiter's byte", layout: gbk, columns: "a;b", file: "\x96\x7C|\xB6\xAB\x96\x7C\n\"\x96\x7C\"|\x96\x7C\n", rows: rows{{"東", "东東"}, {"東", "東"}}},
		{name: "GBK holds a record end's byte", layout: layout(noHeader, encoding("gbk"), recordEnd("|")), columns: "a", file: "\x96\x7C|x|", rows: rows{{"東"}, {"x"}}},
		{name: "GBK holds a Chinese delimiter's bytes", layout: layout(noHeader, encoding("gbk"), delimiter("，")), columns: "a;b",
			file: "\xB0\xA3\xAC\x40\xA3\xACx\n", rows: rows{{"埃珸", "x"}}},
		{name: "Big5 holds a backslash", layout: big5, columns: "a;b", file: "\"\xA5\x5C\",\xA5\x5C\n1,2\n", rows: rows{{"功", "功"}, {"1", "2"}}},
		{name: "user-defined GBK", layout: gbk, columns: "a", file: "\xAA\xA1\n", rows: rows{{"\uE000"}}},
		{name: "the euro of Windows", layout: gbk, columns: "a;b", file: "\x80|1\n", rows: rows{{"€", "1"}}},
		{name: "GB18030", layout: layout(encoding("gb18030")), file: encoded("gb18030", people), rows: peopleRows},
		{name: "UTF-8 with a mark", layout: layout(), columns: "名;城", file: "\uFEFF" + people, rows: peopleRows},
		{name: "UTF-16 with a mark", layout: layout(encoding("utf-16")), file: encoded("utf-16be", "\uFEFF"+people), rows: peopleRows},
		{name: "UTF-16 without", layout: layout(encoding("UTF16")), file: encoded("utf-16le", people), rows: peopleRows},
		{name: "Latin-1", layout: layout(encoding("ISO-8859-1")), file: "a\nM\xFCller\xA4\n", rows: rows{{"Müller¤"}}},
		{name: "windows-1252", layout: layout(encoding("cp1252")), file: "a\n\x80\xE9\n\x81\n", rows: rows{{"€é"}}, rejects: []string{"not valid windows-1252 (at 81)"}},
		{name: "Hong Kong", layout: layout(encoding("big5-hkscs")), file: "a\n\xFA\x40\x88\x62\n", rows: rows{{"\U00020547\u00CA\u0304"}}},
		{name: "half a GBK character", layout: gbk, columns: "a;b", file: "1|\xD5\xC5\xC8\n\xC8|2\n3|\xFF\n4|5\n", rows: rows{{"4", "5"}},
			rejects: []string{`:1: column b: "张\xc8" is not valid gbk (at C8)`, ":2: the record has 1 field", ":3: column b"}},
		{name: "bad UTF-8", layout: layout(), file: "a\n张\xE4\xB8\n\uFFFD\n", rows: rows{{"\uFFFD"}}, rejects: []string{`"张\xe4\xb8" is not valid utf-8`}},
		{name: "a lone surrogate and half a unit", layout: layout(encoding("utf-16le")), file: "a\x00\n\x00\x00\xD8\n\x00b\x00\n\x00c",
			rows: rows{{"b"}}, rejects: []string{":2: column a", ":4: column a"}},
		{name: "NUL", layout: gbk, columns: "a", file: "a long text\x00 here\n", rejects: []string{"holds a NUL"}},
		{name: "NUL in UTF-8", layout: layout(), file: "a\nx\x00\n", rejects: []string{"holds a NUL"}},
		{name: "length counts characters", layout: gbk, columns: "a varchar(2);b char(2)", file: encoded("gbk", "张三|李    \n张三丰|x\nab |x\n"),
			rows: rows{{"张三", "李"}}, rejects: []string{`"张三丰" has 3 characters, too many for a varchar(2)`, "has 3 characters"}},
	})
}

func TestWrongEncoding(t *testing.T) {
	late := "a,b\n" + strings.Repeat("1,x\n", sampleSize/3)
	chinese := strings.Repeat("2,张三丰\n", 20)
	runExamples(t, []example{
		{name: "UTF-16 as UTF-8", layout: layout(), file: encoded("utf-16le", "\uFEFFa,b\n"), err: "set encoding: utf-16le"},
		{name: "unmarked UTF-16 as GBK", layout: layout(encoding("gbk")), file: encoded("utf-16be", "a,b\n"), err: "set encoding: utf-16be"},
		{name: "UTF-8 as UTF-16", layout: layout(encoding("utf-16")), file: "a,b\n", err: "does not look like utf-16"},
		{name: "marked UTF-8 as GBK", layout: layout(encoding("gbk")), file: "\uFEFFa,b\n", err: "set encoding: utf-8"},
		{name: "UTF-8 as GBK", layout: layout(encoding("gbk")), file: late + "2,张三\n", err: "looks like utf-8"},
		{name: "UTF-8 as Latin-1", layout: layout(encoding("latin-1")), file: "a\nMüller\n", err: "looks like utf-8"},
		{name: "GBK as UTF-8", layout: layout(), file: late + encoded("gbk", chinese), err: "set encoding: gbk"},
		{name: "a little GBK as UTF-8", layout: layout(), file: encoded("gbk", "a\n张三\n"), rejects: []string{"set encoding: gbk"}},
		{name: "Latin-1 as UTF-8", layout: layout(), file: "a\nM\xFCller\n", rejects: []string{"set encoding: windows-1252"}},
		{name: "GBK that is also UTF-8", layout: layout(encoding("gbk")), file: encoded("gbk", "a\n住址\n"), rows: rows{{"住址"}}},
		{name: "a workbook", layout: layout(), file: "PK\x03\x04\x14\x00", err: "the zip data is truncated"},
	})
}

func TestDecodingAgreesWithIconv(t *testing.T) {
	for _, name := range []string{"gbk", "gb18030", "big5", "big5-hkscs", "latin-1", "windows-1252"} {
		cs, err := charsetNamed(name)
		if err != nil {
			t.Fatal(err)
		}
		for pair := 0x8001; pair <= 0xFFFF; pair++ {
			raw := []byte{'x', byte(pair >> 8), byte(pair), 'y'}
			want, valid := convertAny(cs.decoders, nil, raw)
			if raw[2] == 0 || name == "gbk" && raw[1] == 0x80 { // NUL is refused; the euro mixes two converters
				continue
			}
			if got, ok := cs.text(raw); ok != valid || ok && got != string(want) {
				t.Fatalf("%s % X is %q (%v), but iconv says %q (%v)", name, raw, got, ok, want, valid)
			}
		}
	}
}

func TestReadable(t *testing.T) {
	for _, c := range []struct{ raw, encoding, want string }{
		{"\xD5\xC5|a\tb\x1b[0m|\xC8\r\n", "gbk", `张|a\tb\x1b[0m|\xc8`},
		{"x\ny\u202E\x00\n", "utf-8", `x\ny\u202e\x00`},
		{encoded("utf-16be", "1,张\r\n"), "utf-16", "1,张"},
		{encoded("utf-16le", "1,张\n"), "utf-16", "1,张"},
	} {
		if got := Readable([]byte(c.raw), c.encoding); got != c.want {
			t.Errorf("%q in %s shows as %s, want %s", c.raw, c.encoding, got, c.want)
		}
	}
}
