//go:build odbc

package extract_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"dayend/internal/extract"
	"dayend/internal/schema"
	"dayend/internal/warehouse/warehousetest"
)

func TestODBC(t *testing.T) {
	address, s := warehousetest.Postgres.Address(t), newSink(t)
	admin := warehousetest.Session(t, warehousetest.Open(t, address))
	u, _ := url.Parse(address)
	password, _ := u.User.Password()
	source := foreign("odbc", fmt.Sprintf("Driver=PostgreSQL Unicode;Server=%s;Port=%s;Database=%s;UID=%s;PWD=%s;UseDeclareFetch=1;Fetch=1000;BoolsAsChar=0;CommLog=0",
		u.Hostname(), u.Port(), u.Path[1:], u.User.Username(), password))

	warehousetest.Exec(t, admin, `create table typed (i bigint, d numeric(38,20), r real, f float8, c char(4), "名称" text, day date, at timestamp, ok bool, raw bytea)`,
		`insert into typed values (-9223372036854775808, 123456789012345678.12345678901234567891, 0.1, 0.30000000000000004, 'ab', '王𠮷',
			'2026-01-02', '2026-01-02 03:04:05.123456', true, '\x00ff'), (null, null, null, null, null, '', null, null, null, '')`)
	s.want(t, source, query("select * from typed order by i"),
		"i bigint, d decimal(38,20), r double, f double, c char(4), 名称 text, day date, at timestamp, ok boolean, raw binary",
		`-9223372036854775808|123456789012345678.12345678901234567891|0.1|0.30000000000000004|ab|王𠮷|2026-01-02|2026-01-02 03:04:05.123456|true|\x00ff`,
		`NULL|NULL|NULL|NULL|NULL||NULL|NULL|NULL|\x`)
	s.want(t, source, query("select 'a' || repeat('𠮷', 9000) long, repeat('z', 9000)::bytea raw"), "", "a"+strings.Repeat("𠮷", 9000)+`|\x`+strings.Repeat("7a", 9000))
	s.want(t, source, extract.Request{Query: "select :name a, 1-:n b from typed where day = :date", Params: params}, "", awkward+"|4")
	s.want(t, source, extract.Request{Query: "select at from typed", Watermark: "at", From: schema.Value{Kind: schema.Timestamp, Text: "2026-01-02 03:04:06"}}, "", "NULL")
	s.refuses(t, source, query("select now() seen"), "column seen", "timestamptz", "cast it to text")
	s.want(t, source, extract.Request{Query: "select 1 / 3.0 third", Declared: declared(t, "third", "decimal(21,20)")}, "", "0.33333333333333333333")
	s.refuses(t, source, query("select * from missing"), "does not exist")
	s.refuses(t, foreign("odbc", "DSN=dayend_has_no_such_source"), query("select 1"), "not found")

	warehousetest.Exec(t, admin, "create function wipe() returns int language sql as 'delete from typed; select 1'")
	_, _ = s.load(t.Context(), source, query("select wipe()")) // refused, or else rolled back
	warehousetest.Want(t, admin, "select count(*) from typed", "2")

	cutShort(t, source, query("select generate_series(1, 100000) n"), func() {
		warehousetest.Exec(t, admin, "select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()")
	})
}
