package flatfile

import (
	"slices"
	"strings"
	"testing"
)

func TestBadHeaders(t *testing.T) {
	const account = "id int;balance"
	runExamples(t, []example{
		{name: "misspelt", layout: layout(), columns: account, file: "id,balance2\n",
			err: `a.dat:1: the header has the unknown column "balance2" (did you mean "balance"?), and lacks column "balance"`},
		{name: "twice", layout: layout(), file: "id,ID\n", err: `has column "id" twice`},
		{name: "unnamed", layout: layout(), file: "a,,b\n", err: "no name for column 2"},
		{name: "too long", layout: layout(), file: strings.Repeat("名", 22) + "\n", err: "at most 63 bytes"},
		{name: "trailing delimiter", layout: layout(), columns: account, file: "id,balance,\n", err: "trailing_delimiter: true"},
		{name: "wrong delimiter", layout: layout(), columns: account, file: "id;balance\n", err: `seems to have delimiter: ";"`},
		{name: "wrong delimiter, no columns", layout: layout(), file: "id\tbalance\n", err: `seems to have delimiter: "\t"`},
		{name: "wrong delimiter, quoted", layout: layout(), file: "\"id\"|\"balance\"\n", err: `seems to have delimiter: "|"`},
		{name: "part of the delimiter", layout: layout(delimiter("|")), columns: account, file: "id|+|balance\n", err: `seems to have delimiter: "|+|"`},
		{name: "a title", layout: layout(), columns: account, file: "Accounts\n\nid,balance\n1,2\n", err: "line 3 looks like the header: set skip: 2"},
		{name: "none", layout: layout(), columns: account, file: "1,2\n", err: "set header: false"},
		{name: "empty, no columns", layout: layout(), file: "\n", err: "is empty"},
		{name: "none, no columns", layout: layout(noHeader), file: "1\n", err: "needs columns"},
	})
}

func TestHeadersOfSeveralFiles(t *testing.T) {
	in := Input{Layout: layout(), Columns: columns("id int;opened date;etl_date date;note"), AllowNew: true, Optional: []string{"ETL_DATE", "note"}}
	in.Columns[1].Title = "开户日期"
	in.Paths = save(t, "", "Extra,开户日期,ID,note\nx,20260102,1,n\n", "id,note,extra,opened\n", "id,note,extra,opened\n2,m,y,20260103")
	got := readEveryWay(t, in)
	if want := []string{"id", "opened", "note", "extra"}; !slices.Equal(got.names, want) {
		t.Errorf("columns are %q (%v), want %q", got.names, got.err, want)
	}
	if want := (rows{{"1", "2026-01-02", "n", "x"}, {"2", "2026-01-03", "m", "y"}}); !sameRows(got.rows, want) {
		t.Errorf("rows are %q, want %q", got.rows, want)
	}

	in.Paths = save(t, "id,opened,note\n1,,\n", "id,opened,extra\n2,,\n")
	wantError(t, readEveryWay(t, in).err, `b.dat:1: the header has the unknown column "extra", and lacks column "note"`)
}
