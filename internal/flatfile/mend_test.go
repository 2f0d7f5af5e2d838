package flatfile

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestMend(t *testing.T) {
	const bad, good = "名,n\r\n张三,1\r\n李四,x\r\n王五,3\r\n赵六,y", "名,n\r\n张三,1\r\n李四,2\r\n赵六,4\n王五,3\r\n"
	const fixed = "李四,2\r\n赵六,4"
	gbk, utf16 := layout(encoding("gbk")), layout(encoding("utf-16"))
	for _, c := range []struct {
		name                       string
		layout                     Layout
		columns, file, fixed, want string
	}{
		{"in the file's encoding", gbk, "名;n int", encoded("gbk", bad), encoded("gbk", fixed), encoded("gbk", good)},
		{"saved as UTF-8", gbk, "名;n int", gzipped(encoded("gbk", bad)), fixed, encoded("gbk", good)},
		{"UTF-16", utf16, "名;n int", encoded("utf-16be", "\uFEFF"+bad), encoded("utf-16be", "\uFEFF"+fixed), encoded("utf-16be", "\uFEFF"+good)},
		{"dropped", layout(), "n int", "n\nx\n1\n", "", "n\n1\n"},
		{"no rejects", layout(), "n int", "n\n1\x1a", "2", "n\n1\n2\n"},
		{"an editor's line end", layout(recordEnd("##")), "n int", "n##x##1##", "2##\n", "n##2##1##"},
		{"abutting records", layout(fixedWidth), "n int #2", "01xx03", "02\n", "010203"},
		{"a cut record", layout(fixedWidth), "n int #2", "01\n02\n0", "03", "01\n02\n03\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := Input{Paths: save(t, c.file), Layout: c.layout, Columns: columns(c.columns)}
			rejects := read(in, blockSize).rejects
			slices.Reverse(rejects)
			var mended strings.Builder
			if err := Mend(&mended, in.Paths[0], c.layout, rejects, []byte(c.fixed)); err != nil || mended.String() != c.want {
				t.Errorf("the mended file is %q (%v), want %q", mended.String(), err, c.want)
			}
		})
	}
}

func TestMendRefusesAnotherFile(t *testing.T) {
	rejects := read(Input{Paths: save(t, "n\n1\nx\n"), Layout: layout(), Columns: columns("n int")}, blockSize).rejects
	for _, path := range save(t, "n\n1\n2\n", "n\n") {
		wantError(t, Mend(io.Discard, path, layout(), rejects, nil), ":3: the rejected record is not at byte 4")
	}
}

func TestCountRecords(t *testing.T) {
	in, _ := mainframe(t, "01 R. 05 F PIC X(2).", nil)
	got := []int{
		CountRecords(in.Layout, in.Columns, []byte("\n\nabc")),
		CountRecords(layout(fixedWidth), columns("n int #2"), []byte("0102\n")),
		CountRecords(layout(recordEnd("##")), nil, []byte("1##2##\n")),
	}
	if !slices.Equal(got, []int{2, 2, 2}) {
		t.Errorf("got %v, want 2 of each", got)
	}
}
