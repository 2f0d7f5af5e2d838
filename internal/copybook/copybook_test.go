package copybook_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"dayend/internal/copybook"
	"dayend/internal/schema"
)

func describe(l copybook.Layout, err error) string {
	if e, ok := errors.AsType[*copybook.Error](err); ok {
		return fmt.Sprintf("%d: %s", e.Line, e.Msg)
	}
	var parts []string
	for _, c := range l.Columns {
		parts = append(parts, fmt.Sprintf("%s %s %d+%d", c.Name, c.Type, c.Field.At, c.Field.Size))
	}
	return fmt.Sprintf("%s / %d", strings.Join(parts, ", "), l.Size)
}

var copybooks = map[string]string{
	"000100* 账户\r\n000200 01  acct.\r\n000300     05 acct-no   pic x(8)  value 'A. B'." + strings.Repeat(" ", 25) + "ACCT0001\r\n" +
		"CR1234        88 closed values 1 thru 3, 9.\r\n000400     05 pic x. *> spare\r\n000500     05 bal pic s9(7)v99\r\n000600        usage is computational-3.": "acct_no varchar(8) 0+8, bal decimal(9,2) 9+5 / 14",
	"05 A PIC X.\n05 B COMP-3 OCCURS 2 TIMES INDEXED BY I.\n 10 C PIC 9(3).\n 10 D PIC 9 OCCURS 2": "a varchar(1) 0+1, c_1 integer 1+2, d_1_1 integer 3+1, d_1_2 integer 4+1, c_2 integer 5+2, d_2_1 integer 7+1, d_2_2 integer 8+1 / 9",
	"01 R. 05 A PIC X(2). 05 B REDEFINES A PIC 9(4). 05 C PIC X.":                                  "a varchar(2) 0+2, c varchar(1) 4+1 / 5",
	"01 R. 05 HOME. 10 CITY PIC X. 05 WORK. 10 CITY PIC X.":                                        "home_city varchar(1) 0+1, work_city varchar(1) 1+1 / 2",
	"01 R.\n05 A PIC X\n05 B PIC X.":                                                               "2: this entry does not end with a period",
	"01 R.\n05 A PIC X VALUE SPACE\n05 B PIC X.":                                                   "2: this entry does not end with a period",
	"01 R.\n05 A PIC 9 COMP SYNC.":                                                                 "2: SYNC adds slack bytes that differ by compiler; write them as FILLER instead",
	"01 R.\n05 A PIC X COMP-3.":                                                                    "2: PIC X is not a number, so it cannot be COMP-3",
	"01 R.\n05 A PIC 9(40).":                                                                       "2: a number has at most 38 digits",
	"01 R.\n05 A PIC Q.":                                                                           `2: "Q" is not a picture`,
	"01 R.\n05 A PIC X.\n05 B PIC X.\n05 C REDEFINES A PIC X.":                                     "4: C redefines A, which is not the item before it",
	"01 R.\n05 A PIC X OCCURS 5 DEPENDING ON N.":                                                   "2: A depends on N, but it has no field N",
	"01 R.\n05 A OCCURS 9999. 10 B OCCURS 999. 15 C PIC X.":                                        "2: the record has more than 10000 columns",
	"01 A. 05 X PIC X.\n01 B. 05 Y PIC X.":                                                         "2: it has several records; say which are loaded, as in when: {a: always}",
	"01 R.\n05 A PIC X.\n88 OK VALUE 'Y'\n05 B PIC X.":                                             "3: this entry does not end with a period",
	"01 R SIGN LEADING SEPARATE. 05 A PIC S9. 05 B PIC S9 SIGN TRAILING.":                          "a integer 0+2, b integer 2+1 / 3",
	"01 R.\n05 A PIC 9(4) USAGE NATIONAL.":                                                         "2: PIC 9(4) is NATIONAL, with two bytes to a character; write it as PIC N or G",
	"000100 05 A PIC X(4) VALUE '有效'." + strings.Repeat(" ", 37) + "00000010\n000200 05 B PIC X.":  "a varchar(4) 0+4, b varchar(1) 4+1 / 5",
	"COPY ACCT.":      "1: paste in what this COPY names",
	"      * nothing": "0: it describes no record",
}

func TestRead(t *testing.T) {
	for text, want := range copybooks {
		if got := describe(copybook.Read(text, nil)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestDoubleByteText(t *testing.T) {
	l, err := copybook.Read("05 A PIC N. 05 B PIC N USAGE DISPLAY-1. 05 C PIC G DISPLAY-1. 05 D PIC N NATIONAL.", nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []schema.Storage{schema.National, schema.Graphic, schema.Graphic, schema.National} {
		if c := l.Columns[i]; c.Field.Storage != want {
			t.Errorf("%s is %s, want %s", c.Name, c.Field.Storage, want)
		}
	}
}

var listings = map[string]string{
	"\ufeffT\tNAME\t20\t\t\t户名\tA\r\n\r\nT\tBAL\t8\t15\t2\t余额\tp\t\r\nT\tN\t2\t4\t0\t\tB\r\n": "name varchar(20) 0+20, bal decimal(15,2) 20+8, n integer 28+2 / 30",
	"T\tBAL\t15\t15\t2\t余额\tP":           "1: a packed number of 15 digits, 2 of them decimals, is not 15 bytes long",
	"T\tA\t1\t\t\t\tA\nU\tB\t1\t\t\t\tA": "2: it describes both T and U; give each table a file of its own",
	"T\tG\t8\t\t\t\tG":                   "g varchar(4) 0+8 / 8",
	"T,A,1,0,0,x,A":                      "1: expected 7 values between tabs (table, field, bytes, digits, decimals, title, type), found 1",
}

func TestReadDDS(t *testing.T) {
	for text, want := range listings {
		if got := describe(copybook.ReadDDS(text)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// fuzz holds a reader to giving only fields that lie inside their record and have names of their own.
func fuzz(f *testing.F, seeds map[string]string, read func(string) (copybook.Layout, error)) {
	for text := range seeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := read(text)
		names := map[string]bool{}
		for i := 0; err == nil && i < len(l.Columns); i++ {
			c := l.Columns[i]
			if c.Field.At < 0 || c.Field.Size < 1 || c.Field.At+c.Field.Size > l.Size || names[c.Name] {
				t.Fatal(describe(l, nil))
			}
			names[c.Name] = true
		}
	})
}

func FuzzRead(f *testing.F) {
	fuzz(f, copybooks, func(text string) (copybook.Layout, error) { return copybook.Read(text, nil) })
}

func FuzzReadDDS(f *testing.F) { fuzz(f, listings, copybook.ReadDDS) }
