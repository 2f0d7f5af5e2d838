package warehouse_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dayend/internal/schema"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/duckdb"
	wt "dayend/internal/warehouse/warehousetest"
)

// accounts returns the same rows as batches and as a text file.
func accounts(b *testing.B) (columns schema.Columns, batches []arrow.RecordBatch, file string) {
	const rows, batchRows = 2_000_000, 8000
	columns = wt.Columns(b, "id bigint", "account varchar(20)", "name varchar(60)", "address varchar(120)",
		"branch char(4)", "currency char(3)", "status smallint", "balance decimal(15,2)", "rate decimal(9,6)",
		"opened date", "changed timestamp", "visits integer")
	random := rand.New(rand.NewPCG(1, 2))
	chinese := func(n int) string {
		text := make([]rune, n)
		for i := range text {
			text[i] = 0x4e00 + random.Int32N(400)
		}
		return string(text)
	}
	var text bytes.Buffer
	lines := make([]string, batchRows)
	for first := 0; first < rows; first += batchRows {
		for i := range lines {
			at := time.Unix(1e9+random.Int64N(7e8), 0).UTC()
			lines[i] = fmt.Sprintf("%d|6222%015d|%s|%s%d号|%04d|CNY|%d|%d.%02d|0.%06d|%s|%s|%d",
				first+i, random.Int64N(1e15), chinese(3), chinese(8), random.IntN(999), random.IntN(300), random.IntN(5),
				random.IntN(1e7), random.IntN(100), random.IntN(1e5), at.Format(time.DateOnly), at.Format(time.DateTime), random.IntN(1000))
			text.WriteString(lines[i] + "\n")
		}
		batches = append(batches, wt.Batch(b, columns, lines...))
	}
	file = filepath.Join(b.TempDir(), "accounts.txt")
	if err := os.WriteFile(file, text.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	return columns, batches, file
}

// BenchmarkLoad sets Load of ready batches beside the engine's own load of text.
func BenchmarkLoad(b *testing.B) {
	columns, batches, file := accounts(b)
	compare := func(b *testing.B, s warehouse.Session, own func()) {
		var ours, theirs time.Duration
		for b.Loop() {
			wt.Create(b, s, schema.Table{Name: "ours"}, columns)
			wt.Create(b, s, schema.Table{Name: "theirs"}, columns)
			start := time.Now()
			own()
			theirs += time.Since(start)
			wt.Exec(b, s, "CHECKPOINT")
			start = time.Now()
			if _, err := s.Load(b.Context(), schema.Table{Name: "ours"}, wt.Source(columns, batches...)); err != nil {
				b.Fatal(err)
			}
			ours += time.Since(start)

			const digest = "SELECT count(*), sum(id), sum(balance * rate), max(address), min(account), max(opened), min(changed) FROM "
			if !slices.Equal(wt.Lines(b, s, digest+"ours"), wt.Lines(b, s, digest+"theirs")) {
				b.Fatal("the tables differ")
			}
			wt.Exec(b, s, "DROP TABLE ours", "DROP TABLE theirs", "CHECKPOINT")
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours.Seconds()/float64(b.N), "load-s")
		b.ReportMetric(theirs.Seconds()/float64(b.N), "own-s")
	}
	copyInDuckDB := func(b *testing.B, s warehouse.Session) {
		compare(b, s, func() {
			wt.Exec(b, s, "COPY theirs FROM "+warehouse.Literal(schema.TextValue(file))+" (DELIMITER '|', HEADER false)")
		})
	}

	b.Run("duckdb", func(b *testing.B) { copyInDuckDB(b, wt.Session(b, wt.DuckDB.Open(b))) })
	b.Run("relay", func(b *testing.B) {
		address := wt.DuckDB.Address(b)
		holder, err := duckdb.Open(b.Context(), strings.TrimPrefix(address, "duckdb:"), duckdb.Options{Serve: true})
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { holder.Close() })
		copyInDuckDB(b, wt.Session(b, wt.Open(b, address)))
	})
	b.Run("postgres", func(b *testing.B) {
		address := wt.Postgres.Address(b)
		compare(b, wt.Session(b, wt.Open(b, address)), func() {
			psql := exec.Command("psql", "-X", address, "-c", `\copy theirs from '`+file+`' (delimiter '|')`)
			if out, err := psql.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
		})
	})
}

// BenchmarkSmallJob is what the least of jobs asks of an engine.
func BenchmarkSmallJob(b *testing.B) {
	for _, e := range []wt.Engine{wt.DuckDB, wt.Postgres} {
		b.Run(e.Name, func(b *testing.B) {
			w := e.Open(b)
			table, columns := schema.Table{Name: "t"}, wt.Columns(b, "i integer")
			wt.Create(b, wt.Session(b, w), table, columns)
			batch := wt.Batch(b, columns, "1")
			for b.Loop() {
				s, err := w.Session(b.Context())
				if err != nil {
					b.Fatal(err)
				}
				wt.Exec(b, s, w.Dialect().Begin())
				if _, err := s.Columns(b.Context(), table); err != nil {
					b.Fatal(err)
				}
				if _, err := s.Load(b.Context(), table, wt.Source(columns, batch)); err != nil {
					b.Fatal(err)
				}
				wt.Exec(b, s, "COMMIT")
				s.Close()
			}
		})
	}
}
