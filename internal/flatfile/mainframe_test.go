package flatfile

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dayend/internal/copybook"
)

// unhex reads bytes in hexadecimal, with blanks anywhere.
func unhex(text string) string {
	b, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}

type choices = map[string]copybook.Choice

func mainframe(t testing.TB, cobol string, when choices, options ...option) (Input, copybook.Layout) {
	t.Helper()
	record, err := copybook.Read(cobol, when)
	if err != nil {
		t.Fatal(err)
	}
	in := Input{Layout: DefaultLayout(Mainframe), Columns: record.Columns}
	in.Layout.Encoding, in.Layout.Size = "ibm037", record.Size
	for _, change := range options {
		change(&in.Layout)
	}
	return in, record
}

// outcome is a read's rows, rejects and error as one text, which is the same at every buffer size.
func outcome(t *testing.T, in Input, content string) string {
	t.Helper()
	in.Paths = save(t, content)
	var all []string
	for _, size := range []int{1, 7, blockSize} {
		var said []string
		in.OnReject = func(r Reject) error {
			if said = append(said, r.String()); content[r.Offset:][:len(r.Raw)] != string(r.Raw) {
				t.Errorf("the reject %s has other bytes", r)
			}
			return nil
		}
		r, err := open(in, size)
		var got rows
		if err == nil {
			got, err = drain(r)
			r.Close()
		}
		for _, row := range slices.Backward(got) {
			said = slices.Insert(said, 0, strings.Join(row, ","))
		}
		if err != nil {
			said = []string{err.Error()}
		}
		all = append(all, strings.Join(said, "; "))
	}
	if len(slices.Compact(all)) != 1 {
		t.Errorf("the buffer's size matters: %q", all)
	}
	return all[0]
}

func TestStoredValues(t *testing.T) {
	for _, c := range []struct{ clauses, encoding, bytes, want string }{
		{"PIC S9(4)", "latin-1", "30 30 32 4B", "-22"},
		{"PIC S9(3)V9", "latin-1", "20 31 32 7B", "12.0"},
		{"PIC SVPP9(5) COMP-3", "ibm037", "12 34 5C", "0.0012345"},
		{"PIC S9(5) COMP-3", "ibm037", "00 1C 2C", "a.dat:1: column f: this is not a packed number (00 1C 2C at offset 0 of the record)"},
		{"PIC S9(5) COMP-3", "ibm037", "12 34 56", "a.dat:1: column f: this is not a packed number (12 34 56 at offset 0 of the record)"},
		{"PIC S9(2)V99 COMP-3", "ibm037", "91 23 4D", `a.dat:1: column f: "-912.34" is out of range for a decimal(4,2) (91 23 4D at offset 0 of the record)`},
		{"PIC S9(3)PP COMP-3", "ibm037", "12 3D", "-12300"},
		{"PIC S9(25)V9(6) COMP-3", "ibm037", "12 34 56 78 90 12 34 56 78 90 12 34 56 78 90 1B", "-1234567890123456789012345.678901"},
		{"PIC S9(3) COMP-3", "ibm037", "40 40", null},
		{"PIC S99V9", "ibm037", "F1 F2 D3", "-12.3"},
		{"PIC S999 SIGN IS LEADING", "ibm037", "D1 F2 F3", "-123"},
		{"PIC S99 SIGN TRAILING SEPARATE CHARACTER", "ibm037", "F1 F2 60", "-12"},
		{"PIC S99 LEADING SEPARATE", "ibm037", "4E F1 F2", "12"},
		{"PIC 999", "ibm037", "F1 40 F3", "a.dat:1: column f: this is not a zoned number (F1 40 F3 at offset 0 of the record)"},
		{"PIC S9(4) COMP", "ibm037", "80 00", "-32768"},
		{"PIC 9(4) COMP-5", "ibm037", "FF FF", "65535"},
		{"PIC S9(7)V99 BINARY", "ibm037", "FF FF FF FB", "-0.05"},
		{"PIC S9(18) COMP", "ibm037", "80 00 00 00 00 00 00 00", "-9223372036854775808"},
		{"PIC 9(4) COMP", "ibm037", "40 40", "16448"},
		{"USAGE IS COMP-1", "ibm037", "C2 76 A0 00", "-118.625"},
		{"PIC -ZZ9.99", "ibm037", "60 40 40 F5 4B F2 F5", "-5.25"},
		{"PIC X(4)", "ibm037", "BA C1 40 00", "[A"},
		{"PIC X(2)", "ibm500", "4A C1", "[A"},
		{"PIC X(2)", "ibm1047", "AD C1", "[A"},
		{"PIC X(9)", "ibm935", hex.EncodeToString([]byte(encoded("ibm935", "A账户B "))), "A账户B"},
		{"PIC X(6)", "ibm937", hex.EncodeToString([]byte(encoded("ibm937", "帳戶"))), "帳戶"},
		{"PIC X(5)", "ibm1388", hex.EncodeToString([]byte(encoded("ibm1388", "堃喆")[:5])), "堃喆"},
		{"PIC G(3) DISPLAY-1", "ibm1388", hex.EncodeToString([]byte(encoded("ibm1388", "账户")[1:5])) + "4040", "账户"},
		{"PIC N(2)", "ibm037", "8D 26 00 20", "账"},
		{"PIC X(4)", "ibm037", "0E 5B CF 0F", "a.dat:1: column f: it has double-byte text, which ibm037 lacks; for Chinese, write ibm1388, ibm935 or ibm937 (0E 5B CF 0F at offset 0 of the record)"},
	} {
		in, _ := mainframe(t, "01 R. 05 F "+c.clauses+".", nil, encoding(c.encoding))
		if got := outcome(t, in, unhex(c.bytes)); got != c.want {
			t.Errorf("%s of %s\n got %s\nwant %s", c.clauses, c.bytes, got, c.want)
		}
	}
}

func TestDeclaredTypesAndNulls(t *testing.T) {
	for _, c := range []struct{ clauses, declared, nullText, bytes, want string }{
		{"PIC 9(4) COMP-3", "varchar(4)", "", "00 12 3F", "0123"},
		{"PIC 9(5) COMP-3", "text", "", "00 12 3F", "00123"},
		{"PIC 9(8) COMP-3", "date", "", "00 00 00 00 0C", null},
		{"PIC X(8)", "date", "", "F0 F0 F0 F0 F0 F0 F0 F0", null},
		{"PIC 9(6) COMP-3", "time", "", "00 00 00 0C", "00:00:00"},
		{"PIC S9(3) COMP-3", "", "-1", "00 1D", null},
		{"PIC S9(3) COMP-3", "", "-1", "00 1C", "1"},
		{"PIC S9(3)V99 COMP-3", "", "99.9", "09 99 0C", null},
		{"PIC S9(3) COMP-3", "", "00000000", "00 0C", "0"},
		{"PIC 9(3)", "", "000", "F0 F0 F0", null},
		{"PIC X(3)", "", "", "00 07 00 00 C1 C2 C3", "a.dat ends 1 bytes into a record, and seems to start with a length word; set length_word"},
	} {
		in, _ := mainframe(t, "01 R. 05 F "+c.clauses+".", nil)
		if c.nullText != "" {
			in.Layout.NullText = []string{c.nullText}
		}
		if c.declared != "" {
			in.Columns[0].Type = columns("f " + c.declared)[0].Type
		}
		if got := outcome(t, in, unhex(c.bytes)); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestFrames(t *testing.T) {
	const cobol = `
01 DETAIL. 05 KIND PIC X. 05 N PIC 9. 05 ITEM PIC X OCCURS 0 TO 2 DEPENDING ON N. 05 LAST PIC X.
01 OTHER.  05 KIND PIC X. 05 NOTE PIC X.
01 TRAILER. 05 FILLER PIC X. 05 TOTAL PIC 9(2).`
	in, record := mainframe(t, cobol, choices{"detail": {Field: "KIND", Values: []string{"D"}}, "other": {Field: "kind", Values: []string{"O"}}}, encoding("latin-1"))
	in.Layout.LengthWord, in.Layout.Skip, in.Layout.Trailer = Inclusive, 1, 1
	in.Layout.Count, _ = record.Field("total")
	file := func(records ...string) (all string) {
		for _, r := range records {
			all += string([]byte{0, byte(4 + len(r)), 0, 0}) + r
		}
		return all
	}
	for content, want := range map[string]string{
		file("H", "D2abz", "D0z", "Ox", "T03"):        "D,2,a,b,z,∅,∅; D,0,∅,∅,z,∅,∅; ∅,∅,∅,∅,∅,O,x",
		file("H", "T00"):                              "",
		file("H", "Xx", "D3abz", "D2a", "T03"):        `a.dat:2: KIND is "X", for which when names no layout; a.dat:3: N is "3", not from 0 to 2; a.dat:4: column item_2: the record ends after 3 bytes, and this field after 4`,
		file("H", "D2abzz", "T01"):                    "a.dat:2: the record has 6 bytes, and its layout at most 5",
		file("H", "D0z", "T03"):                       "a.dat says that it has 3 records, but it has 1; if it counts its header and trailer too, set count_all: true",
		file("H", "D0z", "T02"):                       "a.dat says that it has 2 records, but it has 1",
		file("H", "D0z", "D1az"):                      "a.dat: its count, 31 61, is not a number; it may have been cut short",
		file("H", "D0z", "T01")[:15]:                  "a.dat ends 3 bytes into a record: it was cut short, or length_word is not inclusive",
		file("H"):                                     "a.dat ends before its trailer",
		file("H", "D0z") + "plain text" + file("T01"): "a.dat:3: at byte 12: 70 6C 61 69 is not a length word; check length_word, and that the file was sent in binary with them",
	} {
		if got := outcome(t, in, content); got != want {
			t.Errorf("%q\n got %s\nwant %s", content, got, want)
		}
	}
}

// publicRows reads another project's file by its copybook.
func publicRows(t *testing.T, dir, cobol, data string, when choices, adjust func(*Layout, copybook.Layout)) (rows, []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, cobol))
	if err != nil {
		t.Fatal(err)
	}
	in, record := mainframe(t, string(text), when)
	if in.Paths = []string{filepath.Join(dir, data)}; adjust != nil {
		adjust(&in.Layout, record)
	}
	in.OnReject = func(r Reject) error { t.Log(r); return nil } // callers count the rows
	r, err := Open(in)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	got, err := drain(r)
	if err != nil {
		t.Fatal(err)
	}
	return got, in.Columns.Names()
}

// plainly drops what differs only in how a number or a blank is written.
func plainly(value string) string {
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value = strings.TrimLeft(value, "0")
	}
	return strings.TrimSpace(strings.ReplaceAll(value, null, ""))
}

func leaves(object map[string]any, into map[string]string) {
	for name, value := range object {
		if group, ok := value.(map[string]any); ok {
			leaves(group, into)
		} else {
			into[strings.ToLower(name)] = plainly(fmt.Sprint(value))
		}
	}
}

func TestCobrixFiles(t *testing.T) {
	dir := filepath.Join(publicData(t, "cobrix"), "data")
	by := func(field, value string) copybook.Choice {
		return copybook.Choice{Field: field, Values: []string{value}}
	}
	for _, c := range []struct {
		cobol, data, expected string
		records               int
		when                  choices
		adjust                func(*Layout, copybook.Layout)
	}{
		{"test3_copybook.cob", "test3_data/TRAN2.AUG31.DATA.dat", "test3_expected/test3.txt", 1000, nil, nil},
		{"test13a_file_header_footer.cob", "test13a_data/TRAN2.JUN24.DATA.dat", "test13_expected/test13a.txt", 50, nil,
			func(l *Layout, _ copybook.Layout) { l.SkipBytes, l.TrailerBytes = 10, 12 }},
		// Its sixth record has blank numbers, one of which is expected as 0. Its seventh has letters in them, and is a reject here.
		{"test19_display_num.cob", "test19_display_num/data.dat", "test19_display_num_expected/test19.txt", 6, nil, nil},
		{"test5_copybook.cob", "test5b_data/COMP.DETAILS.FEB02.DATA.RDW.BE.dat", "test5_expected/test5b.txt", 1000,
			choices{"static_details": by("segment-id", "C"), "contacts": by("segment-id", "P"), "taxpayer_str": by("taxpayer-type", "A"), "taxpayer_num": by("taxpayer-type", "N")},
			func(l *Layout, _ copybook.Layout) { l.LengthWord = Exclusive }},
	} {
		got, names := publicRows(t, dir, c.cobol, c.data, c.when, c.adjust)
		expected, err := os.ReadFile(filepath.Join(dir, c.expected))
		if err != nil || len(got) != c.records {
			t.Fatal(c.data, len(got), err)
		}
		for line := range strings.Lines(string(expected)) {
			if strings.Contains(line, `"WS_DATE_ALPHA"`) && !strings.Contains(line, `"WS_DATE_NUM"`) {
				continue
			}
			var object map[string]any
			decoder, want := json.NewDecoder(strings.NewReader(line)), map[string]string{}
			if decoder.UseNumber(); decoder.Decode(&object) != nil {
				t.Fatal(line)
			}
			leaves(object, want)
			if !slices.ContainsFunc(got, func(row []string) bool {
				for i, name := range names { // the expected rows have every redefinition, whether it applies or not
					if plainly(row[i]) != want[name] && (row[i] != null || c.when == nil) {
						return false
					}
				}
				return true
			}) {
				t.Errorf("%s lacks %s", c.data, line)
			}
		}
	}
}

func TestMainframeDataUtilitiesFiles(t *testing.T) {
	dir := publicData(t, "mainframe-data-utilities")
	compare := func(got rows, expected string, skip int) {
		text, err := os.ReadFile(filepath.Join(dir, "sample-data", expected))
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")[skip:]
		if err != nil || len(got) != len(lines) {
			t.Fatal(expected, len(got), err)
		}
		values := func(cells []string) (kept []string) {
			for _, cell := range cells {
				if cell != null && strings.TrimSpace(cell) != "" {
					kept = append(kept, plainly(cell))
				}
			}
			return kept
		}
		for i, line := range lines {
			if !slices.Equal(values(got[i]), values(strings.Split(line, "|"))) {
				t.Errorf("got %q, want %s", got[i], line)
			}
		}
	}
	when := choices{"client_main": {Field: "client-type", Values: []string{"1"}}, "client_address": {Field: "client-type", Values: []string{"2"}}}
	got, _ := publicRows(t, dir, "LegacyReference/COBKS05.cpy", "sample-data/CLIENT.EBCDIC.txt", when, func(l *Layout, record copybook.Layout) {
		l.Skip = 1
		l.Count, _ = record.Field("client-record-count")
	})
	compare(got, "CLIENT.ASCII.txt", 1)
	got, _ = publicRows(t, dir, "LegacyReference/COBVBFM2.cpy", "sample-data/COBVBFM2.EBCDIC.txt", nil, func(l *Layout, _ copybook.Layout) { l.LengthWord = Inclusive })
	compare(got, "COBVBFM2.ASCII.txt", 0)
}

// FuzzMainframe reads any bytes by any copybook. Every record must be loaded or rejected.
func FuzzMainframe(f *testing.F) {
	f.Add("01 R. 05 N PIC 9. 05 T OCCURS 0 TO 2 DEPENDING ON N. 10 P PIC S9V9 COMP-3. 05 X PIC X(4). 05 B PIC S9(4) COMP.", []byte("\xF1\x01\x2C\x0E\x5B\xCF\x0F\x00\x01\x40\x40"), false)
	f.Add("01 R. 05 Z PIC S99 LEADING SEPARATE. 05 G PIC G. 05 F COMP-2.", []byte("\x00\x11\x00\x00\x60\xF1\xF2\x40\x40\x41\x10\x00\x00\x00\x00\x00\x00"), true)
	f.Fuzz(func(t *testing.T, cobol string, data []byte, varies bool) {
		if record, err := copybook.Read(cobol, nil); err != nil || len(record.Columns) > 100 {
			return
		}
		in, _ := mainframe(t, cobol, nil, encoding("ibm1388"))
		if in.Paths, in.OnReject = save(t, string(data)), func(Reject) error { return nil }; varies {
			in.Layout.LengthWord = Inclusive
		}
		r, err := Open(in)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		got, err := drain(r)
		if totals := r.Totals(); err == nil && (int64(len(got))+totals.Rejected != totals.Records || !varies && totals.Records != int64(len(data)/in.Layout.Size)) {
			t.Errorf("%d rows and %+v", len(got), totals)
		}
	})
}
