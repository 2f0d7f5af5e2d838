package scalar_test

import (
	"fmt"
	"strings"
	"testing"

	"dayend/internal/teradata/scalar"
	"dayend/internal/teradata/translate"
	"dayend/internal/warehouse"
)

func TestAggregates(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		for _, c := range []struct{ typ, values, expr, want string }{
			{"SMALLINT", "30000, 30000, NULL", "SUM(:x)", "60000 :: INTEGER"},
			{"INTEGER", "2000000000, 2000000001", "SUM(:x)", "E2616"},
			{"INTEGER", "2000000000, 2000000001", "SUM(CAST(:x AS BIGINT))", "4000000001 :: BIGINT"},
			{"INTEGER", "1, 1, 2", "SUM(DISTINCT :x) / COUNT(*)", "1 :: INTEGER"},
			{"INTEGER", "1, 2", "DATE '2024-01-01' + COUNT(:x)", "2024-01-03 :: DATE"},
			{"INTEGER", "1, 2", "SUM(:x) OVER () * 1.5", "4.5 :: DECIMAL(15,1)"},
			{"DECIMAL(5,2)", "1.25, 2.50", "SUM(:x)", "3.75 :: DECIMAL(15,2)"},
			{"DECIMAL(5,2)", "1.25, 2.50", "SUM(:x) / COUNT(*)", "1.88 :: DECIMAL(15,2)"},
			{"DECIMAL(38,2)", "1.25, 2.50", "SUM(:x) / SUM(SUM(:x)) OVER ()", "1.00 :: DECIMAL(38,2)"},
			{"DECIMAL(15,2)", "9999999999999.99, 0.01", "SUM(:x)", "E2616"},
			{"VARCHAR(5)", "'1', '$2'", "SUM(:x)", "3 :: FLOAT"},
			{"INTERVAL HOUR TO MINUTE", "90, 45", "SUM(:x)", "2:15 :: INTERVAL HOUR(4) TO MINUTE"},
			{"INTEGER", "1, 2", "AVG(:x)", "1.5 :: FLOAT"},
			{"DECIMAL(5,2)", "1, 1, 2", "TRIM(AVG(:x))", "'1.33' :: VARCHAR(7)"},
			{"DATE", "DATE '2024-01-01', DATE '2024-01-03'", "AVG(:x)", "2024-01-02 :: DATE"},
			{"VARCHAR(5)", "'ab', 'AB', 'ab ', NULL", "COUNT(DISTINCT :x)", "1 :: INTEGER"},
			{"VARCHAR(5) CASESPECIFIC", "'ab', 'AB', 'ab '", "COUNT(DISTINCT :x)", "2 :: INTEGER"},
			{"VARCHAR(5)", "'a', 'B', NULL", "MIN(:x) || MAX(:x) ", "'aB' :: VARCHAR(10)"},
			{"VARCHAR(5)", "'a', 'B', NULL", "MAX(:x) OVER ()", "'B' :: VARCHAR(5)"},
			{"VARCHAR(5)", "NULL", "MAX(:x)", "NULL :: VARCHAR(5)"},
			{"CHAR(5) CASESPECIFIC", "'a', 'B'", "MAX(:x)", "'a' :: CHAR(5)"},
			{"DECIMAL(5,2)", "1, 2, 4, 9, NULL", "MEDIAN(:x)", "3.00 :: DECIMAL(5,2)"},
			{"INTEGER", "1, 3", "STDDEV_POP(:x) + VAR_SAMP(:x)", "3 :: FLOAT"},
			{"INTEGER", "1", "STDDEV_SAMP(:x)", "NULL :: FLOAT"},
			{"INTEGER", "1, 1", "CORR(:x, :x)", "NULL :: FLOAT"},
			{"INTEGER", "1, 2", "REGR_SLOPE(3 * :x, :x) + REGR_COUNT(:x, :x)", "5 :: FLOAT"},
			{"INTEGER", "1, 2, 3, 10, NULL", "CAST(SKEW(:x) AS DECIMAL(9,6))", "1.763633 :: DECIMAL(9,6)"},
			{"INTEGER", "1, 2, 3, 10, NULL", "CAST(KURTOSIS(:x) AS DECIMAL(9,6))", "3.228000 :: DECIMAL(9,6)"},
			{"INTEGER", "1, 2", "SKEW(:x)", "NULL :: FLOAT"},
			{"INTEGER", "1", "SUM(:x, :x)", "E3706"},
		} {
			env := &translate.Env{Dialect: s.Dialect()}
			_, typ, err := selection(env, "CAST(NULL AS "+c.typ+")")
			if err != nil {
				t.Fatal(err)
			}
			env.Params = map[string]scalar.Value{"x": {SQL: "t.x", Type: typ}}
			from := fmt.Sprintf(" FROM (SELECT CAST(x AS %s) AS x FROM (VALUES (%s)) AS v(x)) AS t", s.Dialect().Type(typ.Schema()), strings.ReplaceAll(c.values, ", ", "), ("))
			if got, err := answer(t, s, env, c.expr, from); got != c.want {
				t.Errorf("%s of %s: got %s, want %s (%v)", c.expr, c.values, got, c.want, err)
			}
		}
	})
}
