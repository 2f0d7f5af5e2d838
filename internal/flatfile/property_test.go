package flatfile

import (
	"cmp"
	"flag"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dayend/internal/schema"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20260102")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawLayout(t *rapid.T) Layout {
	return layout(noHeader, func(l *Layout) {
		l.Encoding = pick(t, "encoding", "utf-8", "gbk", "big5", "utf-16le", "utf-16be")
		l.Delimiter = pick(t, "delimiter", ",", "|", "\t", "|+|", "@@", "，")
		l.RecordEnd = pick(t, "record end", "", "", "\r\n", "~", "##", "~\n")
		l.Quote = pick(t, "quote", `"`, "`")
		l.Escape = pick(t, "escape", "", `\`)
		l.TrailingDelimiter, l.Trim = pick(t, "trailing", false, true), pick(t, "trim", false, true)
	})
}

// alphabet has the marks, and characters that hold their bytes in GBK, Big5 or UTF-16.
var alphabet = []rune("ab1 \t\r\n,|+@#~\"`\\，東功許會院上一丬")

func overwrite(t *rapid.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRoundTrip(t *testing.T) {
	paths := save(t, "")
	letters := rapid.SampledFrom(alphabet[:len(alphabet)-1]) // Big5 lacks the last
	rapid.Check(t, func(t *rapid.T) {
		l, width := drawLayout(t), rapid.IntRange(2, 4).Draw(t, "width")
		value := rapid.OneOf(rapid.Just(null), rapid.StringOfN(letters, 0, 40, -1), rapid.StringOf(rapid.SampledFrom([]rune("a東功許會院上一"))))
		want := rapid.SliceOf(rapid.SliceOfN(value, width, width)).Draw(t, "rows")
		var file strings.Builder
		for _, row := range want {
			for i, text := range row {
				switch {
				case text == null:
				case text != "" && !strings.ContainsAny(text, " \t\r\n"+l.Delimiter+l.RecordEnd+l.Quote+l.Escape):
					file.WriteString(text)
				case text != "" && l.Escape != "" && !strings.ContainsAny(text, " \t\r") && pick(t, "escaped", false, true):
					file.WriteString(l.Escape + strings.Join(strings.Split(text, ""), l.Escape))
				default:
					file.WriteString(l.Quote + strings.NewReplacer(l.Quote, l.Quote+l.Quote, `\`, l.Escape+`\`).Replace(text) + l.Quote)
				}
				if i < width-1 || l.TrailingDelimiter {
					file.WriteString(l.Delimiter)
				}
			}
			file.WriteString(cmp.Or(l.RecordEnd, pick(t, "line end", "\n", "\r\n")))
		}
		overwrite(t, paths[0], encoded(l.Encoding, file.String()))
		got := read(Input{Paths: paths, Layout: l, Columns: columns("a;b;c;d")[:width]}, rapid.IntRange(1, 300).Draw(t, "block size"))
		if got.err != nil || !sameRows(got.rows, want) {
			t.Fatalf("%q gives %q, %v, %v", file.String(), got.rows, got.rejects, got.err)
		}
	})
}

func TestBlockSizeNeverMatters(t *testing.T) {
	paths := save(t, "")
	rapid.Check(t, func(t *rapid.T) {
		l := drawLayout(t)
		l.Header, l.Skip, l.MaxRecord = pick(t, "header", false, false, true), pick(t, "skip", 0, 0, 1), pick(t, "limit", 1000, 1000, 30)
		in := Input{Paths: paths, Layout: l, Columns: columns("a;b int")[:pick(t, "width", 1, 2)], AllowNew: true, Optional: []string{"a", "b"}}
		pieces := []string{"\x81", "\x00", "\x1a"}
		for _, text := range []string{l.Delimiter, l.Delimiter, l.RecordEnd, l.Quote, l.Escape, "\n", "\r", " ", "1", "#", "@", "東", "功"} {
			pieces = append(pieces, encoded(l.Encoding, text))
		}
		file := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 5, 80).Draw(t, "file"), "")
		overwrite(t, paths[0], file)
		want, got := read(in, blockSize), read(in, rapid.IntRange(1, 20).Draw(t, "block size"))
		if (got.err == nil) != (want.err == nil) || want.err == nil && fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
			t.Fatalf("%q gives\n%+v\nbut in one block\n%+v\n%v\n%v", file, got, want, got.err, want.err)
		}
		for _, r := range got.rejects {
			if !strings.HasPrefix(file[r.Offset:], string(r.Raw)) {
				t.Fatalf("%q does not have %q at byte %d", file, r.Raw, r.Offset)
			}
		}
	})
}

func TestDecimalsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, schema.MaxPrecision).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		text := rapid.StringMatching(`[-+]?[0-9]{1,30}(\.[0-9]{0,20}0{0,30})?(e-?[0-9])?`).Draw(t, "text")
		column := schema.Column{Type: schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}}
		want, got := "a reject", "a reject"
		value, _ := new(big.Rat).SetString(text)
		unit, _ := new(big.Rat).SetString(fmt.Sprint("1e", scale))
		if scaled := unit.Mul(unit, value); scaled.IsInt() && len(strings.TrimPrefix(scaled.Num().String(), "-")) <= precision {
			want = value.FloatString(scale)
		}
		if b := newBuilder(column); b.parse([]byte(text)) == noFault {
			got = cell(b.array(column.Type.Arrow(), 1), 0)
		}
		if got != want {
			t.Fatalf("%s as %s is %s, want %s", text, column.Type, got, want)
		}
	})
}
