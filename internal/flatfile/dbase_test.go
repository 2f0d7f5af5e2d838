package flatfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// dbf makes a table. Its fields are "NAME TYPE SIZE [DECIMALS [FLAGS]]; ...", and each record starts with its mark.
func dbf(version, mark byte, fields string, records ...string) string {
	header, size := make([]byte, dbaseEntry), 1
	for field := range strings.SplitSeq(fields, "; ") {
		var name, kind string
		entry := make([]byte, dbaseEntry)
		_, _ = fmt.Sscan(field, &name, &kind, &entry[16], &entry[17], &entry[18])
		copy(entry, name)
		entry[11], size = kind[0], size+int(entry[16])
		header = append(header, entry...)
	}
	header = append(header, '\r')
	header[0], header[29] = version, mark
	binary.LittleEndian.PutUint32(header[4:], uint32(len(records)))
	binary.LittleEndian.PutUint16(header[8:], uint16(len(header)))
	binary.LittleEndian.PutUint16(header[10:], uint16(size))
	return string(header) + strings.Join(records, "") + "\x1A"
}

func format(f Format, options ...option) Layout {
	return layout(append([]option{func(l *Layout) { *l = DefaultLayout(f) }}, options...)...)
}

func little(values ...any) (text string) {
	for _, v := range values {
		b, _ := binary.Append(nil, binary.LittleEndian, v)
		text += string(b)
	}
	return text
}

// saveAs writes files, given as a name and its content in turn, and returns their paths.
func saveAs(t testing.TB, files ...string) (paths []string) {
	t.Helper()
	for i, dir := 0, t.TempDir(); i < len(files); i += 2 {
		paths = append(paths, filepath.Join(dir, files[i]))
		if err := os.WriteFile(paths[i/2], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func wantRows(t *testing.T, got result, want rows) {
	t.Helper()
	if got.err != nil || len(got.rejects) > 0 || !sameRows(got.rows, want) {
		t.Errorf("rows are %q (%v, %v), want %q", got.rows, got.rejects, got.err, want)
	}
}

func wantColumns(t *testing.T, in Input, want string) {
	t.Helper()
	r, err := Open(in)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var got []string
	for _, c := range r.Columns() {
		got = append(got, c.Name+" "+c.Type.String())
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("columns are %s\nwant        %s", strings.Join(got, "; "), want)
	}
}

const tradeFields = "CODE C 6; PRICE N 7 2; DAY D 8; OK L 1"

var trades = dbf(3, 0, tradeFields, " 000001  12.5020260102T", "*000002   1.0020260102F", "                      ?", "  A     -0.07 00000000n")

var foxPro = dbf(0x32, 0, "I I 4 0 2; Y Y 8; B B 8; T T 8; V V 4 0 2; _NullFlags 0 1",
	" "+little(int32(-7), int64(-12345), math.Float64bits(0.1), int32(2461043), int32(54245250))+"ab \x02\x02",
	" "+little(int32(9), int64(0), 0.0, int64(0))+"abcd\x01",
	" "+little(int32(0), int64(math.MaxInt64), 0.0, int64(0))+"    \x04")

func TestDBase(t *testing.T) {
	l, want := format(DBase), rows{{"000001", "12.50", "2026-01-02", "true"}, {null, null, null, null}, {" A", "-0.07", null, "false"}}
	name := func(mark byte, encoding, text string) string {
		return dbf(3, mark, "NAME C 24", fmt.Sprint(" ", (encoded(encoding, text) + strings.Repeat(" ", 24))[:24]))
	}
	runExamples(t, []example{
		{name: "its own types, without deleted records", layout: l, file: trades, rows: want},
		{name: "no end mark", layout: l, file: strings.TrimSuffix(trades, "\x1A"), rows: want},
		{name: "leftovers after the end mark", layout: l, file: trades + strings.Repeat("x", 100), rows: want},
		{name: "compressed", layout: l, file: gzipped(trades), rows: want},
		{name: "no records", layout: l, file: dbf(3, 0, tradeFields)},
		{name: "declared types, in another order", layout: format(DBase, encoding("gbk")), columns: "ok;day date @DD/MM/YYYY;price double;code integer", file: trades,
			rows:    rows{{"T", "2026-01-02", "12.5", "1"}, {null, null, null, null}},
			rejects: []string{`a.dat:4: column code: "A" is not an integer (20 41 20 20 20 20 at offset 1 of the record)`}},
		{name: "dates kept as text and as numbers", layout: l, columns: "a date @DD/MM/YY;b date @DDMMYYYY", file: dbf(3, 0, "A C 8; B N 8", " 02/01/2612012026"),
			rows: rows{{"2026-01-02", "2026-01-12"}}},
		{name: "Visual FoxPro", layout: l, file: foxPro, rows: rows{
			{"-7", "-1.2345", "0.1", "2026-01-02 15:04:05.25", "ab"}, {null, "0.0000", "0", null, "abcd"}, {"0", "922337203685477.5807", "0", null, null}}},
		{name: "bad values", layout: format(DBase, encoding("gbk")), file: dbf(3, 0, tradeFields, "*      *******        T", "       *******        T", "              20260230T", " \x81            20260102T"),
			rejects: []string{"a.dat:2: column price: the number was too large for its field, and the sender wrote stars (2A 2A 2A 2A 2A 2A 2A at offset 7 of the record)",
				`a.dat:3: column day: "2026-02-30" is not a date`, `a.dat:4: column code: "\x81" is not valid gbk`}},

		{name: "marked GBK", layout: l, file: name(0x4D, "gbk", "赟鑫"), rows: rows{{"赟鑫"}}},
		{name: "unmarked GBK", layout: l, file: name(0, "gbk", "浦发银行"), rows: rows{{"浦发银行"}}},
		{name: "marked Western", layout: l, file: name(0x57, "windows-1252", "Crédit €"), rows: rows{{"Crédit €"}}},
		{name: "a wrong mark", layout: l, file: name(0x57, "gbk", "浦发银行"), err: "set encoding: gbk"},
		{name: "a wrong mark, overridden", layout: format(DBase, encoding("gbk")), file: name(0x57, "gbk", "浦发银行"), rows: rows{{"浦发银行"}}},
		{name: "unmarked Western", layout: l, file: name(0, "windows-1252", "Crédit"), err: "no code page mark"},
		{name: "unmarked Big5", layout: l, file: name(0, "big5", "台灣銀行"), err: "no code page mark"},
		{name: "unmarked UTF-8", layout: l, file: name(0, "utf-8", "浦发银行"), err: "set encoding: utf-8"},
		{name: "an unknown mark", layout: l, file: name(0x79, "gbk", "浦发银行"), err: "79, is not one"},

		{name: "cut short", layout: l, file: trades[:len(trades)-5], err: "says that it has 4 records, but it has 3"},
		{name: "too high a count", layout: l, file: trades[:4] + "\x05" + trades[5:], err: "says that it has 5 records, but it has 4"},
		{name: "too low a count", layout: l, file: trades[:4] + "\x00" + trades[5:], err: "says that it has 0 records, but it has 4"},
		{name: "cut in its header", layout: l, file: trades[:70], err: "ends inside its header"},
		{name: "sent as text", layout: l, file: strings.Replace(trades, "\r", "\r\n", 1), err: "a record cannot start with 0A"},
		{name: "empty", layout: l, file: "", err: "not a dBASE file"},
		{name: "text", layout: l, file: strings.Repeat("0,1\n", 20), err: "not a dBASE file"},
		{name: "read as text", layout: layout(), file: trades, err: "set format: dbase"},
		{name: "a changed structure", layout: l, columns: "code;prize;day;ok", file: trades,
			err: `a.dat: the header has the unknown column "PRICE" (did you mean "prize"?), and lacks column "prize"`},
		{name: "without its memo file", layout: l, file: dbf(0x83, 0, "NOTE M 10"), err: "a.dbt or .fpt has not come"},
	})
	wantColumns(t, Input{Paths: save(t, trades), Layout: l}, "code varchar(6); price decimal(6,2); day date; ok boolean")
}

func TestMemos(t *testing.T) {
	block := func(size int, text string) string { return text + strings.Repeat("\x00", size-len(text)) }
	third := dbf(0x83, 0x4D, "NOTE M 10", "          1", "*         9", "           ", "          2")
	for name, files := range map[string][]string{
		"dBASE III": {"a.dbf", third, "a.dbt", block(512, "") + block(512, "one\r\n\x1A\x1A") + encoded("gbk", "二") + "\x1A"},
		"dBASE IV": {"A.DBF", "\x8B" + third[1:], "A.DBT", block(64, block(20, "")+"\x40") +
			block(64, "\xFF\xFF\x08\x00\x0D\x00\x00\x00one\r\nold") + "\xFF\xFF\x08\x00\x0A\x00\x00\x00" + encoded("gbk", "二")},
		"FoxPro": {"a.dbf", dbf(0x30, 0x7A, "NOTE M 4", " \x08\x00\x00\x00", " \x00\x00\x00\x00", " \x09\x00\x00\x00"), "a.fpt", block(512, block(7, "")+"\x40") +
			block(64, "\x00\x00\x00\x01\x00\x00\x00\x05one\r\n") + "\x00\x00\x00\x01\x00\x00\x00\x02" + encoded("gbk", "二")},
	} {
		t.Run(name, func(t *testing.T) {
			paths := saveAs(t, files...)
			for _, given := range [][]string{paths[:1], paths, save(t, zipped(files...)), save(t, gzipped(tarred(files...)))} {
				got := readEveryWay(t, Input{Paths: given, Layout: format(DBase)})
				if wantRows(t, got, rows{{"one\r\n"}, {null}, {"二"}}); got.totals.Checksum != checksumOf(t, given) {
					t.Errorf("the checksums of %s differ", given)
				}
			}
			before := checksumOf(t, paths[:1])
			if err := os.Truncate(paths[1], int64(len(files[3])-1)); err != nil {
				t.Fatal(err)
			}
			got := readEveryWay(t, Input{Paths: paths[:1], Layout: format(DBase)})
			if len(got.rejects) != 1 || !strings.Contains(got.rejects[0].Reason, "it was cut short") || got.totals.Checksum == before {
				t.Errorf("a short memo file gives %+v", got)
			}
		})
	}
}

func checksumOf(t *testing.T, paths []string) string {
	t.Helper()
	sum, err := Checksum(paths)
	if err != nil {
		t.Fatal(err)
	}
	return sum
}
