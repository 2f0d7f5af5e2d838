package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Files come, and are corrected, while other operators rerun, hold, skip and
// edit. Any of those may be refused, but the tables must end as a clean run's.
func TestOperatorsAtOnce(t *testing.T) {
	const days = 8
	s := newServed(t, "", `
stg.a: {load: {file: "a_{date}.csv"}, columns: {id: integer}, start: 2026-01-01}
stg.b: {load: {file: "b_{date}.csv"}, columns: {id: integer}, start: 2026-01-01}
dw.sum: {select: "select a.id + b.id as id from stg.a a, stg.b b", mode: append}
dw.history: {select: "select 1 as k, id from stg.a", mode: history, key: k}
ops.after: {after: dw.sum, repeatable: true, run: sleep 0.05}
ops.apart: {run: "true"}`).serve()
	date := func(n int) string { return fmt.Sprint(20260101 + n) }
	try := func(args ...string) bool { return s.start(args...).Wait() == nil }

	var crowd sync.WaitGroup
	over := make(chan struct{})
	for seed, act := range []func(n int){
		func(n int) { try("rerun", "stg.b", "--date", date(n), "--yes") },
		func(n int) { try("rerun", "dw.*", "--date", date(n), "--yes") },
		func(n int) { try("skip", "ops.apart", "--date", date(n)); try("status", "--date", date(n)) },
		func(n int) {
			try("hold", "dw.sum")
			try("release", "dw.sum")
			try("trigger", "dw.*", "--date", date(n))
		},
		func(n int) { s.write("jobs/more.yaml", fmt.Sprintf("ops.new%d: {}", n)); try("why", "ops.after") },
	} {
		crowd.Go(func() {
			for dice := rand.New(rand.NewPCG(uint64(seed), 0)); ; act(dice.IntN(days)) {
				select {
				case <-over:
					return
				case <-time.After(time.Duration(100+dice.IntN(500)) * time.Millisecond):
				}
			}
		})
	}
	disperse := sync.OnceFunc(func() { close(over); crowd.Wait() })
	defer disperse()

	var sums, versions []string
	for n := range days {
		for _, job := range []string{"a", "b"} {
			s.vouch(job+"_"+date(n)+".csv", "id\n100\n")
		}
		s.reaches("stg.a", date(n), "done")
		s.reaches("stg.b", date(n), "done")
		s.drop("a_"+date(n)+".csv", fmt.Sprintf("id\n%d\n", n))
		s.eventually("the correction is taken", func() bool {
			try("rerun", "stg.a", "--date", date(n), "--yes")
			return s.read("DATA/receive/a_"+date(n)+".csv") == ""
		})
		sums, versions = append(sums, fmt.Sprint(100+n)), append(versions, fmt.Sprint(n))
	}
	disperse()
	s.run("run", "stg.*", "dw.*", "ops.after", "--date", date(0), "--through", date(days-1))
	s.equal(s.rows("select id from dw.sum order by etl_date"), strings.Join(sums, " "))
	s.equal(s.rows("select id from dw.history order by s_date"), strings.Join(versions, " "))
	s.equal(fmt.Sprint(s.stop(syscall.SIGTERM)), "0")
}
