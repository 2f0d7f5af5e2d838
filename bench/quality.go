package main

import (
	"fmt"
	"strings"
)

// qualityRaces time a load with rules beside the same load without.
func qualityRaces() (races []race) {
	rows := scaled(2_000_000)
	makeFile, file := customers(rows, 1)
	job := func(rules string) string {
		return fmt.Sprintf(`stg.customer: {load: {file: "customer_{date}.dat", encoding: gbk, delimiter: "|", header: false}, columns: {%s}, %s}`,
			eachColumn(0, "%s: %q", ", "), rules)
	}
	six := func(action string) string {
		return fmt.Sprintf(`checks: {unique: id, not_null: name, in: {grade: [普通, 金卡, 白金]}, range: {balance: {min: 0}},
  pattern: {phone: '1\d{10}'}, references: {branch: ref.branch(code)}, action: %s}`, action)
	}
	for _, r := range []struct{ name, work, rules, but, connection string }{
		{"checks", "six checks", six("stop"), "", ""},
		{"checks-postgres", "six checks, into PostgreSQL", six("stop"), "", "$DAYEND_TEST_POSTGRES"},
		{"checks-reject", "six checks that would reject", six("reject"), "", ""},
		{"checks-rejecting", "a check that rejects 1%, after a clean date", "checks: {rule: id % 100 > 0, action: reject}", "where id % 100 > 0", ""},
		{"checks-rejecting-again", "that check, after a date with rejects", "checks: {rule: id % 100 > 0, action: reject}", "where id % 100 > 0", ""},
		{"fix", "a fix that changes 1%", `fix: {references: {branch: "select code from ref.branch where code > '1002'"}, else: 9999}`, "where branch between '1003' and '1299'", ""},
		{"dedupe", "dedupe of identical rows", "dedupe: true", "", ""},
	} {
		prepare, digest := makeFile, "hash(t)"
		if r.connection != "" {
			prepare, digest = prepare+`echo "connections: {warehouse: '`+r.connection+`'}" >dayend.yaml`, "hashtext(t::text)"
		}
		before := ""
		if strings.HasSuffix(r.name, "-again") {
			before = `; cp with.yaml jobs; head -200 "` + file + `.gbk" >DATA/receive/customer_20251231.dat; dayend run --date 20251231; rm jobs/with.yaml`
		}
		races = append(races, race{
			name: r.name, work: fmt.Sprintf("%d rows with %s", rows, r.work), beside: "the load alone",
			files:   map[string]string{"with.yaml": job(r.rules), "without.yaml": job("")},
			prepare: prepare,
			reset: `ln "` + file + `.gbk" DATA/receive/customer_20260101.dat
dayend sql "drop schema if exists stg cascade; drop schema if exists dayend cascade; drop schema if exists ref cascade; create schema ref;
  create table ref.branch as select n::text as code from generate_series(1000, 1299) as g (n); checkpoint"` + before,
			ours:   "cp with.yaml jobs; dayend run --date 20260101",
			theirs: "cp without.yaml jobs; dayend run --date 20260101",
			result: fmt.Sprintf(`dayend sql "select count(*), sum(%s) from stg.customer t %s"`, digest, r.but),
		})
	}
	return races
}
