package docx

import (
	"bytes"
	"strings"
	"testing"

	"dayend/internal/docx/docxtest"
)

// fixture has the value <COLUMN> for a placeholder, two rows for "two" and none for "none".
type fixture struct{ row string }

func (f *fixture) Value(p *Placeholder) (string, error) {
	if p.Name == "lines" {
		return " a & b\r\n</w:t>\t{{x}}\x01", nil
	}
	return "<" + p.Column + f.row + ">", nil
}

func (f *fixture) Rows(name string, _ []*Placeholder, write func() error) error {
	defer func() { f.row = "" }()
	for _, f.row = range map[string][]string{"two": {"1", "2"}}[name] {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}

func filled(data []byte) (string, error) {
	template, err := Parse(data, func(name string) bool { return name == "two" || name == "none" })
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	if err := template.Fill(&out, &fixture{}); err != nil {
		return "", err
	}
	return docxtest.Text(out.Bytes())
}

func TestFill(t *testing.T) {
	const box = `<w:p><w:r><w:t>{{v.</w:t></w:r><w:r><w:pict><w:txbxContent><w:p><w:r><w:t>{{v.in}}</w:t></w:r></w:p></w:txbxContent></w:pict></w:r><w:r><w:t/><w:t>out}}</w:t></w:r></w:p>`
	for template, want := range map[string]string{
		"header: {{v.h}}\nA & {{ V.B }}, {x}\nfooter: {{v.f}}": "<h>\nA & <b>, {x}\n<f>\n",
		"｛｛v。余额：#,##0｝｝":                                       "<余额>\n",
		"{{lines}}":                                            " a & b↵</w:t>→{{x}}\uFFFD\n",
		"a|b\n{{two.a}}|{{v.x}} {{two.b}}\nsum|{{v.sum}}":      "a|b\n<a1>|<x1> <b1>\n<a2>|<x2> <b2>\nsum|<sum>\n",
		"a|b\n{{none.a}}|x":                                    "a|b\n",
		"{{none.a}}|x":                                         "|x\n",
		box:                                                    "<out><in>\n\n",
	} {
		if got, err := filled(docxtest.Make(strings.Split(template, "\n")...)); got != want || err != nil {
			t.Errorf("%q: %q, %v; want %q", template, got, err, want)
		}
	}
}

func TestRunsEndAnywhere(t *testing.T) {
	line := []rune("前{{v.a}}{{v.额}} & {{v.c}}")
	for i := range line {
		for j := i; j <= len(line); j++ {
			split := string(line[:i]) + "¦" + string(line[i:j]) + "¦" + string(line[j:])
			if got, err := filled(docxtest.Make(split)); got != "前<a><额> & <c>\n" {
				t.Fatalf("%s: %q, %v", split, got, err)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	row := func(inside string) string { return "<w:tbl><w:tr><w:tc>" + inside + "</w:tc></w:tr></w:tbl>" }
	for template, want := range map[string]string{
		"{{v.a}":               `"{{v.a" has no }}`,
		"{{a + b}}":            "{{a + b}} is not a placeholder",
		"{{v:%.2f}}":           "is not a format",
		"{{v:HH:MM}}":          "the minute is MI",
		"{{two.a}}":            "belongs in a table's row",
		"{{two.a}}|{{none.a}}": "give each its own row",
		"<w:p>":                "damaged",
		row("<w:p><w:r><w:t>{{two.a}}</w:t></w:r></w:p>" + row("<w:p><w:r><w:t>{{none.a}}</w:t></w:r></w:p>")): "cannot hold another",
	} {
		if _, err := filled(docxtest.Make(template)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", template, err, want)
		}
	}
	if _, err := filled(docxtest.Make("x")[:100]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Error(err)
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"#,##0.00", "-1234567.005", "-1,234,567.01"},
		{"#,##0.00", "12345678901234567890.1", "12,345,678,901,234,567,890.10"},
		{"#,##0", "999.5", "1,000"},
		{"0.00", "-0.004", "0.00"},
		{"0.0%", "0.12345", "12.3%"},
		{"0.0##", "1.5e-01", "0.15"},
		{"¥#,###元", "-1200", "-¥1,200元"},
		{"0000", "7", "0007"},
		{"0.0", "NaN", "NaN"},
		{"YYYY年M月D日", "2026-01-02", "2026年1月2日"},
		{"dd/mm/yy HH:MI:SS", "2026-01-02 15:04:05.25", "02/01/26 15:04:05"},
		{"DD HH:MI", "2026-01-02 01:04:05.25+08", "02 01:04"},
		{"HH时MI分", "09:30:00", "09时30分"},
		{"", "007", "007"},
	} {
		if format, err := parseFormat(c[0]); err != nil || format.Apply(c[1]) != c[2] {
			t.Errorf("%s of %s: %s, %v; want %s", c[0], c[1], format.Apply(c[1]), err, c[2])
		}
	}
}
