package scalar_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dayend/internal/schema"
	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

// menagerie has a value of each kind, and some that functions take as options.
func menagerie(r *scalar.Rules) []scalar.Value {
	cast := func(text string, t scalar.Type) scalar.Value { return r.Convert(r.String(text), t, scalar.Assign) }
	literal := func(kind scalar.Kind, text string) scalar.Value { return r.Literal(scalar.Type{Kind: kind}, text) }
	interval := func(from, to scalar.Unit, text string) scalar.Value {
		return r.Literal(scalar.Type{Kind: scalar.Interval, From: from, To: to}, text)
	}
	return []scalar.Value{
		r.Null(), r.Number("1"), r.Number("0"), r.Number("-300"), r.Number("100000"), cast("2", scalar.Type{Kind: scalar.BigInt}), r.Number("2.50"), r.Number("1.5E0"),
		cast("0.5", scalar.Type{Kind: scalar.Decimal, Precision: 38, Scale: 30}), cast("3", scalar.Type{Kind: scalar.Decimal, Precision: 38}), cast("1.5", scalar.Type{Kind: scalar.Number}),
		r.String("12"), r.String(""), r.String("MM"), r.String("999"), r.String("24/03/05"), cast("1", scalar.Type{Kind: scalar.Char, Length: 3}), literal(scalar.Varbyte, "0A"),
		literal(scalar.Date, "2024-03-05"), literal(scalar.Time, "10:00:00"), literal(scalar.Timestamp, "2024-03-05 10:00:00.5"), literal(scalar.Period, "(2024-01-01, 2024-02-01)"),
		interval(scalar.Day, scalar.Day, "1"), interval(scalar.Year, scalar.Month, "1-02"), interval(scalar.Minute, scalar.Second, "1:02.5"),
	}
}

// TestAnyTypes gives each rule operands of random types. It must refuse them, or give SQL of the type that it says,
// which the engine computes or fails with one of Teradata's errors, and for which constants and columns are all one.
func TestAnyTypes(t *testing.T) {
	type rule struct {
		name        string
		least, most int
		apply       func(*scalar.Rules, []scalar.Value) scalar.Value
	}
	var rules []rule
	functions := scalar.Functions()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		rules = append(rules, rule{name, functions[name][0], min(functions[name][1], 6), func(r *scalar.Rules, vs []scalar.Value) scalar.Value {
			if scalar.IsAggregate(name) {
				return r.Aggregate(name, false, "", vs...)
			}
			return r.Call(name, vs...)
		}})
	}
	for range 4 {
		for op := range strings.FieldsSeq("+ - * / MOD ** = || LIKE CAST TRYCAST DAY EXTRACT AT CONTAINS LDIFF") {
			rules = append(rules, rule{op, 2, 2, func(r *scalar.Rules, vs []scalar.Value) scalar.Value { return operate(r, op, vs[0], vs[1]) }})
		}
	}
	onEach(t, func(t *testing.T, s warehouse.Session) {
		random := rand.New(rand.NewPCG(*seed, 5))
		r := &scalar.Rules{Dialect: s.Dialect()}
		all := menagerie(r)
		var columns []string
		for i, v := range all {
			columns = append(columns, fmt.Sprintf("CAST(%s AS %s) AS c%d", v.SQL, r.EngineType(v.Type), i))
		}
		warehousetest.Exec(t, s, "CREATE TABLE t AS SELECT "+strings.Join(columns, ", "))
		for range 2 * *rounds {
			for _, rule := range rules {
				var constants, operands []scalar.Value
				what := rule.name
				for range rule.least + random.IntN(rule.most-rule.least+1) {
					i := random.IntN(len(all))
					v := all[i]
					if constants = append(constants, v); v.Kind != scalar.Null && random.IntN(4) > 0 {
						v = scalar.Value{SQL: fmt.Sprint("t.c", i), Type: v.Type}
					}
					operands, what = append(operands, v), what+fmt.Sprintf(" [%s %q]", v.Type, all[i].Text)
				}
				var answers []string
				for _, vs := range [][]scalar.Value{constants, operands} {
					r.Err = nil
					v := rule.apply(r, vs)
					if r.Err != nil {
						continue
					}
					got, err := computed(t, s, v)
					if err != nil {
						t.Errorf("%s: %v in %s", what, err, v.SQL)
					}
					answers = append(answers, got)
				}
				// With a NULL beside it, an engine may not compute an operand that would fail.
				varies := strings.Contains(rule.name, "TIME") || rule.name == "NOW" || rule.name == "RANDOM" || slices.Contains(constants, r.Null())
				if len(answers) == 2 && answers[0] != answers[1] && !varies {
					t.Errorf("%s: constants give %q, and columns %q", what, answers[0], answers[1])
				}
			}
		}
	})
}

func operate(r *scalar.Rules, op string, a, b scalar.Value) scalar.Value {
	switch op {
	case "=":
		sql, _ := r.Comparable(a, b)
		return scalar.Value{SQL: "(" + sql[0] + " = " + sql[1] + ")", Type: scalar.Type{Kind: scalar.Truth}}
	case "||":
		return r.Concat(a, b)
	case "LIKE":
		return r.Like(a, b, nil)
	case "CAST":
		return r.Convert(a, b.Type, scalar.Explicit)
	case "TRYCAST":
		return r.TryConvert(a, b.Type)
	case "DAY":
		return r.Difference(a, b, scalar.Type{Kind: scalar.Interval, From: scalar.Day, Precision: 4})
	case "EXTRACT":
		return r.Extract([]string{"YEAR", "DAY", "SECOND", "TIMEZONE_HOUR"}[b.Kind%4], a)
	case "AT":
		return r.AtZone(a, &b)
	case "CONTAINS", "LDIFF":
		return r.PeriodOp(op, a, b)
	}
	return r.Arithmetic(op, a, b)
}

// computed returns a value's text, or "an error" for any of Teradata's.
func computed(t *testing.T, s warehouse.Session, v scalar.Value) (string, error) {
	query := "SELECT " + v.SQL + " AS v FROM t"
	rows, err := warehouse.Rows(t.Context(), s, query)
	switch {
	case err != nil && scalar.Classify(err) == nil:
		return "", err
	case len(rows) == 0:
		return "an error", nil
	case !rows[0][0].Valid:
		return "NULL", nil
	}
	columns, err := s.Describe(t.Context(), query)
	if err != nil {
		return "", err
	}
	got, want := columns[0].Type, v.Schema()
	_, fraction, _ := strings.Cut(rows[0][0].String, ".")
	if got.Kind != want.Kind && (!got.IsInteger() || !want.IsInteger()) || want.Kind == schema.Decimal && len(fraction) != want.Scale {
		err = fmt.Errorf("the engine gives %s, a %s, for a %s", rows[0][0].String, got, v.Type)
	}
	return rows[0][0].String, err
}
