package export_test

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"dayend/internal/export"
	"dayend/internal/flatfile"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	wt "dayend/internal/warehouse/warehousetest"
)

var seeds = flag.Int("seeds", 25, "round trips of each format")

type chance struct{ *rand.Rand }

func pick[T any](c chance, from ...T) T { return from[c.IntN(len(from))] }

func (c chance) digits(n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = "00123456789999"[c.IntN(14)]
	}
	return "0" + string(text)
}

// Among them are characters whose second byte is | or \ in GBK or Big5, and a user-defined one.
var scraps = []string{"", " ", "\t", "\n", "\r", "\r\n", `"`, "'", `\`, `\N`, "NULL", ",", ";", ";;", "|", "+", "|+|", "\x01", "\x02", "\x1A", "，",
	"=1+1", "_x0041_", "_x0041", "<&>", "c0", "c1", "0", "x", "word", "longer than a word", "東", "功", "帳戶", "é", "€", "\uE000", "𠮷", "\uFEFF"}

func (c chance) value(t schema.Type) string {
	instant := time.UnixMicro(c.Int64N(4e15) - 1e15)
	if c.IntN(4) == 0 {
		instant = time.UnixMicro(c.Int64N(315e15) - 62e15)
	}
	instant = instant.UTC().Truncate(pick(c, time.Microsecond, time.Millisecond, time.Second, time.Second))
	switch t.Kind {
	case schema.Boolean:
		return pick(c, "true", "false")
	case schema.Integer:
		return strconv.Itoa(int(int32(c.Uint32()) >> c.IntN(32)))
	case schema.BigInt:
		return fmt.Sprint(pick(c, int64(c.Uint64())>>c.IntN(64), int64(c.Uint64())>>c.IntN(16), math.MinInt64))
	case schema.Decimal:
		return pick(c, "", "-") + c.digits(c.IntN(t.Precision-t.Scale+1)) + "." + c.digits(c.IntN(t.Scale + 1))[1:]
	case schema.Double:
		return fmt.Sprint(pick(c, math.Float64frombits(c.Uint64()), c.Float64(), 1e15*c.Float64(), 0, 1e21, math.NaN(), math.Inf(-1)))
	case schema.Date:
		return instant.Format(time.DateOnly)
	case schema.Time:
		return instant.Format("15:04:05.999999")
	case schema.Timestamp:
		return instant.Format("2006-01-02 15:04:05.999999")
	case schema.Binary:
		return pick(c, `\x`, `\x00`, `\x2c0aff`)
	}
	return pick(c, scraps...) + pick(c, "", "a", pick(c, scraps...)) + pick(c, "", "b", pick(c, scraps...))
}

// order makes up an export. Where it is roomy, no row may be refused.
func (c chance) order(t *testing.T, format flatfile.Format) (o export.Order, roomy bool) {
	o = order(t, "t_*.dat")
	l := flatfile.DefaultLayout(format)
	for i := range 1 + c.IntN(5) {
		column := wt.Columns(t, fmt.Sprintf("c%d %s", i, pick(c, "text", "text", "text", "text", "text", "text", "boolean", "integer", "bigint",
			"decimal(4,4)", "decimal(15,2)", "decimal(38,0)", "decimal(38,20)", "double", "date", "time", "timestamp", "binary")))[0]
		if format == flatfile.Fixed {
			column.Width = pick(c, 12, 84, 84, 84)
		}
		o.Columns = append(o.Columns, column)
	}
	if format == flatfile.Delimited || format == flatfile.Fixed {
		l.Encoding = pick(c, "utf-8", "utf-8", "gbk", "gb18030", "big5", "utf-16", "utf-16be", "windows-1252")
		l.Header, l.RecordEnd = c.IntN(2) == 0, pick(c, "", "", "\r\n", "\x02", "|\n", "||")
		l.NullText = pick(c, nil, nil, []string{"NULL"}, []string{`\N`, "0"})
		o.File += pick[project.FilePattern](c, "", "", ".gz", ".zst", ".zip")
	}
	switch format {
	case flatfile.Delimited:
		l.Delimiter, l.TrailingDelimiter = pick(c, ",", "|", "|+|", ";;", "\t", "\x01", " ", "-"), c.IntN(3) == 0
		l.Quote, l.Escape = pick(c, `"`, `"`, "'", "", ""), pick(c, "", "", `\`)
		roomy = l.Quote != "" && len(o.Columns) > 1 && l.RecordEnd == "" && (l.Encoding == "utf-8" || l.Encoding == "utf-16")
	case flatfile.Fixed:
		l.RecordEnd = pick(c, l.RecordEnd, l.RecordEnd, flatfile.NoRecordEnd)
		if c.IntN(5) == 0 {
			l.Encoding, l.RecordEnd, l.Header = pick(c, "ibm037", "ibm1388"), "", false
		}
	case flatfile.DBase:
		l.Encoding = pick(c, "gbk", "big5", "utf-8", "windows-1252")
	default:
		roomy = format != flatfile.XLSX
	}
	for i, column := range o.Columns {
		formats := map[schema.Kind][]string{schema.Date: {"YYYYMMDD", "D/M/YY", "DD MON YYYY"}, schema.Time: {"HH12:MI:SS.FF AM", "HHMISS"},
			schema.Timestamp: {"YYYYMMDDHH24MISSFF3", "MM/DD/YYYY HH:MI:SS.FF9"}}[column.Type.Kind]
		if formats != nil && format != flatfile.Parquet && c.IntN(3) == 0 {
			o.Columns[i].Format, roomy = pick(c, formats...), false
		}
	}
	o.Layout, o.Split = l, pick(c, project.Split{}, project.Split{}, project.Split{Rows: 7}, project.Split{Bytes: 6000})
	return o, roomy
}

var refusal = regexp.MustCompile(`: row (\d+): column c\d: (".*"|NULL)`)

// TestRoundTrip exports random rows, and drops each one that is refused. What is left must read back the same.
func TestRoundTrip(t *testing.T) {
	for n, format := range []flatfile.Format{flatfile.Delimited, flatfile.Delimited, flatfile.Fixed, flatfile.DBase, flatfile.XLSX, flatfile.JSONLines, flatfile.Parquet} {
		t.Run(string(format), func(t *testing.T) {
			s, carried := wt.Session(t, wt.DuckDB.Open(t)), 0
			for seed := range *seeds {
				c := chance{rand.New(rand.NewPCG(uint64(seed), uint64(n)))}
				if o, roomy := c.order(t, format); len(o.Check()) == 0 {
					t.Run(strconv.Itoa(seed), func(t *testing.T) { carried += c.roundTrip(t, s, o, roomy) })
				}
			}
			if carried < 3**seeds {
				t.Errorf("only %d rows were not refused", carried)
			}
		})
	}
}

func (c chance) roundTrip(t *testing.T, s warehouse.Session, o export.Order, roomy bool) int {
	plain := slices.Clone(o.Columns)
	for i := range plain {
		plain[i].Format = ""
	}
	plain = append(plain, wt.Columns(t, "i integer")...)
	g := flatfile.NewGatherer(plain)
	for i := range 16 {
		var row []sql.NullString
		for _, column := range o.Columns {
			row = append(row, sql.NullString{String: c.value(column.Type), Valid: c.IntN(6) > 0})
		}
		must(t, g.Add(append(row, sql.NullString{String: strconv.Itoa(i), Valid: true})))
	}
	wt.Exec(t, s, "DROP TABLE IF EXISTS t", "DROP TABLE IF EXISTS back")
	wt.Create(t, s, schema.Table{Name: "t"}, plain)
	wt.Create(t, s, schema.Table{Name: "back"}, o.Columns)
	_, err := s.Load(t.Context(), schema.Table{Name: "t"}, wt.Source(plain, g.Batch()))
	must(t, err)

	o.Select = "SELECT * EXCLUDE (i) FROM t ORDER BY i"
	result, err := export.Run(t.Context(), s, o)
	for ; err != nil; result, err = export.Run(t.Context(), s, o) {
		if strings.Contains(err.Error(), "the header: ") && o.Layout.RecordEnd != "" {
			return 0 // the delimiters alone make a record end
		}
		m := refusal.FindStringSubmatch(err.Error())
		if m == nil || roomy && !strings.Contains(err.Error(), "repeats the header") || len(listing(o)) > 0 {
			t.Fatalf("%v\nleaves %q\n%+v", err, listing(o), o)
		}
		wt.Exec(t, s, "DELETE FROM t WHERE i = (SELECT i FROM t ORDER BY i LIMIT 1 OFFSET "+m[1]+" - 1)")
	}

	in := flatfile.Input{Layout: o.Layout, Columns: slices.Clone(o.Columns)}
	for _, f := range result.Files {
		if in.Paths = append(in.Paths, filepath.Join(o.Folder, f.Name)); o.Split.Bytes > 0 && f.Size > int64(o.Split.Bytes) {
			t.Errorf("%s has %d bytes", f.Name, f.Size)
		}
	}
	if strings.HasPrefix(o.Layout.Encoding, "ibm") {
		in.Layout.Format, in.Layout.Size = flatfile.Mainframe, project.Lay(in.Columns)
	}
	r, err := flatfile.Open(in)
	if err == nil {
		defer r.Close()
		err = loadInOrder(t, s, r)
	}
	const all = "SELECT * FROM back"
	if got, want := spelled(t, s, all), spelled(t, s, o.Select); err != nil || !slices.Equal(got, want) || result.Rows() != int64(len(want)) {
		t.Fatalf("%v\n got %s\nwant %s\n%#v\n%+v", err, got, want, o.Layout, o.Columns)
	}
	return int(result.Rows())
}

func loadInOrder(t *testing.T, s warehouse.Session, r *flatfile.Reader) error {
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := s.Load(t.Context(), schema.Table{Name: "back"}, wt.Source(r.Columns(), batch)); err != nil {
			return err
		}
	}
}

// spelled tells NULL from the text NULL.
func spelled(t *testing.T, s warehouse.Session, query string) (lines []string) {
	rows, err := warehouse.Rows(t.Context(), s, query)
	must(t, err)
	for _, row := range rows {
		values := row.Strings()
		for i, v := range row {
			if v.Valid {
				values[i] = strconv.Quote(v.String)
			}
		}
		lines = append(lines, fmt.Sprint(values))
	}
	return lines
}
