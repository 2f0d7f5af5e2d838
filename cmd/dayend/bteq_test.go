package main

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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

func TestBTEQDeadlock(t *testing.T) {
	t.Parallel()
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		s := newSite(t, "connections: {warehouse: "+strconv.Quote(e.Address(t))+"}", "")
		s.runBTEQ("CREATE TABLE a (n INT);\nINS a (0);\nCREATE TABLE b (n INT);\nINS b (0);")

		// Each of two transactions asks for the table that the other has.
		var crossing [2]process
		var inputs [2]io.WriteCloser
		for i, table := range []string{"a", "b"} {
			crossing[i], inputs[i] = s.bteq(".SET MAXERROR 99\nBT;\nUPDATE " + table + " SET n = n + 1;\n.OS echo > " + table)
			s.await(table)
		}
		for i, table := range []string{"b", "a"} {
			fmt.Fprintln(inputs[i], "UPDATE "+table+" SET n = n + 1;\nUPDATE a SET n = n + 10;\nET;\n.QUIT 0")
		}
		var codes []int
		for _, p := range crossing {
			_ = p.Wait()
			codes = append(codes, p.ProcessState.ExitCode())
		}
		if slices.Sort(codes); !slices.Equal(codes, []int{0, 8}) {
			t.Errorf("they exited with %v:\n%s\n%s", codes, crossing[0].output, crossing[1].output)
		}
		s.expectRows("select a.n, b.n from a, b", "11,1\n") // the victim did not go on outside its transaction
	})
}

// An engine picks its own victim, so a trigger stands for the other session.
func TestBTEQRetriesAfterDeadlock(t *testing.T) {
	t.Parallel()
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		address := e.Address(t)
		if !strings.HasPrefix(address, "postgres") {
			t.Skip("it has no triggers")
		}
		s := newSite(t, "connections: {warehouse: "+strconv.Quote(address)+"}", "")
		s.runBTEQ("CREATE MULTISET TABLE a (n INT);\nCREATE MULTISET TABLE b (tries INT);")
		s.expect(s.start("sql", `create sequence tries;
			create function victim() returns trigger language plpgsql as $$ begin
				if nextval('tries') < new.tries then raise deadlock_detected; end if;
				return new;
			end $$;
			create trigger victim before insert on b for each row execute function victim()`), 0)
		for _, c := range []struct {
			script        string
			retries, code int
		}{
			{"INS a (1); INS b (3);", 2, 0},
			{"INS a (2); INS b (99);", 10, 8},
			{".SET RETRY OFF\nINS a (3); INS b (99);", 0, 8},
			{"BT;\nINS a (4);\nINS b (99);", 0, 8},
		} {
			p, _ := s.bteq(c.script + "\n.QUIT")
			if output := s.expect(p, c.code); strings.Count(output, "Attempting to resubmit") != c.retries || strings.Contains(output, "Failure 2631") != (c.code != 0) {
				t.Error(output)
			}
		}
		s.expectRows("select n, tries from a, b", "1,3\n")
	})
}

func TestTeradataFollowsTimezone(t *testing.T) {
	t.Parallel()
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		address := strconv.Quote(e.Address(t))
		for i, name := range []string{"Pacific/Kiritimati", "Pacific/Pago_Pago"} { // one of them is not on UTC's date
			const now = "SEL CURRENT_DATE AS d, CAST(CURRENT_TIMESTAMP(0) AS TIMESTAMP(0)) AS ts, EXTRACT(HOUR FROM CURRENT_TIME) AS h"
			table := fmt.Sprint("clock.t", i)
			s := newSite(t, "timezone: "+name+"\nconnections: {warehouse: "+address+"}",
				table+": {dialect: teradata, select: "+strconv.Quote(now)+"}\n"+
					"clock.add: {dialect: teradata, after: "+table+", sql: "+strconv.Quote("INS "+table+" (d, ts, h) "+now)+"}")
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			began := time.Now().Truncate(time.Second)
			s.expect(s.start("run", "--date", fmt.Sprint("2026-01-0", i+1)), 0)
			s.runBTEQ("INS " + table + " (d, ts, h) " + now + ";")
			s.expect(s.start("sql", "--dialect", "teradata", "INS "+table+" (d, ts, h) "+now), 0)
			s.expectRows(fmt.Sprintf("select count(*) from %s where ts between '%s' and '%s' and d = cast(ts as date) and h = extract(hour from ts)",
				table, began.In(zone).Format(time.DateTime), time.Now().In(zone).Format(time.DateTime)), "4\n")
		}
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
		}{
			{syscall.SIGINT, ""}, {syscall.SIGTERM, endless + "\nET;"}, {syscall.SIGTERM, ".OS exec sleep 600\nET;"},
			{syscall.SIGTERM, ".OS kill $$\nET;"}, // the signal reaches the command first
		} {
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
