package relay_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dayend/internal/warehouse"
	"dayend/internal/warehouse/duckdb"
	"dayend/internal/warehouse/relay"
	wt "dayend/internal/warehouse/warehousetest"
)

const childEnv = "DAYEND_TEST_RELAY_CHILD"

func TestMain(m *testing.M) {
	if mode := os.Getenv(childEnv); mode != "" {
		if err := runChild(os.Args[1], mode == "serve"); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// runChild runs each line of its input as a statement, and answers with a line.
func runChild(path string, serve bool) error {
	ctx := context.Background()
	w, err := duckdb.Open(ctx, path, duckdb.Options{Serve: serve})
	if err != nil {
		return err
	}
	defer w.Close()
	s, err := w.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("ok") {
		if _, err := s.Exec(ctx, lines.Text()); err != nil {
			return err
		}
	}
	return nil
}

type child struct {
	*exec.Cmd
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Scanner
}

// start starts a process that opens path. Its mode is serve or plain.
func start(t *testing.T, path, mode string) *child {
	t.Helper()
	c := &child{Cmd: exec.CommandContext(t.Context(), os.Args[0], path), t: t}
	c.Env, c.Stderr = append(os.Environ(), childEnv+"="+mode), os.Stderr
	in, inErr := c.StdinPipe()
	out, outErr := c.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.Start()); err != nil {
		t.Fatal(err)
	}
	c.in, c.out = in, bufio.NewScanner(out)
	t.Cleanup(c.kill)
	return c
}

func (c *child) exec(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		fmt.Fprintln(c.in, statement)
		if c.out.Scan(); c.out.Text() != "ok" {
			c.t.Fatalf("%s: the child said %q", statement, c.out.Text())
		}
	}
}

func (c *child) kill() {
	_ = c.Process.Kill() // it may have exited
	_ = c.Wait()
}

func open(t testing.TB, path string, opts duckdb.Options) warehouse.Warehouse {
	t.Helper()
	w, err := duckdb.Open(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

// newPath is far longer than a socket's address can be.
func newPath(t testing.TB) string {
	return filepath.Join(t.TempDir(), strings.Repeat("数据仓库", 15), "warehouse.duckdb")
}

func TestConformance(t *testing.T) {
	wt.Run(t, func(tb testing.TB) warehouse.Warehouse {
		path := newPath(tb)
		start(tb.(*testing.T), path, "serve").exec("SELECT 1")
		return open(tb, path, duckdb.Options{})
	})
}

func TestDeadClientIsStoppedAndRolledBack(t *testing.T) {
	path := newPath(t)
	holder := open(t, path, duckdb.Options{Serve: true})
	wt.Exec(t, wt.Session(t, holder), "CREATE TABLE t AS SELECT 1 AS i")
	client := start(t, path, "plain")
	client.exec("INSERT INTO t VALUES (2)", "BEGIN", "DELETE FROM t")
	fmt.Fprintln(client.in, wt.Slow)
	time.Sleep(100 * time.Millisecond) // most likely it is running by now; either way must work
	client.kill()

	holder.Close() // would wait for hours if the statement ran on
	wt.Want(t, wt.Session(t, open(t, path, duckdb.Options{})), "FROM t ORDER BY i", "1", "2")
}

func TestDeadHolder(t *testing.T) {
	path := newPath(t)
	holder := start(t, path, "serve")
	holder.exec("CREATE TABLE t (i integer)")
	w := open(t, path, duckdb.Options{})
	s := wt.Session(t, w)
	wt.Exec(t, s, "INSERT INTO t VALUES (1)", "BEGIN", "INSERT INTO t VALUES (2)")
	holder.kill()

	start(t, path, "serve").exec("SELECT 1") // over the stale socket
	for range 2 {
		if _, err := s.Exec(t.Context(), "COMMIT"); err == nil || !strings.Contains(err.Error(), "lost") {
			t.Errorf("the old session: error is %v", err)
		}
	}
	if _, err := w.Session(t.Context()); err == nil {
		t.Error("the old client reached the new holder")
	}
	wt.Want(t, wt.Session(t, open(t, path, duckdb.Options{})), "FROM t", "1")
}

func TestHolderThatDoesNotServe(t *testing.T) {
	path := newPath(t)
	dead := start(t, path, "serve")
	dead.exec("CREATE TABLE t AS SELECT 1")
	dead.kill() // and leave a stale socket
	holder := start(t, path, "plain")
	holder.exec("SELECT 1")

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	waits := 0
	_, err := duckdb.Open(ctx, path, duckdb.Options{Waiting: func() { waits++ }})
	if !errors.Is(err, context.DeadlineExceeded) || waits != 1 {
		t.Errorf("%d waits, and error %v", waits, err)
	}
	w := open(t, path, duckdb.Options{Waiting: func() { holder.in.Close() }})
	wt.Want(t, wt.Session(t, w), "FROM t", "1")
}

func TestHoldWaitsForTheFile(t *testing.T) {
	path := newPath(t)
	holder := start(t, path, "serve")
	holder.exec("SELECT 1")
	open(t, path, duckdb.Options{Hold: true, Waiting: func() { holder.in.Close() }})
	if err := holder.Wait(); err != nil {
		t.Error(err)
	}
}

// closingHolder returns a holder that waits only for client to leave.
func closingHolder(t *testing.T, path string) (holder *child, client warehouse.Warehouse) {
	holder = start(t, path, "serve")
	holder.exec("CREATE TABLE t (i integer)")
	client = open(t, path, duckdb.Options{})
	holder.in.Close()
	for {
		w, err := relay.Dial(t.Context(), path+".run/socket", client.Dialect(), false)
		if errors.Is(err, relay.ErrNotServing) {
			return holder, client
		} else if err != nil {
			t.Fatal(err)
		}
		w.Close()
	}
}

func TestClosingHolderLetsClientsFinish(t *testing.T) {
	path := newPath(t)
	holder, client := closingHolder(t, path)
	wt.Exec(t, wt.Session(t, client), "INSERT INTO t VALUES (1)")

	next := open(t, path, duckdb.Options{Waiting: func() { client.Close() }})
	wt.Want(t, wt.Session(t, next), "FROM t", "1")
	if err := holder.Wait(); err != nil {
		t.Error(err)
	}
}

// A run is the client, and cannot finish until its script has had a session.
func TestClosingHolderServesItsClientsScript(t *testing.T) {
	path := newPath(t)
	_, run := closingHolder(t, path)
	start(t, path, "plain").exec("INSERT INTO t VALUES (1)")
	wt.Want(t, wt.Session(t, run), "FROM t", "1")
}

func TestProcessesRaceForTheFile(t *testing.T) {
	const processes = 12
	path := newPath(t)
	w := open(t, path, duckdb.Options{})
	wt.Exec(t, wt.Session(t, w), "CREATE TABLE t (i integer)")
	w.Close()

	var all sync.WaitGroup
	for i := range processes {
		c := start(t, path, []string{"serve", "serve", "plain"}[i%3])
		fmt.Fprintf(c.in, "INSERT INTO t VALUES (%d)\n", i)
		c.in.Close()
		all.Go(func() {
			c.out.Scan()
			if err := c.Wait(); err != nil {
				t.Errorf("%v: %s", err, c.out.Text())
			}
		})
	}
	all.Wait()
	wt.Want(t, wt.Session(t, open(t, path, duckdb.Options{})), "SELECT count(DISTINCT i) FROM t", fmt.Sprint(processes))
}
