package extract_test

import (
	"strings"
	"testing"

	"dayend/internal/extract"
	"dayend/internal/schema"
	"dayend/internal/servertest"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	server, s := servertest.StartMariaDB(t), newSink(t)
	source := foreign("mysql", server.URL())

	t.Run("types", func(t *testing.T) {
		server.Run(t, `create table numbers (flag tinyint(1), u bigint unsigned, i int unsigned, d decimal(38,20), m decimal(5,2) unsigned,
			f float, g double, b bit(1), bits bit(20), y year);
			insert into numbers values (2, 18446744073709551615, 4294967295, -123456789012345678.12345678901234567891, 999.99,
			1234567.9, 0.1e0 + 0.2e0, 1, 49 * 256 + 50, 2026), (null, null, null, null, null, null, null, null, null, null);
			create table others (d date, dt datetime(6), ts timestamp(3) null, t time(2), c char(4), g varchar(9) charset gbk, e enum('a', 'b'), bin blob);
			insert into others values ('0001-01-01', '9999-12-31 23:59:59.999999', '2026-01-02 03:04:05.678', '23:59:59.5', 'ab', '王堃', 'b', x'00ff'),
			(null, null, null, null, '', '', null, '');`)
		s.want(t, source, query("select * from numbers"),
			"flag smallint, u decimal(20,0), i bigint, d decimal(38,20), m decimal(5,2), f double, g double, b bigint, bits bigint, y smallint",
			"2|18446744073709551615|4294967295|-123456789012345678.12345678901234567891|999.99|1234567.9|0.30000000000000004|1|12594|2026",
			strings.Repeat("NULL|", 9)+"NULL")
		s.want(t, source, query("select * from others; -- all of them"),
			"d date, dt timestamp, ts timestamp with time zone, t time, c text, g text, e text, bin binary",
			`0001-01-01|9999-12-31 23:59:59.999999|2026-01-01 19:04:05.678+00|23:59:59.5|ab|王堃|b|\x00ff`, `NULL|NULL|NULL|NULL|||NULL|\x`)
		s.want(t, source, query("select sum(m) total from numbers"), "total decimal(27,2)", "999.99")
		s.refuses(t, source, query("select cast('100:00:00' as time) took"), "column took", "100:00:00", "Declare")
		s.refuses(t, source, query("select cast(1e40 as decimal(60,0)) wide"), "column wide", "out of range")
		s.want(t, source, extract.Request{Query: "select cast('100:00:00' as time) took", Declared: declared(t, "took", "text")}, "took text", "100:00:00")
	})

	t.Run("zero dates", func(t *testing.T) {
		server.Run(t, `set sql_mode = ''; create table zeros (d date, dt datetime(3), ts timestamp null, note varchar(10));
			insert into zeros values (0, 0, 0, '0000-00-00')`)
		for _, column := range []string{"d", "dt", "ts"} {
			s.refuses(t, source, query("select "+column+" from zeros"), "column "+column, "null_text: 0000-00-00")
		}
		s.want(t, source, extract.Request{Query: "select * from zeros", NullText: []string{"0000-00-00"}}, "", "NULL|NULL|NULL|0000-00-00")
	})

	t.Run("parameters", func(t *testing.T) {
		r := extract.Request{Params: params, Query: "select :name a, :date + interval 1 day `:date`, 1-:n c, :yes d, 'it\\'s :n' e # it's :name\n, :n f"}
		s.want(t, source, r, "", awkward+"|2026-01-03|4|1|it's :n|-3")
		s.want(t, foreign("mysql", server.URL()+"?sql_mode=%27NO_BACKSLASH_ESCAPES%27"), extract.Request{Params: params, Query: "select :name a"}, "", awkward)
	})

	t.Run("watermark on a server's clock", func(t *testing.T) {
		server.Run(t, `create table marked (id int, at timestamp null); insert into marked values (1, '2026-01-02 07:59:59'), (2, '2026-01-02 08:00:00'), (3, null)`)
		s.want(t, source, extract.Request{Query: "select * from marked", Watermark: "AT", From: schema.Value{Text: "2026-01-02 00:00:00"}}, "",
			"2|2026-01-02 00:00:00+00", "3|NULL")
	})

	t.Run("read only", func(t *testing.T) {
		server.Run(t, "create table kept (id int);\ndelimiter //\ncreate function bump() returns int begin insert into kept values (1); return 1; end//")
		s.refuses(t, source, query("select bump() n"), "READ ONLY")
	})

	t.Run("lost connection", func(t *testing.T) {
		cutShort(t, source, query("select seq, repeat('x', 200) filler from seq_1_to_100000000"), func() {
			server.Run(t, "kill "+server.Run(t, "select id from information_schema.processlist where info like '%filler%' and id <> connection_id()"))
		})
	})
}
