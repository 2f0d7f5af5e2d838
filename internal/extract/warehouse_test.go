package extract_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"dayend/internal/extract"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

func TestWarehouses(t *testing.T) {
	t.Parallel()
	warehousetest.Each(t, func(t *testing.T, e warehousetest.Engine) {
		w, s := e.Open(t), newSink(t)
		source := sessions(w)
		all := query(`select 123456789012345678.12345678901234567891::decimal(38,20) d, 0.1::real r, '2026-01-02 08:00:00.5+08'::timestamptz ts,
			'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid u, 'A'::bytea b, time '01:02:03' t, 1.5::decimal(5,2) m, true ok`)
		columns := "d decimal(38,20), r real, ts timestamp with time zone, u text, b binary, t time, m decimal(5,2), ok boolean"
		row := `123456789012345678.12345678901234567891|0.1|2026-01-02 00:00:00.5+00|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|\x41|01:02:03|1.50|true`

		reading, err := source.Open(t.Context(), all)
		if err != nil {
			t.Fatal(err)
		}
		defer reading.Close()
		path := filepath.Join(t.TempDir(), "rows.arrow")
		if _, err := s.store(t.Context(), extract.Archiving(reading, path)); err != nil {
			t.Fatal(err)
		}
		s.want(t, source, all, columns, row)
		s.want(t, extract.Archive(path), extract.Request{}, columns, row)
		if err := os.Truncate(path, 600); err != nil {
			t.Fatal(err)
		}
		s.refuses(t, extract.Archive(path), extract.Request{}, "rows.arrow")

		s.want(t, source, extract.Request{Query: "select :name a, :date + 1 b, 1-:n c, :yes d;", Params: params}, "", awkward+"|2026-01-03|4|true")
		s.refuses(t, source, query("select 'infinity'::date due"), "column due", "infinity")
		warehousetest.Exec(t, warehousetest.Session(t, w), "create sequence serial")
		s.refuses(t, source, query("select nextval('serial')"), "read-only")
	})
}

func TestUnconstrainedNumeric(t *testing.T) {
	t.Parallel()
	source, s := sessions(warehousetest.Postgres.Open(t)), newSink(t)
	s.want(t, source, query("select 12345678901234567890.0123456789::numeric n"), "n decimal(38,10)", "12345678901234567890.0123456789")
	s.refuses(t, source, query("select 1 / 3.0 third"), "column third", "round it or cast it")
	s.refuses(t, source, query("select 'NaN'::numeric(9,2) amount"), "column amount", "NaN")
}

// TestSplit moves money, and rows, between the ranges each time that a reader connects.
func TestSplit(t *testing.T) {
	t.Parallel()
	w, s := warehousetest.Postgres.Open(t), newSink(t)
	writer := warehousetest.Session(t, w)
	warehousetest.Exec(t, writer, `create table account as select i id, 100 balance, date '2026-01-01' + i / 9 opened, i / 7.0::numeric(9,1) * 7 scaled,
		timestamptz '2026-01-01' + i * interval '1.5 s' seen, 7 same, null::int nothing from generate_series(1, 20000) i`,
		"alter table account alter scaled type numeric(9,2), alter id type bigint",
		"insert into account (id, balance) values (null, 0), (-9223372036854775808, 0)")
	var started atomic.Int64
	source := extract.Sessions(func(ctx context.Context) (warehouse.Session, error) {
		session, err := w.Session(ctx)
		if n := started.Add(1); err == nil && n > 1 {
			_, err = session.Exec(ctx, fmt.Sprintf(`update account set balance = balance + case when id < 100 then 1 else -1 end,
				opened = date '2040-01-01' where id in (%d, 20000 - %[1]d)`, n))
		}
		return session, err
	})
	for column, readers := range map[string]int64{"id": 4, "opened": 4, "scaled": 4, "seen": 4, "same": 1, "nothing": 1} {
		const digest = "select count(*), sum(balance), sum(balance * (id % 1000)), count(distinct id), max(opened) from "
		before := warehousetest.Lines(t, writer, digest+"account")
		started.Store(0)
		if _, err := s.load(t.Context(), source, extract.Request{Query: "table account", Split: column, Readers: 4}); err != nil {
			t.Fatalf("by %s: %v", column, err)
		}
		warehousetest.Want(t, s, digest+"got", before...)
		if after := warehousetest.Lines(t, writer, digest+"account"); started.Load() != readers || readers > 1 && after[0] == before[0] {
			t.Errorf("by %s: %d readers, and the source went from %s to %s", column, started.Load(), before, after)
		}
	}
	s.refuses(t, source, extract.Request{Query: "select 'a' code", Split: "code", Readers: 2}, "split", "text")
}

func TestLostReader(t *testing.T) {
	t.Parallel()
	w := warehousetest.Postgres.Open(t)
	admin := warehousetest.Session(t, w)
	warehousetest.Exec(t, admin, "create table big as select generate_series(1, 2000) id")
	cutShort(t, sessions(w), extract.Request{Query: "select a.id, repeat('x', 500) filler from big a, big b", Split: "id", Readers: 2}, func() {
		warehousetest.Want(t, admin, `select pg_terminate_backend(max(pid)) from pg_stat_activity
			where datname = current_database() and query like '%filler%' and pid <> pg_backend_pid()`, "true")
	})
}
