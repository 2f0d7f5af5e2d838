package marker_test

import (
	"fmt"
	"strings"
	"testing"

	"dayend/internal/marker"
)

func TestRead(t *testing.T) {
	const md5 = "9e107d9d372bb6826bd81d3542a419d6"
	verf := func(name string) string {
		return fmt.Sprintf("%-40s%-20d%-20d2026010220260103010203\r\n", name, 500, 7)
	}
	long := strings.Repeat("a", 34) + "_1.dat"
	for _, c := range []struct{ name, content, want string }{
		{"dir.A20260102", "", "[]"},
		{"dir.A20260102", "\ufeffa.dat 10 2\r\n\r\n  b,1.dat\t0\r\n", "[{a.dat 10 2 } {b,1.dat 0 -1 }]"},
		{"dir.A20260102", "a.dat 10 2 " + strings.ToUpper(md5), "[{a.dat 10 2 " + md5 + "}]"},
		{"dir.A20260102", "../../etc/passwd 10", `line 1: "../../etc/passwd" is not the plain name of a file`},
		{"dir.A20260102", "a 1\n/etc/passwd 10", `line 2: "/etc/passwd" is not the plain name of a file`},
		{"dir.A20260102", ".. 10", `line 1: ".." is not the plain name of a file`},
		{"dir.A20260102", "a.dat 1,024", `line 1: "1,024" is not a size; a line is NAME SIZE ROWS`},
		{"dir.A20260102", "a 1\rb 2\r", "[{a 1 -1 } {b 2 -1 }]"},
		{"dir.A20260102", "a 1\na 1", `line 2: "a" is listed twice`},
		{"a.dat.ok", "", "[{a.dat -1 -1 }]"},
		{"a.dat.OK", "done\n", "[{a.dat -1 -1 }]"},
		{"a.ok", "", "[{a.dat -1 -1 }]"},
		{"a.flg", "a.dat|10|2|" + md5 + "|", "[{a.dat 10 2 " + md5 + "}]"},
		{"a.dat.chk", "10,2", "[{a.dat 10 2 }]"},
		{"a.dat.ok", md5 + " *a.dat\n", "[{a.dat -1 -1 " + md5 + "}]"},
		{"a.verf", verf("a.dat") + verf(long), "[{a.dat 500 7 } {" + long + " 500 7 }]"},
	} {
		items, err := marker.Read(c.name, strings.NewReader(c.content))
		marker.Resolve(c.name, items, []string{"a.dat", "a.ok", "a.dat.tmp", "ab.dat"})
		var shown []string
		for _, item := range items {
			shown = append(shown, fmt.Sprintf("{%s %d %d %s}", item.Name, item.Size, item.Rows, item.Sum))
		}
		got := fmt.Sprint(shown)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s with %q\n got %s\nwant %s", c.name, c.content, got, c.want)
		}
	}
}

func TestControl(t *testing.T) {
	for name, want := range map[string]string{
		"dir.CUST20260102": "CUST 2026-01-02", "DIR.cust2.20260102": "cust2 2026-01-02", "dir.CUST20260230": " ", "dir.20260102": " ",
	} {
		if source, date, err := marker.Control(name); source+" "+date.String() != want || (err != nil) != (want == " ") {
			t.Errorf("%s gives %s %s, %v", name, source, date, err)
		}
	}
}
