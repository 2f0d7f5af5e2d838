package flatfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"dayend/internal/warehouse"
)

var _ warehouse.Source = (*Reader)(nil)

// numbered returns records of two lines each. Every nth is a reject.
func numbered(count, nth int) string {
	var b strings.Builder
	for i := 1; i <= count; i++ {
		if i%nth == 0 {
			b.WriteByte('x')
		}
		fmt.Fprintf(&b, "%d,\"東\n%d\"\n", i, i)
	}
	return encoded("gbk", b.String())
}

func drainTogether(r *Reader, callers int) (all rows, errs []error) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			mine, err := drain(r)
			mu.Lock()
			defer mu.Unlock()
			all, errs = append(all, mine...), append(errs, err)
		})
	}
	wg.Wait()
	return all, errs
}

func TestSeveralCallers(t *testing.T) {
	files := []string{numbered(9000, 3), gzipped(numbered(5000, 700))}
	in := Input{Paths: save(t, files...), Layout: layout(noHeader, encoding("gbk")), Columns: columns("id int;text")}
	want := read(in, blockSize)
	if len(want.rejects) != 3007 || want.rejects[3006].String()[:10] != "b.dat:9799" {
		t.Fatalf("%d rejects, %v", len(want.rejects), want.err)
	}
	slices.SortFunc(want.rows, slices.Compare)
	for _, size := range []int{50, 4000, 70_000} {
		var rejects []Reject
		var loaded, bytes atomic.Int64
		in.OnReject = func(r Reject) error { rejects = append(rejects, r); return nil }
		in.OnProgress = func(rows, n int64) { loaded.Add(rows); bytes.Add(n) }
		r, err := open(in, size)
		if err != nil {
			t.Fatal(err)
		}
		got, errs := drainTogether(r, 8)
		if slices.SortFunc(got, slices.Compare); errors.Join(errs...) != nil || !sameRows(got, want.rows) {
			t.Errorf("blocks of %d: %d rows, want %d; errors %v", size, len(got), len(want.rows), errs)
		}
		if fmt.Sprint(rejects) != fmt.Sprint(want.rejects) || r.Totals() != want.totals {
			t.Errorf("blocks of %d: the rejects or totals (%+v) differ from one caller's", size, r.Totals())
		}
		if loaded.Load() != int64(len(got)) || bytes.Load() != int64(len(files[0])+len(files[1])) {
			t.Errorf("blocks of %d: progress is %d rows and %d bytes", size, loaded.Load(), bytes.Load())
		}
	}
}

func TestAnErrorFromOnRejectStopsEveryCaller(t *testing.T) {
	tooMany, calls := errors.New("too many"), 0
	r, err := open(Input{
		Paths: save(t, numbered(9000, 10)), Layout: layout(noHeader, encoding("gbk")), Columns: columns("id int;text"),
		OnReject: func(Reject) error {
			if calls++; calls == 50 {
				return tooMany
			}
			return nil
		},
	}, 300)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	_, errs := drainTogether(r, 8)
	if calls != 50 || slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, tooMany) }) {
		t.Errorf("%d calls, errors %v", calls, errs)
	}
}

func TestARejectIsAnErrorWithoutOnReject(t *testing.T) {
	r, err := Open(Input{Paths: save(t, "a\nx\n"), Layout: layout(), Columns: columns("a int")})
	if err != nil {
		t.Fatal(err)
	}
	_, err = drain(r)
	wantError(t, err, `a.dat:2: column a: "x" is not an integer`)
}

func TestAClosedReaderDoesNotLookFinished(t *testing.T) {
	r, err := Open(Input{Paths: save(t, "a\nx\n"), Layout: layout()})
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	if _, err := r.Next(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Next gives %v", err)
	}
}

func TestAnUnclosedQuoteIsRefusedEarly(t *testing.T) {
	in := Input{Paths: save(t, "a,b\n1,\"x\n"+strings.Repeat("2,y\n", 1<<20)), Layout: layout(func(l *Layout) { l.MaxRecord = 100_000 })}
	got := read(in, 1000)
	if wantError(t, got.err, "a.dat:2: the quote"); got.totals.Bytes > 200_000 {
		t.Errorf("%d bytes were read", got.totals.Bytes)
	}
}

func TestChecksum(t *testing.T) {
	seen := map[string]bool{}
	for _, files := range [][]string{{"1\n2\n"}, {"1\n", "2\n"}, {"2\n", "1\n"}, {"1\n2\n", ""}, {gzipped("1\n") + gzipped("2\n")}} {
		paths := save(t, files...)
		sum, err := Checksum(paths)
		got := readEveryWay(t, Input{Paths: paths, Layout: layout(noHeader), Columns: columns("a")})
		if want := (Totals{2, 0, int64(len(strings.Join(files, ""))), sum}); err != nil || got.totals != want {
			t.Errorf("%q: totals are %+v, want %+v (%v)", files, got.totals, want, err)
		}
		if seen[sum] || !regexp.MustCompile(`^xxh3:[0-9a-f]{32}$`).MatchString(sum) {
			t.Errorf("%q: the checksum %s is malformed or not its own", files, sum)
		}
		seen[sum] = true
	}
}

func TestDamagedGzip(t *testing.T) {
	whole := gzipped(strings.Repeat("1,2\n", 20_000))
	in := Input{Layout: layout(noHeader), Columns: columns("a;b")}
	for n := 3; n < len(whole); n++ {
		in.Paths = save(t, whole[:n])
		if err := read(in, blockSize).err; err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "a.dat: the gzip data is truncated") {
			t.Fatalf("%d of %d bytes give %v", n, len(whole), err)
		}
	}
	in.Paths = save(t, whole[:len(whole)-6]+"\x00\x00"+whole[len(whole)-4:])
	wantError(t, read(in, blockSize).err, "damaged")
}
