package flatfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dayend/internal/schema"
)

// null stands for NULL in expected rows.
const null = "∅"

type rows = [][]string

// columns reads "name type; name type @format; name type #width".
func columns(spec string) schema.Columns {
	var cs schema.Columns
	for item := range strings.SplitSeq(spec, ";") {
		if item == "" {
			continue
		}
		var c schema.Column
		var width string
		item, width, _ = strings.Cut(strings.TrimSpace(item), " #")
		item, c.Format, _ = strings.Cut(item, " @")
		c.Name, item, _ = strings.Cut(item, " ")
		c.Width, _ = strconv.Atoi(width)
		var err error
		if item == "" {
			c.Type = schema.Text
		} else if item == "binary" {
			c.Type.Kind = schema.Binary
		} else if c.Type, err = schema.ParseType(item); err != nil {
			panic(err)
		}
		cs = append(cs, c)
	}
	return cs
}

// option changes the default layout of a delimited file.
type option func(*Layout)

func encoding(name string) option { return func(l *Layout) { l.Encoding = name } }
func delimiter(d string) option   { return func(l *Layout) { l.Delimiter = d } }
func recordEnd(end string) option { return func(l *Layout) { l.RecordEnd = end } }
func noHeader(l *Layout)          { l.Header = false }
func fixedWidth(l *Layout)        { *l = DefaultLayout(Fixed) }
func trailing(l *Layout)          { l.TrailingDelimiter = true }
func trim(l *Layout)              { l.Trim = true }
func backslash(l *Layout)         { l.Escape = `\` }

func layout(options ...option) Layout {
	l := DefaultLayout(Delimited)
	for _, change := range options {
		change(&l)
	}
	return l
}

// save writes each content to a file of its own: a.dat, b.dat and so on.
func save(t testing.TB, contents ...string) []string {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, content := range contents {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%c.dat", 'a'+i)))
		if err := os.WriteFile(paths[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// encoded converts with iconv alone.
func encoded(name, text string) string {
	cs, err := charsetNamed(name)
	if err != nil {
		panic(err)
	}
	b, ok := cs.encode(text)
	if !ok {
		panic(fmt.Sprintf("%q is not in %s", text, name))
	}
	return string(b)
}

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	z.Close()
	return b.String()
}

func cell(a arrow.Array, i int) string {
	if a.IsNull(i) {
		return null
	}
	switch a := a.(type) {
	case *array.Decimal64:
		return withPoint(strconv.FormatInt(int64(a.Value(i)), 10), a.DataType())
	case *array.Decimal128:
		return withPoint(a.Value(i).BigInt().String(), a.DataType())
	case *array.Timestamp:
		return a.Value(i).ToTime(arrow.Microsecond).Format("2006-01-02 15:04:05.999999")
	case *array.Time64:
		return a.Value(i).ToTime(arrow.Microsecond).Format("15:04:05.999999")
	case *array.Binary:
		return fmt.Sprintf("%x", a.Value(i))
	}
	return a.ValueStr(i)
}

func withPoint(number string, t arrow.DataType) string {
	scale := int(t.(arrow.DecimalType).GetScale())
	digits := strings.TrimPrefix(number, "-")
	sign := number[:len(number)-len(digits)]
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return strings.TrimSuffix(sign+digits[:len(digits)-scale]+"."+digits[len(digits)-scale:], ".")
}

func drain(r *Reader) (rows, error) {
	var all rows
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		if !batch.Schema().Equal(r.Columns().Arrow()) {
			return all, fmt.Errorf("a batch has the schema %s", batch.Schema())
		}
		for i := range int(batch.NumRows()) {
			var row []string
			for _, a := range batch.Columns() {
				row = append(row, cell(a, i))
			}
			all = append(all, row)
		}
		batch.Release()
	}
}

type result struct {
	names   []string
	rows    rows
	rejects []Reject
	totals  Totals
	err     error
}

func read(in Input, size int) (res result) {
	in.OnReject = func(r Reject) error {
		res.rejects = append(res.rejects, r)
		return nil
	}
	r, err := open(in, size)
	if err != nil {
		return result{err: err}
	}
	defer r.Close()
	res.rows, res.err = drain(r)
	res.names, res.totals = r.Columns().Names(), r.Totals()
	return res
}

// readEveryWay fails unless every block size gives the same result.
func readEveryWay(t *testing.T, in Input) result {
	t.Helper()
	want := read(in, blockSize)
	for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 16, 31, 64, 1000} {
		got := read(in, size)
		if fmt.Sprint(got.err) != fmt.Sprint(want.err) || want.err == nil && fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
			t.Fatalf("blocks of %d bytes give\n%+v\nbut one block gives\n%+v", size, got, want)
		}
	}
	if n := len(want.rejects); want.err == nil && (want.totals.Records != int64(len(want.rows)+n) || want.totals.Rejected != int64(n)) {
		t.Errorf("totals %+v do not add up to %d rows and %d rejects", want.totals, len(want.rows), n)
	}
	return want
}

func sameRows(a, b rows) bool { return slices.EqualFunc(a, b, slices.Equal) }

// example is a file and what reading it must give. Messages are matched in part.
type example struct {
	name    string
	layout  Layout
	columns string
	file    string
	rows    rows
	rejects []string
	err     string
}

func runExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := readEveryWay(t, Input{Paths: save(t, e.file), Layout: e.layout, Columns: columns(e.columns)})
			if e.err != "" || got.err != nil {
				wantError(t, got.err, e.err)
				return
			}
			if !sameRows(got.rows, e.rows) {
				t.Errorf("rows are %q, want %q", got.rows, e.rows)
			}
			if len(got.rejects) != len(e.rejects) {
				t.Fatalf("rejects are %v, want %q", got.rejects, e.rejects)
			}
			for i, r := range got.rejects {
				if !strings.Contains(r.String(), e.rejects[i]) {
					t.Errorf("reject is %s, want %s", r, e.rejects[i])
				}
				if !strings.HasPrefix(e.file[r.Offset:], string(r.Raw)) {
					t.Errorf("the file does not have %q at byte %d", r.Raw, r.Offset)
				}
			}
		})
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || want == "" || !strings.Contains(err.Error(), want) {
		t.Errorf("error is %v, want %q", err, want)
	}
}
