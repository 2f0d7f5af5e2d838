package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"dayend/internal/parquet"
	"dayend/internal/schema"
	"dayend/internal/warehouse"
	wt "dayend/internal/warehouse/warehousetest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func duck(t testing.TB) warehouse.Session {
	return wt.Session(t, wt.Open(t, "duckdb:"+filepath.Join(t.TempDir(), "w.duckdb")))
}

func open(data []byte) *parquet.Reader {
	return must(parquet.Open(bytes.NewReader(data), int64(len(data))))
}

// written returns the file that DuckDB makes of a query.
func written(t testing.TB, s warehouse.Session, query, options string) []byte {
	path := filepath.Join(t.TempDir(), "f.parquet")
	wt.Exec(t, s, fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet %s)", query, path, options))
	return must(os.ReadFile(path))
}

func load(t *testing.T, s warehouse.Session, r *parquet.Reader) {
	t.Helper()
	wt.Exec(t, s, "DROP TABLE IF EXISTS got")
	wt.Create(t, s, schema.Table{Name: "got"}, r.Columns())
	if _, err := s.Load(t.Context(), schema.Table{Name: "got"}, r); err != nil {
		t.Fatal(err)
	}
}

func drain(r *parquet.Reader) error {
	for {
		if _, err := r.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

const everyType = `SELECT i, CASE WHEN i %% 7 <> 3 THEN COLUMNS(* EXCLUDE i) END FROM (SELECT i,
	i %% 3 = 0 yes, (i %% 256 - 128)::tinyint i8, (255 - i %% 256)::utinyint u8, (-i)::smallint i16, (65535 - i)::usmallint u16,
	(-i)::integer i32, (i * 477218)::uinteger u32, (18446744073709551615 - i)::ubigint u64,
	(i / 7)::real f32, i / 7 f64, (i / 10 - 999)::decimal(6,1) d6, (i * 1e9 - 1e12)::decimal(18,3) d18,
	(-99999999999999999999999999999999.999999 + i::decimal(38,6))::decimal(38,6) d38,
	DATE '1899-12-30' + i::int dt, TIME '23:00:00.000001' + to_seconds(i) tm,
	TIMESTAMP '0001-01-01 00:00:00.000001' + to_days(i::int * 100) us, (TIMESTAMP '1969-12-31 23:00:00.001' + to_seconds(i))::timestamp_ms ms,
	(TIMESTAMP '1969-12-31 23:00:00.000001' + to_seconds(i))::timestamp_ns ns, TIMESTAMPTZ '2026-01-02 03:04:05.25+08' + to_seconds(i) tz,
	md5(i::text)::uuid id, (['a', '乙'])[i %% 2 + 1]::enum('a', '乙') e, repeat('账', i %% 5) few, md5(i::text) many,
	unhex(md5(i::text)) raw, to_months(i::int) + to_seconds(i) span FROM range(%d) r(i))`

func TestReadsWhatDuckDBWrites(t *testing.T) {
	s := duck(t)
	wt.Exec(t, s, "CREATE TABLE want AS "+fmt.Sprintf(everyType, 9000))
	for _, options := range []string{
		", COMPRESSION uncompressed", ", COMPRESSION snappy, ROW_GROUP_SIZE 2048", ", COMPRESSION gzip",
		", COMPRESSION zstd, PARQUET_VERSION v2", ", COMPRESSION brotli", ", COMPRESSION lz4_raw",
	} {
		t.Run(options, func(t *testing.T) {
			load(t, s, open(written(t, s, "FROM want", options)))
			wt.Want(t, s, "SELECT count(*) FROM got", "9000")
			wt.Want(t, s, "(FROM want EXCEPT ALL FROM got) LIMIT 1")
		})
	}
}

func TestRefusalsAndChoices(t *testing.T) {
	s := duck(t)
	data := written(t, s, `SELECT [1, 2] list, {a: 1, b: 2} pair, TIMESTAMPTZ '2026-01-02 20:00:00+00' instant, '\xD5\xCB'::blob gbk,
		unnest([NULL, '2026-01-02 03:04:05.123456789'::timestamp_ns]) fine`, "")
	for _, c := range []struct{ column, want string }{
		{"pair text", "column pair is a list, a map or a struct"},
		{"absent text", "no column absent"},
		{"fine timestamp", "row 2: column fine: 2026-01-02 03:04:05.123456789 has more than the 6 decimals"},
		{"FINE text", "2026-01-02 03:04:05.123456789"},
		{"instant timestamp", "2026-01-03T04:00:00"},
		{"instant text", "2026-01-02 20:00:00+00"},
		{"gbk text", "row 1: column gbk: D5 CB is not UTF-8"},
	} {
		r := open(data)
		err := r.Select(wt.Columns(t, c.column), time.FixedZone("", 8*3600))
		var batch arrow.RecordBatch
		if err == nil {
			batch, err = r.Next()
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = batch.Column(0).ValueStr(1)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.column, got, c.want)
		}
	}
	if err := drain(open(data)); err == nil || !strings.Contains(err.Error(), "column list is a list") {
		t.Errorf("with no choice of columns: %v", err)
	}
}

// Hive and Spark write these, and DuckDB does not.
func TestInt96AndDecimalsInBytes(t *testing.T) {
	decimal := func(name string, digits int32) pqschema.Node {
		return must(pqschema.NewPrimitiveNodeLogical(name, pq.Repetitions.Required, pqschema.NewDecimalLogicalType(digits, 2), pq.Types.ByteArray, -1, -1))
	}
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, must(pqschema.NewGroupNode("hive", pq.Repetitions.Required, pqschema.FieldList{
		pqschema.NewInt96Node("at", pq.Repetitions.Required, -1), decimal("short", 5), decimal("long", 30), decimal("wide", 50),
	}, -1)))
	group := must(w.AppendRowGroupChecked())
	must(must(group.NextColumn()).(*file.Int96ColumnChunkWriter).WriteBatch(
		[]pq.Int96{pq.NewInt96([3]uint32{1000, 0, 2440588}), pq.NewInt96([3]uint32{0, 0, 5373484})}, nil, nil))
	for range 3 {
		must(must(group.NextColumn()).(*file.ByteArrayColumnChunkWriter).WriteBatch(
			[]pq.ByteArray{{0xff}, append(make([]byte, 20), 1, 0)}, nil, nil))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	s := duck(t)
	load(t, s, open(out.Bytes()))
	wt.Want(t, s, "FROM got ORDER BY 1", "1970-01-01 00:00:00.000001|-0.01|-0.01|-0.01", "9999-12-31 00:00:00|2.56|2.56|2.56")
}

func TestRoundTrip(t *testing.T) {
	columns := wt.Columns(t, "a boolean", "b smallint", "c integer", "d bigint", "e decimal(5,2)", "f decimal(38,2)", "g double",
		"h text", "i date", "j time", "k timestamp", "l binary")
	samples := [][]string{
		{"true", "false"}, {"-32768", "7"}, {"2147483647", "0"}, {"-9223372036854775808", "1"}, {"-999.99", "0.01"},
		{"-999999999999999999999999999999999999.99", "0.00"}, {"1.5e+300", "-0.25"}, {"", "账\n户", strings.Repeat("x", 100)},
		{"0001-01-01", "9999-12-31"}, {"00:00:00", "23:59:59.999999"}, {"1969-12-31 23:59:59.999999", "3000-12-31 00:00:00"}, {`\x`, `\x00ff`},
	}
	s := duck(t)
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines := make([]string, random.IntN(1<<random.IntN(15)))
		for i := range lines {
			values := make([]string, len(samples))
			for j, choices := range samples {
				if values[j] = choices[random.IntN(len(choices))]; random.Uint64N(19) < seed {
					values[j] = "NULL"
				}
			}
			lines[i] = strings.Join(values, "|")
		}
		all := wt.Batch(t, columns, lines...)
		var out bytes.Buffer
		w := must(parquet.NewWriter(&out, columns))
		for from := int64(0); from < all.NumRows(); {
			to := from + 1 + random.Int64N(all.NumRows()-from)
			if err := w.Write(all.NewSlice(from, to)); err != nil {
				t.Fatal(err)
			}
			if from = to; random.IntN(2) == 0 {
				must(0, w.Flush())
			}
		}
		estimate := w.Size()
		if must(0, w.Close()); estimate < int64(out.Len()) {
			t.Errorf("seed %d: Size said %d, and the file has %d", seed, estimate, out.Len())
		}

		r, rows := open(out.Bytes()), int64(0)
		for batch, before, err := r.NextAt(); !errors.Is(err, io.EOF); batch, before, err = r.NextAt() {
			if err != nil || before != rows || !array.RecordEqual(batch, all.NewSlice(rows, rows+batch.NumRows())) {
				t.Fatalf("seed %d: the batch after row %d differs (%v)", seed, rows, err)
			}
			rows += batch.NumRows()
		}
		path := filepath.Join(t.TempDir(), "f.parquet")
		must(0, os.WriteFile(path, out.Bytes(), 0o600))
		if rows != all.NumRows() || !slices.Equal(wt.Lines(t, s, "FROM '"+path+"'"), lines) {
			t.Fatalf("seed %d: of %d rows we read %d, or DuckDB read others", seed, len(lines), rows)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	good := written(t, duck(t), fmt.Sprintf(everyType, 50), ", COMPRESSION uncompressed, PARQUET_VERSION v2")
	read := func(data []byte) error {
		r, err := parquet.Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return err
		}
		return drain(r)
	}
	for _, size := range []int{0, 4, len(good) / 2, len(good) - 1} {
		if err := read(good[:size]); !errors.Is(err, parquet.ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		data := slices.Clone(good)
		copy(data[random.IntN(len(data)):], bytes.Repeat([]byte{byte(random.Uint32())}, 1+random.IntN(5)))
		if read(data) != nil {
			noticed++
		}
	}
	if noticed < 50 { // the format cannot notice a changed value
		t.Errorf("only %d damaged files were noticed", noticed)
	}
}
