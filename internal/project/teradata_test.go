package project

import (
	"strings"
	"testing"

	"dayend/internal/teradata/scalar"
)

func TestTeradataSettings(t *testing.T) {
	s, err := ReadSettings(home(t, SettingsFile, `teradata:
  {mode: ANSI, dateform: ansidate, rounding: half_up, max_decimal: 38, database: DW, hosts: {TDPROD: Warehouse}, shims: [Card]}`))
	if err != nil {
		t.Fatal(err)
	}
	got := s.Teradata
	if got.Settings != (scalar.Settings{ANSI: true, ANSIDate: true, RoundHalfUp: true, MaxDecimal: 38}) || got.Database != "dw" ||
		got.Hosts["tdprod"] != "warehouse" || !got.Shims("CARD") || got.Shims("loan") {
		t.Errorf("got %+v", got)
	}
	for setting, want := range map[string]string{
		"mode: btet":         `mode: write teradata or ansi, not "btet"`,
		"max_decimal: 20":    `write 0, 15, 18 or 38, not "20"`,
		"database: a.b":      `"a.b" is not a database's name`,
		"hosts: {a: nosuch}": `a: there is no connection "nosuch"`,
	} {
		if _, err := ReadSettings(home(t, SettingsFile, "teradata: {"+setting+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}
