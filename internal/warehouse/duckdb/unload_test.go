package duckdb_test

import (
	"testing"

	wt "dayend/internal/warehouse/warehousetest"
)

func TestUnloadWidensTheEnginesOwnTypes(t *testing.T) {
	s := wt.Session(t, wt.DuckDB.Open(t))
	wt.Unloads(t, s, `SELECT (-128)::tinyint, 255::utinyint, 65535::usmallint, 4294967295::uinteger,
		18446744073709551615::ubigint, (-5)::hugeint, 5::uhugeint, '1969-01-02 03:04:05'::timestamp_s,
		'2026-01-02 03:04:05.678'::timestamp_ms, '2026-01-02 03:04:05.123456789'::timestamp_ns, [1, 2], 'b'::enum('a', 'b')`,
		"-128|255|65535|4294967295|18446744073709551615|-5|5|1969-01-02 03:04:05|2026-01-02 03:04:05.678|"+
			"2026-01-02 03:04:05.123456789|[1, 2]|b")
	wt.Unloads(t, s, "SELECT NULL", "NULL")
	for value, kind := range map[string]string{
		"100000000000000000000000000000000000000":  "hugeint",
		"-170141183460469231731687303715884105728": "hugeint",
		"340282366920938463463374607431768211455":  "uhugeint",
		"infinity": "timestamp_s",
	} {
		wt.UnloadFails(t, s, "SELECT '"+value+"'::"+kind+" AS v", "row 1: column v: "+value)
	}
}
