package scalar

import (
	"regexp"
	"slices"
	"strings"

	"dayend/internal/teradata/format"
	"dayend/internal/warehouse"
)

// routine is a function that an engine has for Values to call, so that an operand is written and computed once.
type routine struct {
	// head is as PostgreSQL has it: name(operand type, ...; constant type, ...) result.
	head string

	// body is an expression. One of the others stands for it where an engine needs its own; an engine that has none does not call the routine.
	body, duckdb, postgres string
}

// must returns an expression that fails with Teradata's error unless a condition holds. The message must be NULL if an
// operand is, and must depend on every operand, or PostgreSQL might compute it while it plans.
func must(condition, value string, code int, message string) string {
	return "CASE WHEN " + condition + " THEN " + value + " " + orFail(code, message)
}

// orFail ends a CASE.
func orFail(code int, message string) string {
	return "WHEN dayend.td_fail(" + itoa(code) + ", " + message + ") THEN NULL END"
}

const raiseBody = `BEGIN RAISE EXCEPTION '` + errorOpen + `% %` + errorClose + `', code, message; END`

var numberRoutines = []routine{
	// DuckDB's error() is volatile, and would keep a join from being hashed; a cast that fails is not.
	{head: "fail(code integer, message text) boolean", postgres: raiseBody,
		duckdb: "CAST('" + errorOpen + "' || code || ' ' || message || '" + errorClose + "' AS boolean)"},
	{head: "raise(code integer, message text) boolean VOLATILE", postgres: raiseBody, duckdb: "dayend.td_fail(code, message)"},

	{head: "byteint(n integer) smallint", body: must("n BETWEEN -128 AND 127", "CAST(n AS smallint)", overflow,
		"'Numeric overflow occurred during computation: ' || n || ' does not fit BYTEINT'")},
	{head: "if_byteint(n smallint) smallint", body: "CASE WHEN n BETWEEN -128 AND 127 THEN n END"},
	{head: "round_even(x numeric; places integer, half numeric) numeric",
		postgres: "CASE WHEN abs(x - trunc(x, places)) = half THEN round(x * 0.5, places) * 2 ELSE round(x, places) END"},
	{head: "round_up(x float8) float8", duckdb: "round(x)", postgres: "CASE WHEN abs(x - trunc(x)) = 0.5 THEN trunc(x) + sign(x) ELSE round(x) END"},
	{head: "float_digits(x float8) numeric", postgres: "CAST(CAST(x AS text) AS numeric)",
		duckdb: "CASE WHEN abs(x) < 1e15 THEN CAST(CAST(x AS bigint) AS decimal(38,0)) ELSE CAST(CAST(x AS text) AS decimal(38,0)) END"},
	{head: "finite(x float8; name text) float8", duckdb: must("isfinite(x)", "x", badArgument, "'Bad argument for ' || name || ', which gives ' || x")},
	{head: "divide(a float8, b float8) float8", postgres: "a / b", duckdb: must("b <> 0", "a / b", divisionByZero, "'"+errDivision.Msg+": ' || a || ' / ' || b")},
	{head: "mod(a float8, b float8) float8", body: "a - trunc(dayend.td_divide(a, b)) * b"},

	// A quotient is a whole number of the result's least unit. PostgreSQL is given twice the dividend in that unit.
	{head: "quotient(twice numeric, b numeric; up boolean) numeric",
		postgres: "div(twice + CASE WHEN NOT up AND abs(mod(twice, 4 * b)) = abs(b) THEN 0 ELSE sign(twice) * abs(b) END, 2 * b)"},
	// DuckDB has 128 bits, so past them it divides as on paper, with a list of the quotient and the remainder.
	{head: "units(x numeric) numeric", duckdb: "CAST(replace(CAST(x AS text), '.', '') AS hugeint)"},
	{head: "nearest(qr numeric, d numeric; up boolean) numeric",
		duckdb: "qr[1] + CASE WHEN qr[2] > d - qr[2] OR qr[2] = d - qr[2] AND (up OR qr[1] % 2 = 1) THEN 1 ELSE 0 END"},
	{head: "divmod(n numeric, d numeric) numeric", duckdb: "[n // d, n % d]"},
	{head: "long_division(n numeric, d numeric; shift integer) numeric",
		duckdb: `CASE WHEN n < TRY_CAST('1' || repeat('0', 38 - shift) AS hugeint) AND shift < 38 THEN dayend.td_divmod(n * TRY_CAST('1' || repeat('0', shift) AS hugeint), d)
			ELSE list_reduce(list_resize([dayend.td_divmod(n, d)], shift + 1), lambda qr, unused: [qr[1] * 10 + qr[2] * 10 // d, qr[2] * 10 % d]) END`},
	{head: "quotient(a numeric, b numeric; shift integer, up boolean) numeric",
		duckdb: "CAST(sign(a) * sign(b) * dayend.td_nearest(dayend.td_long_division(abs(a), abs(b), shift), abs(b), up) AS decimal(38,0))"},
	// Two NUMBERs are multiplied in parts, as all the places of their product would leave no room before the point.
	{head: "product(a numeric, b numeric) numeric", postgres: "a * b",
		duckdb: "trunc(a) * b + (a - trunc(a)) * trunc(b) + round((a - trunc(a)) * (b - trunc(b)), " + itoa(numberScale) + ")"},

	// Text that is plain is left as it is. In any other, a tie that must be rounded down loses its 5.
	{head: "if_numeral(s text) text", body: "CASE WHEN trim(BOTH ' ' FROM s) ~ " + quote(format.NumeralPattern) + " THEN s END"},
	{head: "bare_numeral(s text) text", body: must("s ~ "+quote(format.NumeralPattern),
		"CASE WHEN s ~ "+quote(format.MinusPattern)+" THEN '-0' ELSE '0' END || regexp_replace(translate(s, "+quote(format.Ornaments)+", ''), "+quote(format.DashPattern)+`, '\1', 'g')`,
		badCharacter, "'Bad character in format or data: ''' || s || ''' is not a number'")},
	{head: "numeral(s text; plain text, tie text) text",
		body: `CASE WHEN s ~ plain THEN s ELSE regexp_replace(dayend.td_bare_numeral(trim(BOTH ' ' FROM s)), tie, '\1') END`},
	{head: "whole(s text) bigint", body: `CASE WHEN s ~ '^-?\d+$' THEN CAST(s AS bigint)
		ELSE CAST(trunc(CAST(dayend.td_bare_numeral(trim(BOTH ' ' FROM s)) AS decimal(38,19))) AS bigint) END`},
	{head: "if_valid(s text; type text) text UNSAFE",
		postgres: "BEGIN EXECUTE format('SELECT CAST(%L AS %s)', s, type); RETURN s; EXCEPTION WHEN data_exception THEN RETURN NULL; END"},

	{head: "pointed(s text) text", body: "CASE WHEN s LIKE '0.%' THEN substr(s, 2) WHEN s LIKE '-0.%' THEN '-' || substr(s, 3) ELSE s END"},
	{head: "suppress(s text; blank integer) text", body: "CASE WHEN blank = 0 THEN s ELSE ltrim(left(s, blank), '0,') || substr(s, blank + 1) END"},
	{head: "edit_digits(digits text, negative boolean; n integer, pattern text, template text, blank integer, width integer, " + editTail,
		body: `CASE WHEN length(digits) > n THEN stars WHEN digits = '' AND zero IS NOT NULL THEN zero
			ELSE replace(CASE WHEN negative THEN minus_mask ELSE plus_mask END, '#', lpad(CASE WHEN negative THEN minus ELSE plus END || dayend.td_suppress(
				CASE WHEN pattern = '' THEN lpad(digits, n, '0') ELSE regexp_replace(lpad(digits, n, '0'), pattern, template) END, blank), width, ' ')) END`},
	{head: "edit(s text; n integer, pattern text, template text, blank integer, width integer, " + editTail,
		body: "dayend.td_edit_digits(ltrim(replace(s, '.', ''), '-0'), s LIKE '-%', n, pattern, template, blank, width, plus, minus, plus_mask, minus_mask, zero, stars)"},
	{head: "scientific(s text; n integer, plus text, plus_mask text, minus_mask text, stars text) text",
		body: `CASE WHEN length(ltrim(split_part(s, 'e', 2), '+-0')) > n THEN stars ELSE replace(CASE WHEN s LIKE '-%' THEN minus_mask ELSE plus_mask END, '#',
			ltrim(split_part(s, 'e', 1), ' -') || 'E' || CASE WHEN s LIKE '%e-%' THEN '-' ELSE plus END || lpad(ltrim(split_part(s, 'e', 2), '+-0'), n, '0')) END`},

	{head: "moment(xs float8[]; n integer) float8", postgres: `SELECT sum(((x - mean) / nullif(deviation, 0)) ^ n)
		FROM (SELECT x, avg(x) OVER () AS mean, stddev_samp(x) OVER () AS deviation FROM unnest(xs) AS x) AS t`},
	{head: "skew(xs float8[]) float8", postgres: `SELECT n / (n - 1) / (n - 2) * dayend.td_moment(xs, 3)
		FROM (SELECT CAST(count(x) AS float8) AS n FROM unnest(xs) AS x) AS t WHERE n > 2`},
	{head: "kurtosis(xs float8[]) float8", postgres: `SELECT (n * (n + 1) / (n - 1) * dayend.td_moment(xs, 4) - 3 * (n - 1) ^ 2) / (n - 2) / (n - 3)
		FROM (SELECT CAST(count(x) AS float8) AS n FROM unnest(xs) AS x) AS t WHERE n > 3`},
}

const editTail = "plus text, minus text, plus_mask text, minus_mask text, zero text, stars text) text"

var textRoutines = []routine{
	{head: "rtrim(; s text) text", duckdb: "CASE WHEN suffix(s, ' ') THEN rtrim(s, ' ') ELSE s END"},
	{head: "padded(s text; n integer) text", body: "CASE WHEN s = '' THEN s ELSE s || repeat(' ', n - CAST(length(s) AS integer)) END"},
	{head: "fit(s text; n integer) text", body: "CASE WHEN length(s) <= n THEN s WHEN length(rtrim(s, ' ')) <= n THEN left(s, n) " +
		orFail(truncation, "'Right truncation of string data: ''' || s || ''' has more than ' || n || ' characters'")},
}

var momentRoutines = []routine{
	{head: "date(d date) date", body: must("d BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'", "d", badDate, "'Invalid date: ' || CAST(d AS text)")},
	{head: "stamp(t timestamp) timestamp", body: must("t BETWEEN TIMESTAMP '0001-01-01' AND TIMESTAMP '9999-12-31 23:59:59.999999'", "t", badDate, "'Invalid date: ' || CAST(t AS text)")},
	{head: "date_number(d date) integer", body: "CAST((extract(year FROM d) - 1900) * 10000 + extract(month FROM d) * 100 + extract(day FROM d) AS integer)"},
	{head: "civil_date(n integer) date", body: must("n BETWEEN 10101 AND 99991231", "make_date(CAST(floor(n / 1e4) AS integer), CAST(floor(n / 1e2) AS integer) % 100, n % 100)",
		badDate, "'Invalid date: ' || (n - 19000000) || ' is not (year - 1900) * 10000 + month * 100 + day'")},
	{head: "number_date(n integer) date", body: "dayend.td_civil_date(n + 19000000)"},
	{head: "month_number(t timestamp) integer", body: "CAST(extract(year FROM t) * 12 + extract(month FROM t) AS integer)"},
	{head: "microseconds(t timestamp) bigint", duckdb: "epoch_us(t)", postgres: "CAST(extract(epoch FROM t) * 1000000 AS bigint)"},
	{head: "ticks(t timestamp; tick integer) timestamp", body: must("dayend.td_microseconds(t) % tick = 0", "t", fieldOverflow,
		"'DateTime field overflow: ' || CAST(t AS text) || ' has too many digits of a second'")},
	{head: "add_months(t timestamp, n integer) timestamp", body: must("extract(day FROM t + n * INTERVAL '1 month') = extract(day FROM t)", "dayend.td_stamp(t + n * INTERVAL '1 month')",
		badDate, "'Invalid date: ' || CAST(CAST(t AS date) AS text) || ' plus ' || n || ' months; ADD_MONTHS gives the month''s last day'")},
	{head: "utc() boolean", body: must("extract(timezone FROM now()) = 0", "true", Unsupported,
		"'other time zones need a warehouse whose clock is in +00:00, and this one''s is ' || extract(timezone FROM now()) || ' seconds ahead; add an interval instead'")},

	{head: "interval(n numeric; most bigint) numeric", body: must("abs(n) < most", "n", intervalLimit, "'Interval field overflow: a count of ' || n || ' is too large'")},
	{head: "interval_count(s text; a integer, b integer, c integer, d integer) numeric", body: `CAST(split_part(s, ',', 1) AS decimal(24,6)) * a +
		CAST(split_part(s, ',', 2) AS decimal(24,6)) * b + CAST(split_part(s, ',', 3) AS decimal(24,6)) * c + CAST(split_part(s, ',', 4) AS decimal(24,6)) * d`},
	{head: "read_interval(s text; pattern text, template text, a integer, b integer, c integer, d integer) numeric",
		body: must("s ~ pattern", "CASE WHEN ltrim(s, ' ') LIKE '-%' THEN -1 ELSE 1 END * dayend.td_interval_count(regexp_replace(s, pattern, template), a, b, c, d)",
			badTimestamp, "'Invalid interval: ''' || s || ''''")},
	{head: "interval_field(n bigint; above integer, mark text, per integer) text",
		body: "CASE WHEN mark = '' THEN '' ELSE mark || lpad(CAST(CAST(floor(n % above / CAST(per AS float8)) AS integer) AS text), 2, '0') END"},
	{head: "interval_fields(n bigint; a integer, b_mark text, b integer, c_mark text, c integer, d_mark text, d integer) text",
		body: `CAST(CAST(floor(n / CAST(a AS float8)) AS bigint) AS text) ||
			dayend.td_interval_field(n, a, b_mark, b) || dayend.td_interval_field(n, b, c_mark, c) || dayend.td_interval_field(n, c, d_mark, d)`},
	{head: "spell_interval(s text; width integer, a integer, b_mark text, b integer, c_mark text, c integer, d_mark text, d integer) text",
		body: `lpad(CASE WHEN s LIKE '-%' THEN '-' ELSE '' END || dayend.td_interval_fields(abs(CAST(split_part(s, '.', 1) AS bigint)), a, b_mark, b, c_mark, c, d_mark, d) ||
			ltrim(s, '-0123456789'), width, ' ')`},

	{head: "begin(p text) text", body: "split_part(p, '" + periodComma + "', 1)"},
	{head: "end(p text) text", body: "split_part(p, '" + periodComma + "', 2)"},
	{head: "period(a text, b text) text", body: must("a < b", "a || '"+periodComma+"' || b", badPeriod, "'Invalid period: ' || a || ' is not before ' || b")},
	// The end of the last instant that there is has wrapped round, or has a longer year.
	{head: "instant(a text, b text) text", body: "a || '" + periodComma + "' || CASE WHEN a < b THEN b ELSE a || '9' END"},
	{head: "overlaps(a text, b text) boolean", body: periodSQL("a1 < b2 AND b1 < a2")},
	{head: "contains(a text, b text) boolean", body: periodSQL("a1 <= b1 AND b2 <= a2")},
	{head: "precedes(a text, b text) boolean", body: periodSQL("a2 <= b1")},
	{head: "touches(a text, b text) boolean", body: periodSQL("a2 = b1")},
	{head: "meets(a text, b text) boolean", body: periodSQL("a2 = b1 OR b2 = a1")},
	{head: "intersect(a text, b text) text", body: periodSQL("CASE WHEN a1 < b2 AND b1 < a2 THEN greatest(a1, b1) TO least(a2, b2) END")},
	{head: "normalize(a text, b text) text", body: periodSQL("CASE WHEN a1 <= b2 AND b1 <= a2 THEN least(a1, b1) TO greatest(a2, b2) END")},
	{head: "ldiff(a text, b text) text", body: periodSQL("CASE WHEN a1 < b1 AND b1 < a2 THEN a1 TO b1 END")},
	{head: "rdiff(a text, b text) text", body: periodSQL("CASE WHEN a1 < b2 AND b2 < a2 THEN b2 TO a2 END")},
}

// periodSQL writes out the bounds of the periods a and b.
var periodSQL = strings.NewReplacer("a1", "dayend.td_begin(a)", "a2", "dayend.td_end(a)", "b1", "dayend.td_begin(b)", "b2", "dayend.td_end(b)",
	" TO ", " || '"+periodComma+"' || ").Replace

// Runtime returns the statements that make or replace the functions that Values call, all in the schema dayend and named td_*.
func Runtime(d warehouse.Dialect) []string {
	var statements []string
	for _, f := range slices.Concat(numberRoutines, textRoutines, momentRoutines, libraryRoutines) {
		body, create := f.duckdb, f.macro
		if d.Name() == "postgres" {
			body, create = f.postgres, f.function
		}
		if body == "" {
			body = f.body
		}
		if body != "" {
			statements = append(statements, create(body))
		}
	}
	return statements
}

func (f routine) parts() (name, operands, constants, result string) {
	name, rest, _ := strings.Cut(f.head, "(")
	params, result, _ := strings.Cut(rest, ") ")
	operands, constants, _ = strings.Cut(params, "; ")
	return "dayend.td_" + name, operands, constants, result
}

// function is STABLE, and not STRICT, so that PostgreSQL may inline it; it does not where that would compute a costly operand twice.
func (f routine) function(body string) string {
	name, operands, constants, result := f.parts()
	result, trait, _ := strings.Cut(result, " ")
	traits := map[string]string{"": "STABLE PARALLEL SAFE", "VOLATILE": "VOLATILE PARALLEL SAFE", "UNSAFE": "STABLE PARALLEL UNSAFE"}[trait]
	language := "sql"
	if strings.HasPrefix(body, "BEGIN ") || strings.HasPrefix(body, "DECLARE ") {
		language = "plpgsql STRICT"
	} else if !strings.HasPrefix(body, "SELECT ") {
		body = "SELECT " + body
	}
	return "CREATE OR REPLACE FUNCTION " + name + "(" + strings.Trim(operands+", "+constants, ", ") + ") RETURNS " + result +
		" LANGUAGE " + language + " " + traits + " AS $body$" + body + "$body$"
}

var word = regexp.MustCompile(`\w+`)

// macro passes the operands through a lambda if the body has one of them twice, since DuckDB copies a macro's arguments into its text.
func (f routine) macro(body string) string {
	name, operands, constants, _ := f.parts()
	names := func(params string) (names []string) {
		for param := range strings.SplitSeq(params, ", ") {
			if name, _, ok := strings.Cut(param, " "); ok {
				names = append(names, name)
			}
		}
		return names
	}
	params, uses := names(operands), 0
	for _, w := range word.FindAllString(body, -1) {
		if slices.Contains(params, w) {
			uses++
		}
	}
	if uses > len(params) || strings.Contains(body, "lambda") {
		inner := strings.Join(params, ", ")
		for i := range params {
			params[i] += "_operand"
		}
		body = "invoke(lambda " + inner + ": " + body + ", " + strings.Join(params, ", ") + ")"
	}
	return "CREATE OR REPLACE MACRO " + call(name, append(params, names(constants)...)...) + " AS (" + body + ")"
}
