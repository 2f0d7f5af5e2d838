package postgres_test

import (
	"testing"

	wt "dayend/internal/warehouse/warehousetest"
)

func TestUnloadOfNumericsIsExactOrFails(t *testing.T) {
	s := wt.Session(t, wt.Postgres.Open(t))
	wt.Unloads(t, s, "SELECT 1.5, -1e27, 1e-10, 2.500000000000000000, 1.5::numeric(50,2), 'x'::name, 'x '::bpchar",
		"1.5000000000|-1000000000000000000000000000.0000000000|0.0000000001|2.5000000000|1.50|x|x")
	for value, text := range map[string]string{
		"'NaN'::numeric(15,2)": "NaN", "'-Infinity'::numeric": "-Infinity", "1 / 3.0": "0.33333333333333333333",
		"1e-11": "0.00000000001", "1e-40": "0.0000", "1e28": "10000", "3.5e28": "35000", "1e500": "10000",
	} {
		wt.UnloadFails(t, s, "SELECT "+value+" AS v", "row 1: column v: "+text)
	}
}
