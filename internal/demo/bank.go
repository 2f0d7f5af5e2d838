package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"dayend/internal/calendar"
)

// bank is the source system. It is the same bank on every machine.
type bank struct {
	*rand.Rand
	branches  []branch
	customers []customer
	accounts  []account
	serial    int // the last number given to anything
}

type branch struct{ code, name, city string }

type customer struct {
	id                 int
	name, phone, grade string
	opened             calendar.Date
}

type account struct {
	number, branch, product string
	customer                int
	balance                 fen
}

// fen is money, in hundredths of a yuan.
type fen int64

func (f fen) String() string {
	if f < 0 {
		return "-" + (-f).String()
	}
	return fmt.Sprintf("%d.%02d", f/100, f%100)
}

// suspense is each city's branch for the accounts whose own is not known.
var suspense = []branch{{"0199", "北京待清理", "北京"}, {"0299", "上海待清理", "上海"}, {"0399", "深圳待清理", "深圳"}}

var grades = []string{"普通", "普通", "普通", "金卡", "白金"}

func newBank() *bank {
	b := &bank{Rand: rand.New(rand.NewPCG(2026, 1)), serial: 100000}
	for i, city := range []string{"北京", "上海", "深圳"} {
		for j, name := range []string{"分行营业部", "高新区支行"} {
			b.branches = append(b.branches, branch{fmt.Sprintf("%02d%02d", i+1, j+1), city + name, city})
		}
	}
	for range 2000 {
		b.welcome(First - calendar.Date(1+b.IntN(3000)))
	}
	return b
}

func pick[T any](b *bank, from []T) *T { return &from[b.IntN(len(from))] }

func (b *bank) next() int {
	b.serial++
	return b.serial
}

func (b *bank) phone() string { return fmt.Sprintf("100%08d", b.IntN(1e8)) } // no network has this prefix

func (b *bank) welcome(date calendar.Date) {
	name := string([]rune{*pick(b, []rune("王李张刘陈杨黄赵吴周")), *pick(b, []rune("明华建文志晓海春")), *pick(b, []rune("伟芳娜敏静磊洋勇堃喆"))})
	c := customer{b.next(), name, b.phone(), *pick(b, grades), date}
	b.customers = append(b.customers, c)
	for _, product := range []string{"活期", "定期", "理财"}[:1+b.IntN(3)] {
		b.accounts = append(b.accounts, account{fmt.Sprintf("9900%012d", b.next()), pick(b, b.branches).code, product, c.id, fen(b.IntN(2e7))})
	}
}

// close does a day's business, and returns the day's files by name.
func (b *bank) close(date calendar.Date) map[string]string {
	for range 10 {
		b.welcome(date)
		pick(b, b.customers).phone = b.phone()
		pick(b, b.customers).grade = *pick(b, grades)
		at := 1 + b.IntN(len(b.accounts)-1)
		b.accounts = slices.Delete(b.accounts, at, at+1)
	}
	if date == Last {
		b.branches[1].name = "北京中关村支行"
		b.accounts[1].branch, b.accounts[2].branch = "0207", "0207" // it is not in the branch file yet
		b.customers[3].phone = "1000000"
	}
	txns := b.trade(date)
	var branches, customers strings.Builder
	for _, br := range slices.Concat(b.branches, suspense) {
		fmt.Fprintf(&branches, "%s%s%s\n", br.code, runewidth.FillRight(br.name, 24), runewidth.FillRight(br.city, 8))
	}
	for _, c := range b.customers {
		fmt.Fprintf(&customers, "%d|+|%s|+|%s|+|%s|+|%s\n", c.id, c.name, c.phone, c.grade, c.opened.Compact())
	}
	day := "_" + date.Compact()
	return map[string]string{
		"branch" + day + ".dat": branches.String(), "customer" + day + ".dat": customers.String(),
		"account" + day + ".dat": unload(b.accounts), "txn" + day + ".csv": txns,
	}
}

// trade posts a day's transactions, and returns their file. The last day's has three bad records.
func (b *bank) trade(date calendar.Date) string {
	const count = 600
	var file strings.Builder
	file.WriteString("流水号,账号,交易时间,金额,摘要\r\n")
	for i := range count {
		a, amount, memo := pick(b, b.accounts), fen(1+b.IntN(5e5)), *pick(b, []string{"工资", "转入", "现金存入"})
		if i == 0 {
			a = &b.accounts[0] // the tour shows its history
		}
		if b.IntN(2) == 0 && amount <= a.balance {
			amount, memo = -amount, *pick(b, []string{"消费", "转出", `"水费,电费"`})
		}
		a.balance += amount
		posted := date.Time().Add(8*time.Hour + time.Duration(i)*time.Minute).Format(time.DateTime)
		fields := []string{fmt.Sprint(b.next()), a.number, posted, amount.String(), memo}
		switch {
		case date != Last:
		case i == 17:
			fields[3] = "125O.00"
		case i == 230:
			fields[2] = "2026-02-30 11:50:00"
		case i == 411:
			fields = fields[:3]
		}
		file.WriteString(strings.Join(fields, ",") + "\r\n")
	}
	return file.String()
}

// miskeyedAccounts is the account file with a balance ten thousand times too large.
func (b *bank) miskeyedAccounts() string {
	accounts := slices.Clone(b.accounts)
	accounts[0].balance *= 10000
	return unload(accounts)
}

func unload(accounts []account) string {
	var file strings.Builder
	for _, a := range accounts {
		fmt.Fprintf(&file, "%s|+|%d|+|%s|+|%s|+|%s\n", a.number, a.customer, a.branch, a.product, a.balance)
	}
	return file.String()
}
