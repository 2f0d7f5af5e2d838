package quality_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"dayend/internal/quality"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

// Each engine must match just the values that Go does.
func TestPatternsMeanTheSameOnEveryEngine(t *testing.T) {
	atoms := []string{`a`, `A`, `\d`, `\D`, `\w`, `\s`, `.`, `(?-s:.)`, `\p{Han}`, `[^a-c]`, `[\]\\^-]`, `\.`, `'`, `张`, `(?i:k)`, `(a|1|)`, `\n`, `^`, `$`, `1`}
	counts := []string{"", "", "", "*", "+", "?", "{2}", "{1,2}", "{1,}", "*?"}
	letters := []rune("aAkK1１ \n.'张𠀀é]\\-_")
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s, random, matched := warehousetest.Session(t, warehousetest.Open(t, e.Address(t))), rand.New(rand.NewPCG(1, 2)), 0
		for range 150 {
			var pattern string
			for range 1 + random.IntN(3) {
				pattern += atoms[random.IntN(len(atoms))] + counts[random.IntN(len(counts))] + []string{"", "", "", "|"}[random.IntN(4)]
			}
			portable, err := quality.Portable(pattern)
			if err != nil {
				t.Fatalf("%s: %v", pattern, err)
			}
			values := make([]string, 40)
			for i := range values {
				var value string
				for range random.IntN(4) {
					value += string(letters[random.IntN(len(letters))])
				}
				values[i] = "(" + warehouse.Literal(schema.TextValue(value)) + ")"
			}
			rows := quality.Rows{Dialect: s.Dialect(), Columns: schema.Columns{{Name: "v", Type: schema.Text}},
				Relation: fmt.Sprintf("(SELECT * FROM (VALUES %s) AS t (v))", strings.Join(values, ", "))}
			judged, _ := rows.Judged(quality.Check{Kind: quality.Pattern, Columns: []string{"v"}, Regexp: portable})
			got, err := warehouse.Rows(t.Context(), s, "SELECT * FROM "+judged+" AS j")
			if err != nil {
				t.Fatalf("%s: %v", pattern, err)
			}
			for _, row := range got {
				want := regexp.MustCompile(`(?s)^(?:` + pattern + `)$`).MatchString(row[0].String)
				if want != (row[1].String == "false") {
					t.Errorf("%s against %q: a match should be %t", pattern, row[0].String, want)
				} else if want {
					matched++
				}
			}
		}
		if matched < 500 {
			t.Errorf("only %d values matched, which proves little", matched)
		}
	})
}
