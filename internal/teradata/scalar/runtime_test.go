package scalar_test

import (
	"testing"

	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse/warehousetest"
)

func TestRuntimeReplacesItself(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := warehousetest.Session(t, e.Open(t))
		warehousetest.Exec(t, s, "CREATE SCHEMA dayend")
		for range 2 {
			warehousetest.Exec(t, s, scalar.Runtime(s.Dialect())...)
		}
		warehousetest.Want(t, s, "SELECT dayend.td_whole(' $1,250.5')", "1250")
	})
}
