package postgres_test

import (
	"testing"

	"dayend/internal/warehouse/warehousetest"
)

func TestConformance(t *testing.T) { warehousetest.Run(t, warehousetest.Postgres.Open) }
