package scalar_test

import (
	"testing"
	"unicode/utf8"

	"dayend/internal/teradata/scalar"
)

var displays = []struct {
	typ        scalar.Type
	text, want string
}{
	{scalar.Type{Kind: scalar.Integer}, "-42", "        -42"},
	{scalar.Type{Kind: scalar.Integer, Format: "99"}, "1234", "**"},
	{scalar.Type{Kind: scalar.Integer, Format: "nonsense"}, "7", "          7"},
	{scalar.Type{Kind: scalar.Decimal, Precision: 5, Scale: 2}, "0.50", "    .50"},
	{scalar.Type{Kind: scalar.Decimal, Precision: 5, Scale: 3, Format: "9.99"}, "0.125", "0.12"},
	{scalar.Type{Kind: scalar.Float}, "1.5e+300", " 1.50000000000000E 300"},
	{scalar.Type{Kind: scalar.Float, Format: "-(3)9"}, "-2.5", "  -2"},
	{scalar.Type{Kind: scalar.Float, Format: "999"}, "Infinity", "***"},
	{scalar.Type{Kind: scalar.Char, Length: 4}, "中文", "中文  "},
	{scalar.Type{Kind: scalar.Varchar, Length: 9, Format: "X(3)"}, "abcdef", "abc"},
	{scalar.Type{Kind: scalar.Varbyte, Length: 3}, `\x00ff`, "00FF  "},
	{scalar.Type{Kind: scalar.Truth}, "true", "   1"},
	{scalar.Type{Kind: scalar.Date}, "2026-01-02", "26/01/02"},
	{scalar.Type{Kind: scalar.Date, Format: "MMMMBDD"}, "2026-05-02", "May 02      "},
	{scalar.Type{Kind: scalar.Date}, "infinity", "********"},
	{scalar.Type{Kind: scalar.Timestamp, Scale: 3, Zoned: true}, "2026-01-02 15:04:05.25", "2026-01-02 15:04:05.250+00:00"},
	{scalar.Type{Kind: scalar.Interval, From: scalar.Day, To: scalar.Minute, Precision: 2}, "-1563", " -1 02:03"},
}

func TestDisplay(t *testing.T) {
	var s scalar.Settings
	for _, c := range displays {
		if got, width := s.Display(c.typ, c.text), s.Width(c.typ); got != c.want || width != utf8.RuneCountInString(c.want) {
			t.Errorf("%s FORMAT %q shows %s as %q in %d places, want %q", c.typ, c.typ.Format, c.text, got, width, c.want)
		}
	}
	if got := s.Display(scalar.Type{Kind: scalar.Varchar}, "any length "); got != "any length " {
		t.Errorf("text of no known length is shown as %q", got)
	}
}

func BenchmarkDisplay(b *testing.B) {
	for _, i := range []int{0, 3, 8, 12} {
		c := displays[i]
		b.Run(c.typ.String(), func(b *testing.B) {
			for b.Loop() {
				scalar.Settings{}.Display(c.typ, c.text)
			}
		})
	}
}
