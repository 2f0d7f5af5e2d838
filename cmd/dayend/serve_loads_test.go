package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"testing"
	"time"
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

const subscribers = `
dw.s:
  load: {file: "s_{date}_add.csv"}
  columns: {id: integer, v: integer}
  mode: history
  key: id
  delta: true
  initial: {load: {file: "s_{date}_all*.csv"}, delta: false}`

func TestInitialFilesAreTakenTogether(t *testing.T) {
	s := newServed(t, "", subscribers).serve()
	s.drop("s_20260101_all2.csv", "id,v\n2,0\n")
	s.vouch("s_20260101_all1.csv", "id,v\n1,0\n")
	time.Sleep(time.Second)
	s.drop("s_20260101_all2.csv.ok", "")
	s.reaches("dw.s", "20260101", "done")
	s.equal(s.rows("select id from dw.s order by 1"), "1 2")
}

func TestDeltaIsNotTakenForTheInitialFile(t *testing.T) {
	s := newServed(t, "", subscribers).serve()
	s.vouch("s_20260102_add.csv", "id,v\n2,1\n")
	s.raises("receiving .*dw.s loads s_20260102_all\\*.csv on 2026-01-02")
	s.vouch("s_20260101_add.csv", "id,v\n9,9\n")
	s.vouch("s_20260101_all.csv", "id,v\n1,0\n2,0\n")
	s.reaches("dw.s", "20260102", "done")
	s.vouch("s_20260103_all.csv", "id,v\n3,0\n")
	s.raises("receiving .*dw.s loads s_20260103_add.csv on 2026-01-03")
	s.equal(s.rows("select id, v, s_date from dw.s order by 1, 2"), "1,0,2026-01-01 2,0,2026-01-01 2,1,2026-01-02")
}

func TestQueuedDeltaIsRefusedWhenTheFirstDateIsSkipped(t *testing.T) {
	s := newServed(t, "", subscribers+"\n  start: 2026-01-01").serve()
	s.vouch("s_20260102_add.csv", "id,v\n2,1\n")
	s.holds("DATA/receive", "")
	s.run("skip", "dw.s", "--date", "20260101")
	s.reaches("dw.s", "20260102", "failed .*loads s_20260102_all")
	s.vouch("s_20260102_all.csv", "id,v\n1,0\n2,1\n")
	s.reaches("dw.s", "20260102", "done 2 read")
}

func TestSharedFileReachesEachJobThatWantsIt(t *testing.T) {
	s := newServed(t, "", `
stg.a: {load: {file: "t_{date}.csv"}, disabled: true}
stg.b: {load: {file: "t_{date}.csv"}, every: month_end}
stg.c: {load: {file: "t_{date}.csv"}, mode: append}
stg.d: {load: {file: "t_{date}.csv"}, mode: append}`).serve()
	s.vouch("t_20260130.csv", "id\n30\n")
	s.reaches("stg.d", "20260130", "done")
	s.vouch("t_20260131.csv", "id\n31\n")
	s.reaches("stg.d", "20260131", "done")
	s.run("skip", "stg.c", "--date", "20260201")
	s.vouch("t_20260201.csv", "id\n1\n")
	s.reaches("stg.d", "20260201", "done")

	s.run("hold", "stg.c")
	s.vouch("t_20260202.csv", "id\n2\n")
	s.holds("DATA/receive", "")
	s.run("skip", "stg.c", "--date", "20260202")
	s.reaches("stg.d", "20260202", "done")
	s.equal(s.rows("select id from stg.d order by etl_date")+"|"+s.rows("select id from stg.c order by 1")+"|"+s.rows("from stg.b"), "30 31 1 2|30 31|31")
}

func TestSchemaThatWasDroppedIsMadeAgain(t *testing.T) {
	s := newServed(t, "", `stg.t: {load: {file: "t_{date}.csv"}, retries: 1, retry_after: 10ms}`).serve()
	s.vouch("t_20260101.csv", "id\n1\n")
	s.reaches("stg.t", "20260101", "done")
	s.run("sql", "drop schema stg cascade")
	s.vouch("t_20260102.csv", "id\n2\n")
	s.reaches("stg.t", "20260102", "done")
	s.equal(s.rows("from stg.t"), "2")
}

func TestLoadsOfEachKindAreServed(t *testing.T) {
	s := newServed(t, "", `
stg.monthly: {load: {file: "m_{date:YYYYMM}.csv.gz"}, every: month_end}
stg.events: {load: {file: "e_{date}.csv"}, every: arrival, mode: append}
dw.events: {select: select id from stg.events}
stg.parts: {load: {file: "p_{prov}_{date}.csv", max_rejects: 1}, columns: {id: integer}, parts: {prov: [11, 12]}, retries: 1, retry_after: 100ms}
dw.parts: {select: select sum(id) as id from stg.parts, mode: append}`).serve()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, "id\n1\n")
	w.Close()
	for _, fate := range []string{"complete", "fail/duplicate"} {
		s.drop("m_202601.csv.gz", zipped.String())
		s.drop("m_202601.ok", fmt.Sprint(zipped.Len(), " 1"))
		s.holds("DATA/"+fate, "m_202601.csv.gz m_202601.ok")
		s.reaches("stg.monthly", "20260131", "done 1 read")
	}

	for _, date := range []string{"20260105", "20260109"} {
		s.vouch("e_"+date+".csv", "id\n"+date+"\n")
		s.reaches("dw.events", date, "done")
	}
	s.vouch("e_20260107.csv", "id\n20260107\n")
	s.raises("receiving .*To fit it in: dayend rerun stg.events --date 2026-01-07")
	s.run("rerun", "stg.events", "--date", "20260107")
	s.equal(s.rows("from dw.events order by 1"), "20260105 20260107 20260109")

	s.vouch("p_11_20260101.csv", "id\n1\nx\n")
	s.vouch("p_12_20260101.csv", "id\nx\nx\n")
	s.reaches("stg.parts.12", "20260101", "failed")
	s.vouch("p_12_20260101.csv", "id\n10\n")
	s.reaches("dw.parts", "20260101", "done")
	s.write("fixed", "100\n")
	s.run("rerun", "stg.parts.11", "--date", "20260101", "--fixed", filepath.Join(s.dir, "fixed"))
	s.equal(s.rows("select id from dw.parts")+fmt.Sprint(" ", s.status("stg.parts.12", "20260101").Attempts)+s.under("DATA/receive"), "111 3")
}

func TestFixedRerunLeavesASendersFile(t *testing.T) {
	s := newServed(t, "", `
stg.t: {load: {file: "t_{date}.csv", max_rejects: 1}, columns: {id: integer}}
ops.send: {after: stg.t, repeatable: true, run: "test $DAYEND_ATTEMPT = 1 || echo newer > DATA/receive/t_20260101.csv"}`).serve()
	s.vouch("t_20260101.csv", "id\n1\nx\n")
	s.reaches("ops.send", "20260101", "done")
	s.write("fixed", "2\n")
	s.run("rerun", "stg.t", "--date", "20260101", "--fixed", filepath.Join(s.dir, "fixed"))
	s.equal(s.read("DATA/receive/t_20260101.csv"), "newer\n")
}

func TestSharerSaysWhomItWaitsFor(t *testing.T) {
	s := newServed(t, "", "a.a: {load: {file: 't_{date}.csv'}}\na.b: {load: {file: 't_{date}.csv'}}")
	s.run("hold", "a.a")
	s.serve().drop("t_20260101.csv", "id\n1\n")
	s.drop("t_20260101.csv.ok", "")
	s.reaches("a.b", "20260101", "waiting waits for a.a 2026-01-01 to load the file that they share")
	s.run("release", "a.a")
	s.reaches("a.b", "20260101", "done")
}
