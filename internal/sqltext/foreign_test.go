package sqltext_test

import (
	"testing"

	"dayend/internal/sqltext"
)

func TestBindQuery(t *testing.T) {
	for _, c := range []struct{ engine, query, want string }{
		{"mysql", "select 'a\\':n', `:n`, \":n\", :n # :n ';\n; -- end", "select 'a\\':n', `:n`, \":n\", 1"},
		{"sqlserver", `select 'c:\', [it's :n], :n;`, `select 'c:\', [it's :n], 1`},
		{"oracle", `select q'[it's :n]', :n /* /* */, :n from dual`, `select q'[it's :n]', 1 /* /* */, 1 from dual`},
		{"postgres", `select $$:n$$, a[:n]::int;`, `select $$:n$$, a[1]::int`},
	} {
		if got := sqltext.BindQuery(c.engine, c.query, map[string]string{"n": "1"}); got != c.want {
			t.Errorf("%s: got %s, want %s", c.engine, got, c.want)
		}
	}
}
