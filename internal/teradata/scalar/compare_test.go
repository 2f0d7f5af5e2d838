package scalar_test

import (
	"testing"

	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/translate"
	"dayend/internal/warehouse/warehousetest"
)

// An engine skips blocks, and keeps its statistics, only for a column that is compared as it is.
func TestColumnsStayBare(t *testing.T) {
	r := &scalar.Rules{Dialect: warehousetest.DuckDB.Open(t).Dialect()}
	compact := scalar.Type{Kind: scalar.Date, Format: "YYYYMMDD"}
	for _, c := range []struct {
		column scalar.Type
		other  scalar.Value
	}{
		{scalar.Type{Kind: scalar.Date}, r.Arithmetic("-", r.Convert(r.String("20260102"), compact, scalar.Postfix), r.Number("1"))},
		{compact, r.Concat(r.Call("SUBSTR", r.String("20260102"), r.Number("1"), r.Number("6")), r.String("01"))},
		{compact, r.Number("1260102")},
		{scalar.Type{Kind: scalar.Integer}, r.String("007")},
		{scalar.Type{Kind: scalar.Char, Length: 4}, r.String("01 ")},
		{scalar.Type{Kind: scalar.Char, Length: 4}, r.String("正常")},
		{scalar.Type{Kind: scalar.Char, Length: 4, Uppercase: true}, r.String("a")},
		{scalar.Type{Kind: scalar.Char, Length: 4, CaseSpecific: true}, r.String("a")},
	} {
		if sql, _ := r.Comparable(scalar.Value{SQL: "c", Type: c.column}, c.other); sql[0] != "c" || !c.other.Constant || r.Err != nil {
			t.Errorf("a %s against %s is compared as %q (%v)", c.column, c.other.SQL, sql, r.Err)
		}
	}
}

// A site's own times are those of its warehouse's clock, so another zone cannot be reckoned from +00:00.
func TestOtherZonesNeedAClockInUTC(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := withRuntime(t, e)
		warehousetest.Exec(t, s, "SET TimeZone = 'Asia/Shanghai'")
		if got, err := answer(t, s, &translate.Env{Dialect: s.Dialect()}, "CURRENT_TIMESTAMP AT TIME ZONE 'GMT+8'", ""); got != "E9999" {
			t.Errorf("got %s (%v), want a refusal", got, err)
		}
	})
}
