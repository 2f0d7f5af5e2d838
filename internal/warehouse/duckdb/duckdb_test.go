package duckdb_test

import (
	"testing"

	"dayend/internal/warehouse/warehousetest"
)

func TestConformance(t *testing.T) { warehousetest.Run(t, warehousetest.DuckDB.Open) }
