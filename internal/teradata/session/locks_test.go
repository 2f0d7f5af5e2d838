package session_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"dayend/internal/teradata/session"
	"dayend/internal/teradata/session/sessiontest"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/duckdb"
	"dayend/internal/warehouse/warehousetest"
)

// start runs a request in the background.
func start(l sessiontest.Logon, request string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, _, err := l.Try(request)
		done <- err
	}()
	return done
}

// waiting starts a request that must not end yet.
func waiting(t *testing.T, l sessiontest.Logon, request string) <-chan error {
	t.Helper()
	done := start(l, request)
	select {
	case err := <-done:
		t.Fatalf("%s did not wait, and gave %v", request, err)
	case <-time.After(50 * time.Millisecond):
	}
	return done
}

func succeeds(t *testing.T, done <-chan error) {
	t.Helper()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

func TestWritersQueue(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		a, b := sessiontest.Open(t, w, session.Options{}), sessiontest.Open(t, w, session.Options{})
		a.Must("CREATE TABLE t (n INTEGER)", "CREATE TABLE u (n INTEGER)", "CREATE VIEW v AS SEL n FROM t")

		a.Must("BT", "INS t (1)")
		b.Must("INS u (1)", "SEL * FROM t") // neither waits
		done := waiting(t, b, "UPD v SET n = n + 1")
		a.Must("ET")
		succeeds(t, done)
		wantRows(t, a, "SEL n FROM t", "2")

		a.Must("BT", "LOCKING VIEW v FOR WRITE SEL 1")
		done = waiting(t, b, "DEL t")
		wantCode(t, a, "ABORT", 3514)
		succeeds(t, done)

		a.Must("BT", "LOCKING ROW FOR WRITE SEL n FROM t")
		done = waiting(t, b, "DEL t")
		a.Must("ET")
		succeeds(t, done)

		a.Must("BT", "DROP TABLE t")
		done = waiting(t, b, "INS t (1)")
		a.Must("ET")
		if err := <-done; sessiontest.Code(err) != 3807 {
			t.Errorf("got %v, want 3807", err)
		}

		a.Must("BT", "DEL u")
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := b.Run(ctx, session.Request{Text: "DEL u"}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a wait that was cancelled gave %v", err)
		}
		a.Must("ET", "INS u (2)")
	})
}

func TestWriterQueuesBehindTheEnginesOwn(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w := e.Open(t)
		l, job := sessiontest.Open(t, w, session.Options{}), warehousetest.Session(t, w)
		l.Must("CREATE TABLE t (n INTEGER)", "CREATE TABLE log (n INTEGER)", "INS t (1)", "BT", "INS log (1)")
		warehousetest.Exec(t, job, "BEGIN", "UPDATE t SET n = 2")
		done := waiting(t, l, "UPD t SET n = n * 10; ET")
		warehousetest.Exec(t, job, "COMMIT")
		succeeds(t, done)
		wantRows(t, l, "SEL t.n, log.n", "20, 1")
	})
}

func TestDeadlockHasOneVictim(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		const sessions = 3
		w := e.Open(t)
		var logons []sessiontest.Logon
		for i := range sessions {
			l := sessiontest.Open(t, w, session.Options{})
			l.Must(fmt.Sprintf("CREATE TABLE t%d (n INTEGER)", i), "BT", fmt.Sprintf("INS t%d (%[1]d)", i))
			logons = append(logons, l)
		}
		var all []<-chan error
		for i, l := range logons {
			all = append(all, start(l, fmt.Sprintf("INS t%d (%d); ET", (i+1)%sessions, i)))
		}
		victims := 0
		for _, done := range all {
			if err := <-done; sessiontest.Code(err) == 2631 {
				victims++
			} else if err != nil {
				t.Error(err)
			}
		}
		if victims != 1 {
			t.Errorf("%d victims", victims)
		}
		wantRows(t, logons[0], "SEL COUNT(*), COUNT(DISTINCT n) FROM (SEL n FROM t0 UNION ALL SEL n FROM t1 UNION ALL SEL n FROM t2) x", "4, 2")
	})
}

// Sessions start together on an empty warehouse, race to make the same tables, and then write them in transactions.
func TestManyAtOnce(t *testing.T) {
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		const sessions, rounds = 8, 5
		w := e.Open(t)
		var running sync.WaitGroup
		for i := range sessions {
			engine := warehousetest.Session(t, w)
			running.Go(func() {
				s, err := session.Open(t.Context(), engine, session.Options{Database: "dw"})
				if err != nil {
					t.Error(err)
					return
				}
				defer s.Close()
				run := func(allowed int, format string, args ...any) {
					_, err := s.Run(t.Context(), session.Request{Text: fmt.Sprintf(format, args...)}, nil)
					if err != nil && (allowed == 0 || sessiontest.Code(err) != allowed) {
						t.Errorf("%s: %v", format, err)
					}
				}
				run(0, "CREATE MULTISET TABLE own%d (n INTEGER)", i)
				run(3803, "CREATE TABLE counter AS (SEL 0 (INTEGER) AS n) WITH DATA")
				run(3803, "CREATE SET TABLE once (n INTEGER)")
				run(3803, "CREATE MULTISET TABLE keyed (n INTEGER) UNIQUE PRIMARY INDEX (n)")
				run(0, "REPLACE VIEW v AS SEL n FROM own%d", i)
				for round := range rounds {
					run(0, "BT; INS own%d (%d)", i, round)
					run(0, "UPD counter SET n = n + 1")
					run(0, "INS once SEL n FROM own%d; ET", i)
					run(2801, "INS keyed (%d)", round)
					run(0, "DEL once WHERE n < 0; UPD counter SET n = n + 1") // the other order, but as one request
				}
				run(0, "DROP TABLE own%d", i)
			})
		}
		running.Wait()
		wantRows(t, sessiontest.Open(t, w, session.Options{Database: "dw"}),
			"SEL n, (SEL COUNT(*) FROM once), (SEL COUNT(*) FROM keyed) FROM counter", fmt.Sprintf("%d, %d, %[2]d", 2*sessions*rounds, rounds))
	})
}

const holderEnv = "DAYEND_TEST_LOCK_HOLDER"

func TestKilledProcessFreesItsLocks(t *testing.T) {
	if address := os.Getenv(holderEnv); address != "" {
		sessiontest.Open(t, warehousetest.Open(t, address), session.Options{}).Must("BT", "UPD t SET n = 2")
		fmt.Println("holding")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		address := e.Address(t)
		l := sessiontest.Open(t, serve(t, address), session.Options{})
		l.Must("CREATE TABLE t (n INTEGER)", "INS t (1)")

		holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledProcessFreesItsLocks$")
		holder.Env = append(os.Environ(), holderEnv+"="+address)
		_, inErr := holder.StdinPipe()
		out, outErr := holder.StdoutPipe()
		if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "holding\n" {
			t.Fatalf("the other process said %q", line)
		}
		done := waiting(t, l, "UPD t SET n = n + 10")
		if err := holder.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = holder.Wait() // it says that it was killed
		succeeds(t, done)
		wantRows(t, l, "SEL n FROM t", "11")
	})
}

// serve opens a warehouse that other processes can use too.
func serve(t *testing.T, address string) warehouse.Warehouse {
	path, embedded := strings.CutPrefix(address, "duckdb:")
	if !embedded {
		return warehousetest.Open(t, address)
	}
	w, err := duckdb.Open(t.Context(), path, duckdb.Options{Serve: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}
