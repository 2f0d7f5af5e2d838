package flatfile

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
)

// zipped and tarred take a name and its content in turn.
func zipped(files ...string) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for i := 0; i < len(files); i += 2 {
		w, _ := z.Create(files[i])
		_, _ = io.WriteString(w, files[i+1])
	}
	z.Close()
	return b.String()
}

func tarred(files ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for i := 0; i < len(files); i += 2 {
		h := &tar.Header{Name: files[i], Size: int64(len(files[i+1])), Format: tar.FormatGNU}
		if target, ok := strings.CutPrefix(files[i+1], "-> "); ok {
			h.Typeflag, h.Linkname, h.Size = tar.TypeLink, target, 0
		}
		_ = w.WriteHeader(h)
		_, _ = io.WriteString(w, files[i+1][:h.Size])
	}
	w.Close()
	return b.String()
}

func membersLike(pattern string) option { return func(l *Layout) { l.Members = pattern } }
func unpackLimit(n int) option          { return func(l *Layout) { l.MaxUnpacked = n } }

func TestArchives(t *testing.T) {
	files := []string{"d/", "", "d/b.csv", "y,x\n4,3\n", "d/.DS_Store", "\x00", "__MACOSX/d/b.csv", "\x00", "d/a.CSV", "x,y\n1,2\n", "d/empty.csv", ""}
	z, whole := zipped(files...), tarred(files...)
	large := "x\n" + strings.Repeat("1\n", 50_000)
	central := strings.LastIndex(zipped("a.csv", "x\n1\n"), "PK\x01\x02")
	patched := func(at int, b string) string {
		z := zipped("a.csv", "x\n1\n")
		return z[:central+at] + b + z[central+at+len(b):]
	}
	runExamples(t, []example{
		{name: "a zip, by name", layout: layout(), file: z, rows: rows{{"1", "2"}, {"3", "4"}}},
		{name: "a tar, as stored", layout: layout(), columns: "x;y", file: whole, rows: rows{{"3", "4"}, {"1", "2"}}},
		{name: "tar.gz", layout: layout(membersLike("a*.csv")), file: gzipped(whole), rows: rows{{"1", "2"}}},
		{name: "a pattern with a folder", layout: layout(membersLike("d/b.*")), file: z, rows: rows{{"4", "3"}}},
		{name: "a compressed member", layout: layout(), file: zipped("a.csv.gz", gzipped("x\n1\n")), rows: rows{{"1"}}},
		{name: "a name that climbs", layout: layout(), file: zipped("../../a.csv", "x\n1\n"), rows: rows{{"1"}}},
		{name: "a name in GBK", layout: layout(membersLike("對賬*")), file: zipped(encoded("gbk", `目录\對賬淺.csv`), "x\n\"1"), err: "a.dat/目录/對賬淺.csv:2: the quote"},
		{name: "a workbook as a member", layout: format(XLSX), file: zipped("a.xlsx", xlsx("", "", `x`, `1`)), rows: rows{{"1"}}},
		{name: "other columns", layout: layout(), file: zipped("a.csv", "x\n1\n", "readme.txt", "hello\n"), err: `a.dat/readme.txt:1: the header has the unknown column "hello"`},
		{name: "no match", layout: layout(membersLike("*.txt")), file: z, err: "no file that matches members: *.txt; it has d/a.CSV, d/b.csv, d/empty.csv"},
		{name: "no files", layout: layout(), columns: "x", file: zipped(), err: "has no files in it"},
		{name: "a member twice", layout: layout(), file: tarred("a", "x\n1\n", "./a", "x\n1\n"), err: "has a twice"},
		{name: "a link", layout: layout(), file: tarred("a", "x\n1\n", "b", "-> a"), err: "a.dat/b is a link"},
		{name: "an archive inside", layout: layout(), file: zipped("b.zip", z), err: "an archive inside an archive"},
		{name: "encrypted", layout: layout(), file: patched(8, "\x09"), err: "a.dat/a.csv: it is encrypted"},
		{name: "Deflate64", layout: layout(), file: patched(10, "\x09"), err: "zip method 9"},
		{name: "a wrong checksum", layout: layout(), file: patched(16, "oops"), err: "the zip data is damaged"},
		{name: "a short zip", layout: layout(), file: z[:len(z)-30], err: "truncated or damaged"},
		{name: "a tar cut in a member", layout: layout(), file: whole[:1027], err: "the tar data is truncated"},
		{name: "a tar cut between members", layout: layout(), file: whole[:1536], err: "the tar data is truncated"},
		{name: "a tar cut in a member's padding", layout: layout(), file: whole[:1100], err: "the tar data is truncated"},
		{name: "a tar.gz without its checksum", layout: layout(), file: strings.TrimSuffix(gzipped(whole), "\x00\x00"), err: "the gzip data is truncated"},
		{name: "a large zip", layout: layout(unpackLimit(100_000)), file: zipped("a", large), err: "more than max_unpacked, 100000 bytes"},
		{name: "a large gzip", layout: layout(unpackLimit(100_000)), file: gzipped(large), err: "more than max_unpacked"},
		{name: "large members together", layout: layout(unpackLimit(7)), file: zipped("a", "x\n1\n", "b", "x\n1\n"), err: "a.dat/b: it unpacks to more"},
		{name: "a large member that is left out", layout: layout(unpackLimit(100_000), membersLike("a")), file: gzipped(tarred("a", "x\n", "b", large)), err: "more than max_unpacked"},
		{name: "a large workbook", layout: format(XLSX, unpackLimit(100_000)), file: xlsx("", "", `x`, strings.Repeat("y", 100_000)), err: "more than max_unpacked"},
		{name: "just within the limit", layout: layout(unpackLimit(8)), file: zipped("a", "x\n1\n", "b", "x\n2\n"), rows: rows{{"1"}, {"2"}}},
		{name: "a tar.gz just within the limit", layout: layout(unpackLimit(104_000), noHeader, membersLike("b")), columns: "x", file: gzipped(tarred("a", large, "b", "1")), rows: rows{{"1"}}},
	})
}

func TestMendRefuses(t *testing.T) {
	wantError(t, Mend(io.Discard, save(t, zipped("a", "x\n1\n"))[0], layout(), nil, nil), "cannot be put into an archive")
	wantError(t, Mend(io.Discard, save(t, trades)[0], format(DBase), nil, nil), "rerun without --fixed")
}
