package schema

import (
	"slices"
	"strings"
	"testing"
)

func TestParseType(t *testing.T) {
	for text, want := range map[string]string{
		"INT": "integer", "byteint": "smallint", "Double  Precision": "double", "NUMERIC ( 15 , 2 )": "decimal(15,2)",
		"decimal(38)": "decimal(38,0)", "char": "char(1)", "varchar": "text", "varchar2(60)": "varchar(60)",
		"timestamp(0)": "timestamp(0)", "datetime": "timestamp", "time(6)": "time",
	} {
		got, err := ParseType(text)
		if again, _ := ParseType(want); err != nil || got.String() != want || again != got {
			t.Errorf("ParseType(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "money", "decimal", "decimal(39)", "decimal(2,3)", "char(0)", "char(1,2)", "int(11)", "time(7)"} {
		if got, err := ParseType(text); err == nil {
			t.Errorf("ParseType(%q) = %v", text, got)
		}
	}
}

func TestHolds(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		ab, back bool
	}{
		{"text", "varchar(9)", true, false},
		{"varchar(9)", "char(8)", true, false},
		{"bigint", "smallint", true, false},
		{"decimal(12,3)", "decimal(11,2)", true, false},
		{"decimal(12,3)", "decimal(12,2)", false, false},
		{"timestamp", "timestamp(0)", true, false},
		{"double", "bigint", false, false},
		{"date", "date", true, true},
	} {
		a, _ := ParseType(c.a)
		b, _ := ParseType(c.b)
		if a.Holds(b) != c.ab || b.Holds(a) != c.back {
			t.Errorf("%s holds %s: %v, and the other way: %v", a, b, a.Holds(b), b.Holds(a))
		}
	}
}

func TestParseTable(t *testing.T) {
	for text, want := range map[string]Table{
		"DW.Acct": {"dw", "acct"}, "t": {"", "t"}, "贴源.客户": {"贴源", "客户"},
		"": {}, "a.b.c": {}, "a.": {}, "a b": {}, `"a"`: {}, strings.Repeat("客", 22): {},
	} {
		if got, err := ParseTable(text); got != want || (err != nil) != (want == Table{}) {
			t.Errorf("ParseTable(%q) = %v, %v", text, got, err)
		}
	}
}

func TestColumns(t *testing.T) {
	columns := Columns{{Name: "Id"}, {Name: "name"}, {Name: "city"}}
	rest := columns.Without("NAME").Names()
	if !slices.Equal(rest, []string{"Id", "city"}) || columns.Index("NAME") != 1 || columns.Has("other") {
		t.Errorf("%v without name is %v", columns.Names(), rest)
	}
}

func TestDidYouMean(t *testing.T) {
	known := []string{"id", "acct_nbr", "balance"}
	for mistake, want := range map[string]string{"ACCT_NO": ` (did you mean "acct_nbr"?)`, "x": "", "currency": ""} {
		if got := DidYouMean(mistake, known); got != want {
			t.Errorf("DidYouMean(%q) = %q", mistake, got)
		}
	}
}
