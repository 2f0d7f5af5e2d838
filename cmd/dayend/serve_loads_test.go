package main

import (
	"testing"
)

func TestFailedLoadKeepsAllItsFiles(t *testing.T) {
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}_*.csv"}, columns: {id: integer}}`).serve()
	s.drop("t_20260101_a.csv", "id\n1\n")
	for i, b := range []string{"bad", "worse", "2"} {
		s.drop("t_20260101_b.csv", "id\n"+b+"\n")
		s.drop("t_20260101.verf", []string{"t_20260101_a.csv\n", "", ""}[i]+"t_20260101_b.csv\n")
		if i < 2 {
			s.reaches("stg.t", "20260101", "failed .*"+b)
		}
	}
	s.reaches("stg.t", "20260101", "done")
	s.equal(s.rows("from stg.t order by 1"), "1 2")
}
