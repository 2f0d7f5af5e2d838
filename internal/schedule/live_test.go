package schedule_test

import "testing"

func TestSourceSlots(t *testing.T) {
	b := newBoard(t, "connections: {core: {url: 'sqlite:core.db', slots: 1}, warehouse: {slots: 9}}",
		"s.a: {extract: {connection: core, table: a}}\ns.b: {extract: {connection: core, table: b}}\ns.c: {select: select 1}", 5, 5)
	if got, want := b.waves(""), "a5 c5 | b5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
