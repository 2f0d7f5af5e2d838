package repository

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"dayend/internal/calendar"
	"dayend/internal/ledger"
)

func open(t *testing.T, path string) *Repository {
	t.Helper()
	r, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func TestWhatIsSavedIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "状态 #1?", "repository.db")
	day := calendar.On(2026, 1, 1)
	runs := []Run{
		{Job: "a.b", Date: day, State: "done", Fingerprint: "f"},
		{Job: "a.b", Date: day + 1, State: "done", Fingerprint: "f"},
		{Job: "a.b", Date: day + 2, State: "skipped", Skip: "carry"},
		{Job: "a.b", Date: day + 3, State: "running", Attempts: 2, Redo: "replay", Named: true, Tainted: true},
	}
	attempt := Attempt{ID: "1", Job: "a.b", Date: day + 3, Number: 2, Connection: "warehouse", Outcome: Running, Started: time.UnixMicro(5),
		Ended: time.UnixMicro(6), Message: "m", Log: "l", Files: []string{"f"}, Checksum: "c", Counts: ledger.Counts{Records: 3}}
	if err := open(t, path).Save(Change{Firsts: map[string]calendar.Date{"a.b": day}, Runs: runs, Attempts: []Attempt{attempt}}); err != nil {
		t.Fatal(err)
	}
	r := open(t, path)
	if got, err := r.Runs(t.Context(), day+3); err != nil || !reflect.DeepEqual(got, runs[1:]) {
		t.Errorf("runs from the last that completed: %+v, %v", got, err)
	}
	if got, err := r.Unsettled(t.Context()); err != nil || !reflect.DeepEqual(got, []Attempt{attempt}) {
		t.Errorf("unsettled: %+v, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("mode: %v, %v", info, err)
	}
}

func TestManyMakeItAtOnce(t *testing.T) {
	for range 10 {
		path := filepath.Join(t.TempDir(), "repository.db")
		var openers sync.WaitGroup
		for range 6 {
			openers.Go(func() {
				if r, err := Open(t.Context(), path); err != nil {
					t.Error(err)
				} else {
					r.Close()
				}
			})
		}
		openers.Wait()
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "repository.db")
	if _, err := open(t, path).db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, TRUE)"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "newer dayend") {
		t.Error(err)
	}
}
