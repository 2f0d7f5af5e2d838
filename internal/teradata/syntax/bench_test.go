package syntax_test

import (
	_ "embed"
	"strings"
	"testing"

	"dayend/internal/teradata/syntax"
)

//go:embed testdata/night.sql
var night string

func BenchmarkParse(b *testing.B) {
	for name, src := range map[string]string{
		"statement": "SELECT a, b FROM db.t WHERE c = 'x';", "script": night, "megabyte": strings.Repeat(night, 1<<20/len(night)),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := syntax.Parse(src); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkInspect(b *testing.B) {
	file, _ := syntax.Parse(night)
	b.SetBytes(int64(len(night)))
	for b.Loop() {
		for _, s := range file.Stmts {
			syntax.Inspect(s, func(syntax.Node) bool { return true })
		}
	}
}
