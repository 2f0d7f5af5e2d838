package flatfile

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// fuzzer returns a check that files give an error, or rows and rejects that add
// up, and the same in small blocks as in one.
func fuzzer(f *testing.F) func(t *testing.T, in Input, files ...string) {
	dir := f.TempDir()
	return func(t *testing.T, in Input, files ...string) {
		for i := 0; i < len(files); i += 2 {
			if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		in.Paths, in.Placed, in.Layout.MaxUnpacked = []string{filepath.Join(dir, files[0])}, true, 1<<20
		large, small := read(in, 4096), read(in, 3)
		if (large.err == nil) != (small.err == nil) || large.err == nil && fmt.Sprintf("%#v", large) != fmt.Sprintf("%#v", small) {
			t.Fatalf("small blocks give\n%+v\nbut large ones give\n%+v", small, large)
		}
		if large.err == nil && large.totals.Records != int64(len(large.rows)+len(large.rejects)) {
			t.Fatalf("%+v does not add up", large)
		}
		for _, r := range large.rejects {
			Readable(r.Raw, in.Layout.Encoding)
		}
	}
}

func FuzzDelimited(f *testing.F) {
	f.Add("a,b,c\r\n1.50,\"x\"\"\ny\",2026-01-02\n\n\"1,250\", ,20260102\nT,2\n", uint16(0))
	f.Add("1|+|\x96|\\|+||+|2026/1/2|+|\nT|+|1", uint16(0x1FF))
	options := []option{noHeader, trim, backslash, trailing, delimiter("|+|"), encoding("gbk"), trailer(1), countIn(2), decimalComma, skip(1), encoding("utf-16be"), recordEnd("~\n")}
	check := fuzzer(f)
	f.Fuzz(func(t *testing.T, file string, chosen uint16) {
		in := Input{Layout: layout()}
		for i, change := range options {
			if chosen>>i&1 != 0 {
				change(&in.Layout)
			}
		}
		if chosen>>15 == 0 {
			in.Columns = columns("a decimal(9,2);b varchar(5);c date")
		}
		check(t, in, "a.csv", file)
	})
}

func FuzzDBase(f *testing.F) {
	f.Add(trades, "", false)
	f.Add(foxPro, "", false)
	f.Add(dbf(0x83, 0x4D, "NOTE M 10", "          1"), fmt.Sprintf("%512sone\x1A", ""), false)
	f.Add(dbf(0x30, 3, "NOTE M 4", " \x01\x00\x00\x00"), fmt.Sprintf("%-24s\x00\x00\x00\x01\x00\x00\x00\x03one", "\x00\x00\x00\x00\x00\x00\x00\x18"), true)
	check := fuzzer(f)
	f.Fuzz(func(t *testing.T, table, memos string, foxPro bool) {
		if foxPro {
			check(t, Input{Layout: format(DBase)}, "a.dbf", table, "a.fpt", memos)
		} else {
			check(t, Input{Layout: format(DBase)}, "b.dbf", table, "b.dbt", memos)
		}
	})
}

func FuzzJSONLines(f *testing.F) {
	f.Add("{\"a\":1.5e1,\"b\":\"\\u5f20\",\"c\":null}\n\n{\"B\":[{\"x\":true}]}", true)
	check := fuzzer(f)
	f.Fuzz(func(t *testing.T, file string, declared bool) {
		in := Input{Layout: format(JSONLines)}
		if declared {
			in.Columns = columns("a decimal(9,2);b;c date")
		}
		check(t, in, "a.jsonl", file)
	})
}

func FuzzSheet(f *testing.F) {
	f.Add(sheetXML("a|b|c", `46024.5@2|7@12|<c t="s"><v>0</v></c>`, `<c t="b"><f/><v>1</v></c>|&amp;_x000D_`), "<si><r><t>x</t></r></si>")
	check := fuzzer(f)
	f.Fuzz(func(t *testing.T, sheet, shared string) {
		check(t, Input{Layout: format(XLSX)}, "a.xlsx", zipped(workbookParts("", shared, sheet)...))
	})
}

func FuzzArchive(f *testing.F) {
	files := []string{"d/a.csv", "x\n1\n", "d/b.gz", gzipped("x\n2\n")}
	f.Add(zipped(files...))
	f.Add(tarred(files...))
	f.Add(gzipped(tarred(files...)))
	check := fuzzer(f)
	f.Fuzz(func(t *testing.T, file string) { check(t, Input{Layout: layout()}, "a", file) })
}
