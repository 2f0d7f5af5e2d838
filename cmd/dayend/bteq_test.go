package main

import (
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"dayend/internal/warehouse/warehousetest"
)

const logOn = ".SET MAXERROR 0\n.LOGON warehouse/etl,pw\n"

// bteq starts a script that goes on until its input is closed.
func (s site) bteq(script string) (process, io.WriteCloser) {
	p := process{exec.CommandContext(s.Context(), "dayend", "bteq"), &strings.Builder{}}
	p.Dir, p.Stdout, p.Stderr = s.dir, p.output, p.output
	p.Env = append(p.Environ(), "DAYEND_HOME="+s.dir)
	input, err := p.StdinPipe()
	if err == nil {
		err = p.Start()
	}
	if err == nil {
		_, err = io.WriteString(input, logOn+script+"\n")
	}
	if err != nil {
		s.Fatal(err)
	}
	return p, input
}

func (s site) runBTEQ(script string) {
	s.Helper()
	p, _ := s.bteq(script + "\n.QUIT")
	s.expect(p, 0)
}

func (s site) expectRows(query, want string) {
	s.Helper()
	if _, got, _ := strings.Cut(s.expect(s.start("sql", "--format", "csv", query), 0), "\n"); got != want {
		s.Errorf("%s gave\n%swant\n%s", query, got, want)
	}
}

func TestBTEQWritersQueue(t *testing.T) {
	t.Parallel()
	test := func(s site) {
		s.runBTEQ("CREATE TABLE counter (n INT);\nINS counter (0);\nCREATE SET TABLE seen (n INT);")

		// The second logs on while the first holds its lock, and must read what the first commits.
		first, input := s.bteq("BT;\nUPDATE counter SET n = n + 1;\n.OS echo > locked")
		s.await("locked")
		second, _ := s.bteq(".OS echo > waiting\nUPDATE counter SET n = n * 10;\n.QUIT")
		s.await("waiting")
		fmt.Fprintln(input, "UPDATE counter SET n = n + 1;\nET;\n.QUIT")
		s.expect(first, 0)
		s.expect(second, 0)
		s.expectRows("select n from counter", "20\n")

		var crowd []process
		for range 6 {
			p, _ := s.bteq(strings.Repeat("UPDATE counter SET n = n + 1;\nINSERT INTO seen SELECT n / 100 FROM counter;\n", 5) + ".QUIT")
			crowd = append(crowd, p)
		}
		for _, p := range crowd {
			s.expect(p, 0)
		}
		s.expectRows("select counter.n, seen.n from counter, seen", "50,0\n")
	}
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		test(newSite(t, "connections: {warehouse: "+strconv.Quote(e.Address(t))+"}", ""))
	})
	t.Run("under serve", func(t *testing.T) {
		s := newServed(t, "", "")
		s.runBTEQ("")
		test(s.serve().site)
	})
}

func TestBTEQRollsBackWhenStopped(t *testing.T) {
	t.Parallel()
	const endless = "SELECT SUM(a.day_of_month * b.day_of_month * c.day_of_month MOD 7 (FLOAT)) FROM sys_calendar.calendar a, sys_calendar.calendar b, sys_calendar.calendar c;"
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := newSite(t, "connections: {warehouse: "+strconv.Quote(e.Address(t))+"}", "")
		s.runBTEQ("CREATE TABLE t (n INT);\nINS t (1);")
		for i, c := range []struct {
			signal syscall.Signal
			busy   string
		}{{syscall.SIGINT, ""}, {syscall.SIGTERM, endless + "\nET;"}, {syscall.SIGTERM, ".OS exec sleep 600\nET;"}} {
			mark := "mark" + strconv.Itoa(i)
			p, _ := s.bteq("BT;\nDELETE FROM t;\n.OS echo > " + mark + "\n" + c.busy)
			s.await(mark)
			if err := p.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			if output := s.expect(p, 12); !strings.Contains(output, "Interrupted") {
				t.Error(output)
			}
			s.expectRows("select n from t", "1\n")
		}
	})
}
