package profile

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"testing"

	"dayend/internal/schema"
)

func studied(name string, rows int, value func(row int) string) *Profile {
	s := newStudy(schema.Columns{{Name: name, Type: schema.Text}})
	for from, step := 0, max(1, rows/100); from < rows; from += step {
		s.add(min(step, rows-from), func(_, row int) sql.NullString { return sql.NullString{String: value(from + row), Valid: true} })
	}
	return s.profile()
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ name, values, want, note string }{
		{"a", "1|-25| 300 ", "integer", ""},
		{"a", "1|12345678", "bigint", ""},
		{"a", "1,234|0.5|(12.25)", `decimal(18,2)`, ""},
		{"a", "1,234|0.125", "varchar(10)", "the comma could be a decimal point"},
		{"a", "12.5", "decimal(18,2)", ""},
		{"a", "1.5|1e-05", "decimal(18,5)", ""},
		{"a", "12345678901234567.89|1", "decimal(38,2)", ""},
		{"a", "10|007", "varchar(10)", `"007"`},
		{"a", "3E0|1234", "varchar(10)", `"3E0"`},
		{"a", "6.22202E+15|6222021234567890", "varchar(40)", "spreadsheet"},
		{"a", "110101199003074514|110101198512120011", "varchar(20)", "identifiers"},
		{"a", "13800138000|62345678", "varchar(40)", "identifiers"},
		{"a", "+8613800138000", "varchar(40)", "+86"},
		{"联系电话", "62345678|95588", "varchar(20)", "its name"},
		{"a", "20260102|99991231", "date", ""},
		{"a", "2026年1月2日|2026/1/13", "date", ""},
		{"a", "20260102|00000000", "varchar(10)", `"00000000" is not a date`},
		{"a", "10010101|10020202", "bigint", ""},
		{"student_no", "20260101|20260102", "bigint", ""},
		{"a", "20260102150405", "timestamp", ""},
		{"a", "2026-01-02 00:00:00", "timestamp", ""},
		{"a", "01/02/2026|13/02/2026", "{type: date, format: DD/MM/YYYY}", ""},
		{"a", "1/2/2026 9:05|1/13/2026 10:00", `{type: timestamp, format: "MM/DD/YYYY HH:MI"}`, ""},
		{"a", "01/02/2026|03/04/2026", "varchar(20)", "the order is unknown"},
		{"a", "101500|120000", "integer", ""},
		{"a", "10:15|23:00:01", "time", ""},
		{"a", "TRUE|false", "boolean", ""},
		{"a", "Y|N", "varchar(10)", ""},
		{"a", "0|1", "integer", ""},
		{"a", "5|N/A|7", "varchar(10)", "null_text"},
		{"a", " |", "varchar(10)", "no values"},
	} {
		values := strings.Split(c.values, "|")
		got := studied(c.name, len(values), func(row int) string { return values[row] }).Columns[0]
		if got.definition() != c.want || !strings.Contains(got.Note, c.note) || c.note == "" && got.Note != "" {
			t.Errorf("%s: %s # %s; want %s # %s", c.values, got.definition(), got.Note, c.want, c.note)
		}
	}
}

func TestManyValues(t *testing.T) {
	const rows = 200_000
	p := studied("id", rows, func(row int) string { return fmt.Sprint(row) })
	if c := p.Columns[0]; c.Distinct != rows || c.Estimated || c.Least != "0" || c.Greatest != "199999" || p.Checks[0] != (Check{"unique", "[id]", false}) {
		t.Errorf("%+v", p)
	}
	if p = studied("id", rows, func(row int) string { return fmt.Sprint(row % (rows - 1)) }); p.Checks[0].Kind == "unique" {
		t.Error("the last row repeats the first, and was missed")
	}
	c := studied("id", rows, func(row int) string {
		if row >= rows/2 && row%2 == 0 {
			return "late"
		}
		return fmt.Sprint(row)
	}).Columns[0]
	if common := c.Commonest[0]; !c.Estimated || math.Abs(float64(c.Distinct)/150_001-1) > 0.03 || common.Value != "late" || common.Rows < 49_000 || common.Rows > 50_000 {
		t.Errorf("%+v", c)
	}
}
