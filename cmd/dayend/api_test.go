package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func (s site) token() string { return strings.TrimSpace(s.read("state/token")) }

func (s site) get(path, token string) string { return s.request(http.MethodGet, path, token, "") }

// request returns the status and the body.
func (s site) request(method, path, token, body string) string {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, strings.TrimSpace(s.read("state/url"))+path, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a short one fails the comparison
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
}

func TestAPI(t *testing.T) {
	s := newServed(t, "connections: {core: 'postgres://etl:hunter22@/core'}", "a.a: {run: 'echo it is hunter22; test -e mended'}\na.b: {after: a.a, run: 'true'}").serve()
	expect := func(method, path, token, body string, wants ...string) {
		t.Helper()
		got := s.request(method, path, token, body)
		for _, want := range wants {
			if !strings.Contains(got, want) || strings.Contains(got, "hunter22") {
				t.Errorf("%s %s gave %.400s, which lacks %s", method, path, got, want)
			}
		}
	}
	const order = `{"jobs": ["a.a"], "date": "2026-01-01", "who": "scheduler"}`
	for _, wrong := range []string{"", s.token()[1:]} {
		expect("POST", "/api/trigger", wrong, order, "401")
		expect("GET", "/api/runs", wrong, "", "401")
		expect("GET", "/metrics", wrong, "", "401")
	}
	expect("GET", "/healthz", "", "", "200 ok")
	expect("GET", "/openapi.json", "", "", "200", `"/api/trigger"`, `"bearer"`)

	token := s.token()
	expect("GET", "/api/runs", token, "", "200 []")
	expect("POST", "/api/trigger", token, `{"jobs": ["a.aa"], "date": "2026-01-01"}`, "400", "did you mean")
	expect("POST", "/api/trigger", token, `{"jobs": [], "date": "2026-01-01"}`, "422")
	expect("POST", "/api/trigger", token, order, "200", `"job":"a.a"`)
	s.reaches("a.a", "20260101", "failed")
	expect("GET", "/api/runs?date=20260101&job=a.*", token, "", `"date":"2026-01-01","state":"failed","attempts":1`, `"job":"a.b"`)
	expect("GET", "/api/jobs/a.b/why", token, "", "waits for a.a 2026-01-01", "it is ***")
	expect("GET", "/api/jobs/a.a/log", token, "", "it is ***")
	expect("GET", "/api/jobs", token, "", `"after":["a.a"]`)
	expect("GET", "/api/events", token, "", `"kind":"failed"`)
	expect("GET", "/api/audit", token, "", "scheduler (API from 127.0.0.1:")
	expect("GET", "/metrics", token, "", `dayend_runs{state="failed"} 1`, `dayend_attempts_total{outcome="failed"} 1`)
	s.write("mended", "yes")
	expect("POST", "/api/rerun", token, order, "200", `"action":"redo"`)
	s.reaches("a.b", "20260101", "done")
}
