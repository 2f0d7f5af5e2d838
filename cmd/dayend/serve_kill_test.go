package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"dayend/internal/calendar"
)

// TestKillServe kills serve at 200 seeded moments of its work, some of them
// while it recovers from the last. Each script must run once, each file be
// loaded and archived once, and each trigger take effect.
func TestKillServe(t *testing.T) {
	s := newServed(t, "", `
pdm.feed: {scripts: true, start: 2026-01-01}
pdm.next: {scripts: true, after: [pdm.feed, dw.t]}
ops.asked: {every: manual, run: 'echo "asked $DAYEND_TXDATE" >> trace'}
ops.count: {after: stg.t, sql: "create table if not exists counted (d date); insert into counted values (:date)"}
`+strings.Replace(feed, "columns:", "start: 2026-01-01, columns:", 1))
	s.write("dayend.yaml", "low_space: 0\nintake: {quiet: 20ms}")
	s.script("pdm.feed", "feed0100.sh", `sleep 0.02; echo "feed $(cat $1)" >> $AUTO_HOME/trace`)
	s.script("pdm.feed", "feed0200.sh", `echo "again $(cat $2)" >> $AUTO_HOME/trace`)
	s.script("pdm.next", "next0200.sh", `echo "next $1" | tr -d - >> $AUTO_HOME/trace; sleep 0.01`)

	const kills, killsADate = 200, 4
	random, first := rand.New(rand.NewPCG(3, 4)), calendar.On(2026, 1, 1)
	began := time.Now()
	s.serve().stop(syscall.SIGKILL)
	startUp := time.Since(began)
	var want, archived []string
	for kill := range kills {
		s.launch()
		if date := (first + calendar.Date(kill/killsADate)).Compact(); kill%killsADate == 0 {
			s.deliver("dir.FEED"+date, "f"+date, date+"\n")
			s.drop("t_"+date+".csv", "id\n"+date+"\n")
			s.drop("t_"+date+".csv.ok", "")
			s.run("trigger", "ops.asked", "--date", date)
			want = append(want, "feed "+date, "again "+date, "next "+date, "asked "+date)
			archived = append(archived, "f"+date, "PDM_FEED_"+date+".dir", "PDM_NEXT_"+date+".dir", "t_"+date+".csv", "t_"+date+".csv.ok")
		}
		time.Sleep(time.Duration(random.Int64N(int64(startUp + 120*time.Millisecond))))
		s.stop(syscall.SIGKILL)
	}
	last := (first + kills/killsADate - 1).Compact()
	s.serve()
	for _, job := range []string{"pdm.next", "ops.asked", "ops.count"} {
		s.reaches(job, last, "done")
	}
	got := strings.Split(strings.TrimSpace(s.read("trace")), "\n")
	for _, lines := range [][]string{got, want, archived} {
		slices.Sort(lines)
	}
	s.equal(strings.Join(got, ","), strings.Join(want, ","))
	s.equal(s.under("DATA/complete"), strings.Join(archived, " "))
	s.equal(s.under("DATA/receive")+s.under("DATA/queue")+s.under("DATA/process")+s.under("DATA/fail")+s.run("events"), "")
	s.equal(s.rows("select count(*), count(distinct id), (select count(*) || ',' || count(distinct d) from counted) from dw.t where strftime(etl_date, '%Y%m%d') = id::text"), `50,50,"50,50"`)
	caught := strings.Count(s.read("serve.log"), "was running when dayend stopped")
	if t.Log(caught, "attempts were caught in flight"); caught < 10 {
		t.Error("too few, so the kills miss the work")
	}
}
