package scalar_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"dayend/internal/teradata/scalar"
	"dayend/internal/warehouse"
	"dayend/internal/warehouse/warehousetest"
)

// sample is some values of one type, as constants and as a column.
type sample struct {
	constants []scalar.Value
	column    scalar.Value
}

func newSample(r *scalar.Rules, name string, typ scalar.Type, constants []scalar.Value) sample {
	for i, c := range constants {
		constants[i] = r.Convert(c, typ, scalar.Assign)
	}
	return sample{constants, scalar.Value{SQL: "t." + name, Type: typ}}
}

// ask returns what the engine makes of sql in each of these rows of the samples.
func ask(t *testing.T, s warehouse.Session, r *scalar.Rules, sql string, rows []int, samples ...sample) ([]string, error) {
	if r.Err != nil {
		t.Fatal(r.Err)
	}
	names, tuples := "i", make([]string, len(rows))
	for _, sample := range samples {
		names += ", " + strings.TrimPrefix(sample.column.SQL, "t.")
	}
	for i, row := range rows {
		tuples[i] = fmt.Sprint(row)
		for _, sample := range samples {
			tuples[i] += fmt.Sprintf(", CAST(%s AS %s)", sample.constants[row].SQL, r.EngineType(sample.column.Type))
		}
	}
	result, err := warehouse.Rows(t.Context(), s, fmt.Sprintf("SELECT %s FROM (SELECT * FROM (VALUES (%s)) AS v(%s) OFFSET 0) AS t ORDER BY i", sql, strings.Join(tuples, "), ("), names))
	answers := make([]string, len(result))
	for i, row := range result {
		answers[i] = row.Strings()[0]
	}
	return answers, err
}

// agree checks that a rule gives the wanted text in each row, or the wanted error, both folded and on the engine.
func agree(t *testing.T, s warehouse.Session, r *scalar.Rules, what string, want []string, rule func(...scalar.Value) scalar.Value, samples ...sample) {
	t.Helper()
	operands := func(row int) (vs []scalar.Value) {
		for _, sample := range samples {
			if row < 0 {
				vs = append(vs, sample.column)
			} else {
				vs = append(vs, sample.constants[row])
			}
		}
		return vs
	}
	complain := func(form string, row int, got string) {
		t.Helper()
		var texts []string
		for _, v := range operands(row) {
			texts = append(texts, fmt.Sprintf("%q %s", v.Text, v.Type))
		}
		t.Errorf("%s of %s, %+v: %s gives %q, want %q", what, strings.Join(texts, " and "), r.Settings, form, got, want[row])
	}
	var good, bad []int
	for row := range want {
		folded, fails := rule(operands(row)...), strings.HasPrefix(want[row], "E2")
		if fails {
			bad = append(bad, row)
		} else {
			good = append(good, row)
		}
		if folded.Constant == fails || !fails && folded.Text != want[row] {
			complain("folding", row, folded.SQL)
		}
	}
	sql := rule(operands(-1)...).SQL
	if len(good) > 0 {
		answers, err := ask(t, s, r, sql, good, samples...)
		if err != nil {
			complain(sql, good[0], err.Error())
		}
		for i, got := range answers {
			if got != want[good[i]] {
				complain(sql, good[i], got)
			}
		}
	}
	for _, row := range bad[:min(len(bad), 2)] {
		answers, err := ask(t, s, r, sql, []int{row}, samples...)
		if e := scalar.Classify(err); e == nil || fmt.Sprint("E", e.Code) != want[row] {
			complain(sql, row, fmt.Sprint(answers, err))
		}
	}
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

const sampleRows = 24

// decimals are mostly short, and rich in the digits that make ties and carries.
func decimals(random *rand.Rand, r *scalar.Rules, name string, typ scalar.Type, whole, fraction int) sample {
	digits := func(most int) (text string) {
		for range min(most, pick(random, 0, 1, 1, 2, 3, most, random.IntN(most+1))) {
			text += pick(random, "0", "0", "5", "5", "9", "9", "2", "8", "1", "4", "7")
		}
		return text
	}
	values := make([]scalar.Value, sampleRows)
	for i := range values {
		values[i] = r.Number(pick(random, "", "", "-") + "0" + digits(whole) + "." + digits(fraction))
	}
	return newSample(r, name, typ, values)
}

func exactSample(random *rand.Rand, r *scalar.Rules, name string) sample {
	switch random.IntN(8) {
	case 0:
		return decimals(random, r, name, scalar.Type{Kind: scalar.Integer}, 9, 0)
	case 1:
		return decimals(random, r, name, scalar.Type{Kind: scalar.BigInt}, 18, 0)
	case 2:
		return decimals(random, r, name, scalar.Type{Kind: scalar.Number}, 21, 15)
	}
	precision := pick(random, 2, 5, 9, 15, 15, 16, 18, 18, 19, 25, 37)
	scale := min(precision, pick(random, 0, 1, 2, 2, 4, 6, 10, 18))
	return decimals(random, r, name, scalar.Type{Kind: scalar.Decimal, Precision: precision, Scale: scale}, precision-scale, scale)
}

func rational(v scalar.Value) *big.Rat {
	x, _ := new(big.Rat).SetString(v.Text)
	return x
}

// fitted is x in a type, worked out in whole numbers.
func fitted(x *big.Rat, typ scalar.Type, halfUp bool) string {
	ten := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
	stored := typ.Schema()
	units, rest := new(big.Int).QuoRem(new(big.Int).Mul(x.Num(), ten(stored.Scale)), x.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).CmpAbs(x.Denom()); !typ.IsInteger() && (half > 0 || half == 0 && (halfUp || typ.Kind == scalar.Number || units.Bit(0) == 1)) {
		units.Add(units, big.NewInt(int64(x.Sign())))
	}
	fits := units.CmpAbs(ten(stored.Precision)) < 0
	if typ.IsInteger() {
		fits = units.IsInt64() && (typ.Kind == scalar.BigInt || units.Int64() == int64(int32(units.Int64())))
	}
	if !fits {
		return "E2616"
	}
	return new(big.Rat).SetFrac(units, ten(stored.Scale)).FloatString(stored.Scale)
}

func randomRules(random *rand.Rand, s warehouse.Session) *scalar.Rules {
	return &scalar.Rules{Dialect: s.Dialect(), Settings: scalar.Settings{RoundHalfUp: random.IntN(3) == 0, MaxDecimal: pick(random, 0, 18, 38)}}
}

func TestArithmeticIsExact(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		random := rand.New(rand.NewPCG(*seed, 1))
		for range 100 * *rounds {
			r := randomRules(random, s)
			a, b, op := exactSample(random, r, "a"), exactSample(random, r, "b"), pick(random, "+", "-", "*", "*", "/", "/", "/", "MOD")
			typ := r.Arithmetic(op, a.column, b.column).Type
			if r.Err != nil || typ.Kind == scalar.Number && max(a.column.Scale, b.column.Scale) > 15 {
				continue
			}
			if op != "*" && op != "/" || typ.Kind == scalar.Number { // the operands must fit when their points are aligned
				aligned := scalar.Type{Kind: scalar.Decimal, Precision: 38, Scale: typ.Schema().Scale}
				if slices.ContainsFunc(slices.Concat(a.constants, b.constants), func(c scalar.Value) bool { return fitted(rational(c), aligned, false) == "E2616" }) {
					continue
				}
			}
			want := make([]string, sampleRows)
			for i := range want {
				x, y := rational(a.constants[i]), rational(b.constants[i])
				if y.Sign() == 0 && (op == "/" || op == "MOD") {
					want[i] = "E2618"
					continue
				}
				switch op {
				case "+":
					x.Add(x, y)
				case "-":
					x.Sub(x, y)
				case "*":
					x.Mul(x, y)
				case "/":
					x.Quo(x, y)
				default:
					n := new(big.Int).Mul(x.Num(), y.Denom())
					x.SetFrac(n.Rem(n, new(big.Int).Mul(y.Num(), x.Denom())), new(big.Int).Mul(x.Denom(), y.Denom()))
				}
				want[i] = fitted(x, typ, r.RoundHalfUp)
			}
			agree(t, s, r, op, want, func(vs ...scalar.Value) scalar.Value { return r.Arithmetic(op, vs[0], vs[1]) }, a, b)
		}
	})
}

func TestCastsAreExact(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		random := rand.New(rand.NewPCG(*seed, 2))
		for range 50 * *rounds {
			r := randomRules(random, s)
			a, to := exactSample(random, r, "a"), exactSample(random, r, "b").column.Type
			want, texts := make([]string, sampleRows), make([]scalar.Value, sampleRows)
			for i, c := range a.constants {
				want[i], texts[i] = fitted(rational(c), to, r.RoundHalfUp), r.String(pick(random, "", "", " ", "$")+c.Text)
			}
			cast := func(vs ...scalar.Value) scalar.Value { return r.Convert(vs[0], to, scalar.Explicit) }
			agree(t, s, r, "a cast to "+to.String(), want, cast, a)
			agree(t, s, r, "a cast to "+to.String(), want, cast, newSample(r, "a", scalar.Type{Kind: scalar.Varchar}, texts))
		}
	})
}

func spellsAsDisplayed(t *testing.T, s warehouse.Session, r *scalar.Rules, a sample) (texts []string) {
	t.Helper()
	for _, c := range a.constants {
		texts = append(texts, r.Display(c.Type, c.Text))
	}
	char := scalar.Type{Kind: scalar.Char, Length: r.Width(a.column.Type)}
	agree(t, s, r, "FORMAT "+a.column.Format, texts, func(vs ...scalar.Value) scalar.Value {
		return r.Concat(r.Convert(vs[0], char, scalar.Postfix), r.String(""))
	}, a)
	return texts
}

func TestNumbersAreSpelledAsDisplayed(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		random := rand.New(rand.NewPCG(*seed, 3))
		for range *rounds {
			for picture := range strings.FieldsSeq("default default default default 999 Z9 -99.999999 ZZZ,ZZ9.99 -(13)9 -(30)9.99 99:99:99 $$$,$$9.99- " +
				"+++,+++.99 -ZZ9 $ZZ9.9 ZZ.ZZ 9(5)V99 ZZV99 999-99-9999 G-(12)D9(2) B99B99% ---. -9.9(14)E-999 +9.99E+99 FN9") {
				r := randomRules(random, s)
				typ := exactSample(random, r, "a").column.Type
				if random.IntN(5) == 0 && picture != "FN9" {
					typ = scalar.Type{Kind: scalar.Float}
				}
				if picture != "default" {
					typ.Format = picture
				}
				whole, fraction := 9, 6
				if typ.Kind == scalar.Decimal {
					whole, fraction = typ.Precision-typ.Scale, typ.Scale
				}
				spellsAsDisplayed(t, s, r, decimals(random, r, "a", typ, min(whole, 9), min(fraction, 6)))
			}
		}
	})
}

func TestMomentsAreSpelledAsDisplayedAndReadBack(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		random := rand.New(rand.NewPCG(*seed, 4))
		r := &scalar.Rules{Dialect: s.Dialect()}
		for picture := range strings.FieldsSeq("YYYY-MM-DD YYYYMMDD YY/MM/DD MM/DD/YYYY YYYYMM MMM-YYYY DDBM4BY4 E3,BYYYY.DDD YYMMDD YYYYMMDDBHH:MI:SS " +
			"YYYY/MM/DDBHH:MI:SS.S(F)Z YYYYMMDDHHMISSS(3) DD-MMM-YYYYBHH:MI:SSDS(6)BT HHMISS HH:MIBT HHhMImSSs") {
			typ := scalar.Type{Kind: scalar.Date, Format: picture}
			if at := strings.Index(picture, "HH"); at == 0 {
				typ.Kind, typ.Scale = scalar.Time, 3
			} else if at > 0 {
				typ.Kind, typ.Scale = scalar.Timestamp, 3
			}
			moments := make([]scalar.Value, sampleRows)
			for i := range moments {
				at := time.Date(pick(random, 1, 99, 1582, 1900, 2000, 2024, 9999), 1, 1+random.IntN(365), 0, 0, random.IntN(86400), pick[int](random, 0, 5e8, 7e6), time.UTC)
				moments[i] = r.Literal(scalar.Type{Kind: scalar.Timestamp}, at.Format("2006-01-02 15:04:05.000"))
			}
			texts := spellsAsDisplayed(t, s, r, newSample(r, "a", typ, moments))

			// What is read back is spelled the same, whatever the picture leaves out.
			written, want := make([]scalar.Value, sampleRows), make([]string, sampleRows)
			read := func(vs ...scalar.Value) scalar.Value { return r.Convert(vs[0], typ, scalar.Explicit) }
			for i, text := range texts {
				written[i] = r.String(text)
				if want[i] = read(written[i]).Text; r.Display(typ, want[i]) != text {
					t.Errorf("%q by %s is read as %q", text, picture, want[i])
				}
			}
			agree(t, s, r, "reading by "+picture, want, read, newSample(r, "a", scalar.Type{Kind: scalar.Varchar}, written))
		}
	})
}

func TestNestingDoesNotMultiplyTheWork(t *testing.T) {
	onEach(t, func(t *testing.T, s warehouse.Session) {
		r := &scalar.Rules{Dialect: s.Dialect()}
		amount := scalar.Type{Kind: scalar.Decimal, Precision: 38, Scale: 10}
		v := scalar.Value{SQL: "t.a", Type: amount}
		for range 12 {
			text := r.Call("SUBSTR", r.Call("TRIM", r.Arithmetic("/", v, r.Number("1.0"))), r.Number("1"), scalar.Value{SQL: "t.n", Type: scalar.Type{Kind: scalar.Integer}})
			v = r.Call("GREATEST", r.Convert(text, amount, scalar.Explicit), r.Number("0"))
		}
		warehousetest.Want(t, s, "SELECT "+v.SQL+" FROM (SELECT 2.5 AS a, 9 AS n OFFSET 0) AS t", "2.5000000000")
	})
}
