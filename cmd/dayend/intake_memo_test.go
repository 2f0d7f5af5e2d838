package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestMemoFileComesWithItsTable(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	table := "\x83\x7E\x01\x01\x01\x00\x00\x00\x41\x00\x0B\x00" + zeros(20) + "NOTE" + zeros(7) + "M" + zeros(4) + "\x0A" + zeros(15) + "\r          1\x1A"
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}.dbf"}, mode: append}`).serve()
	for i, marker := range []string{".ok", ".dbf.ok"} {
		date := fmt.Sprint(20260101 + i)
		s.drop("t_"+date+".dbf", table)
		s.drop("t_"+date+".dbt", zeros(512)+date+"\x1A")
		s.drop("t_"+date+marker, "")
	}
	s.reaches("stg.t", "20260102", "done")
	s.equal(s.rows("select note from stg.t order by 1")+s.under("DATA/receive"), "20260101 20260102")
}
