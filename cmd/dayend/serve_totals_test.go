package main

import "testing"

// The job waits for its code table meanwhile, so each file is queued by itself.
func TestTotalsOfMarkersThatComeOneByOne(t *testing.T) {
	s := newServed(t, "", `
ref.code: {load: {file: "code_{date}.csv"}}
stg.t: {after: ref.code, load: {file: "t_{date}_*.csv"}, columns: {n: integer}, checks: {total: {n: 1}}}`).serve()
	s.drop("t_20260101_1.csv", "n\n1\n")
	s.drop("t_20260101_2.csv", "n\n2\n")
	s.drop("t_20260101.verf", "t_20260101_1.csv 4 1 1\nt_20260101_2.csv 4 1 2\n")
	s.holds("DATA/receive", "")
	for _, sent := range [][2]string{{"t_20260101_2.csv", "4"}, {"t_20260101_3.csv", "8"}} {
		s.drop(sent[0], "n\n"+sent[1]+"\n")
		s.drop(sent[0]+".ok", "4 1 "+sent[1])
		s.holds("DATA/receive", "")
	}
	s.vouch("code_20260101.csv", "code\n1\n")
	s.reaches("stg.t", "20260101", "(done|failed)")
	s.equal(s.status("stg.t", "20260101").Detail, "3 read, 3 written")
	s.run("rerun", "stg.t", "--date", "20260101")
	s.equal(s.rows("select n from stg.t order by 1"), "1 4 8")
}
