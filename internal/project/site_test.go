package project

import (
	"fmt"
	"testing"
)

func TestRedactor(t *testing.T) {
	t.Setenv("CORE_PASSWORD", "hunter/2")
	p := open(t, "", "dayend.yaml", `
connections: {core: "postgres://etl:${CORE_PASSWORD}@db/core"}
webhooks: {ops: {url: "https://chat.example/hook/abcdef"}}`)
	for text, want := range map[string]string{
		"echo hunter/2 as etl":                      "echo *** as etl",
		`Post "https://chat.example/hook/abcdef"`:   `Post "***"`,
		"ftp://u:p@ss@host/x":                       "ftp://u:***@host/x",
		".LOGON tdp/etl, s3cret;":                   ".LOGON tdp/etl, ***;",
		"alter role x password 'it''s'; select 1":   "alter role x password ***; select 1",
		"host=db PGPASSWORD=abc user=etl":           "host=db PGPASSWORD=*** user=etl",
		"password authentication failed for user x": "password authentication failed for user x",
	} {
		equal(t, p.Redactor()(text), want)
	}
}

func TestRulesReachUsersThroughGroups(t *testing.T) {
	p := open(t, "a.a: {run: x, notify: {on: done, to: li, by: sms}}\nb.b: {run: x}", "dayend.yaml", `
users: {li: {email: li@example.com, mobile: 100 0000 0001}}
webhooks: {chat: {url: "${CHAT}"}}
groups: {oncall: [li, chat]}
notify: [{to: oncall, jobs: a.*}, {on: space, to: disk@example.com}]`)
	for _, c := range []struct {
		event Event
		job   *Job
		want  string
	}{
		{Done, job(t, p, "a.a"), "[{sms 10000000001}]"},
		{Failed, job(t, p, "a.a"), "[{mail li@example.com} {webhook chat}]"},
		{Failed, job(t, p, "b.b"), "[]"},
		{Space, nil, "[{mail disk@example.com}]"},
	} {
		var to []Recipient
		for _, rule := range p.Rules(c.event, c.job) {
			to = append(to, rule.To...)
		}
		equal(t, fmt.Sprint(to), c.want)
	}
}

func TestSQLByEngine(t *testing.T) {
	p := open(t, `
a.a: {sql: &both {duckdb: select 1, default: select 2}}
a.b: {sql: *both, connection: core}`, "dayend.yaml", "connections: {core: 'postgres:///core'}")
	equal(t, job(t, p, "a.a").SQL+", "+job(t, p, "a.b").SQL, "select 1, select 2")
}
