package flatfile

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

const accountColumns = "id bigint; account varchar(20); name varchar(20); address varchar(60); branch char(4); product varchar(10);" +
	"balance decimal(15,2); rate decimal(7,4); term integer; opened date; changed timestamp; note varchar(40)"

// accounts returns records of about 130 bytes in GBK, with text of uneven lengths.
func accounts(count int, quote string) string {
	random := rand.New(rand.NewPCG(1, 2))
	common := []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗北京上海广州深圳市区路街号楼室东南西中华人民银行储蓄存款东東账户")
	chinese := func(least, most int) string {
		text := make([]rune, least+random.IntN(most-least+1))
		for i := range text {
			text[i] = common[random.IntN(len(common))]
		}
		return string(text)
	}
	var b strings.Builder
	for i := range count {
		day, note := time.Unix(1e9+random.Int64N(7e8), 0).UTC(), ""
		if random.IntN(3) == 0 {
			note = quote + chinese(2, 8) + quote
		}
		fmt.Fprintf(&b, "%d|%s|%s|%s|%s|%s|%d.%02d|%d.%04d|%d|%s|%s|%s\n", 1e6+i,
			fmt.Sprintf("%s6222%012d%[1]s", quote, random.Int64N(1e12)), quote+chinese(2, 3)+quote,
			fmt.Sprintf("%s%s%d号%[1]s", quote, chinese(6, 16), random.IntN(999)),
			fmt.Sprintf("%s%04d%[1]s", quote, random.IntN(9999)), quote+chinese(2, 4)+quote,
			random.IntN(1e6), random.IntN(100), random.IntN(9), random.IntN(1e4), random.IntN(360),
			day.Format("20060102"), day.Format(time.DateTime), note)
	}
	return b.String()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRead reads 2 million rows of 12 columns.
func BenchmarkRead(b *testing.B) {
	const rowsInFile, files = 200_000, 10
	for _, c := range []struct{ name, encoding, delimiter, quote string }{
		{"gbk", "gbk", "|", ""},
		{"gbk long delimiter", "gbk", "|+|", ""},
		{"gbk quoted", "gbk", ",", `"`},
		{"utf-8", "utf-8", "|", ""},
		{"utf-16", "utf-16le", "|", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			content := encoded(c.encoding, strings.ReplaceAll(accounts(rowsInFile, c.quote), "|", c.delimiter))
			b.SetBytes(int64(files * len(content)))
			in := Input{Layout: layout(noHeader, encoding(c.encoding), delimiter(c.delimiter)), Columns: columns(accountColumns)}
			for path := save(b, content)[0]; len(in.Paths) < files; {
				in.Paths = append(in.Paths, path)
			}
			start := cpuTime(b)
			for b.Loop() {
				r, err := Open(in)
				for err == nil {
					_, err = r.Next()
				}
				if !errors.Is(err, io.EOF) || r.Totals().Records != rowsInFile*files {
					b.Fatal(err)
				}
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
