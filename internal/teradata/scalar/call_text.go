package scalar

import (
	"strings"
	"unicode/utf8"
)

var textFunctions = map[string]function{
	"TRIM":                 trimming("btrim", strings.Trim),
	"TRIM LEADING, LTRIM":  trimming("ltrim", strings.TrimLeft),
	"TRIM TRAILING, RTRIM": trimming("rtrim", strings.TrimRight),
	"SUBSTR, SUBSTRING":    {2, 3, (*Rules).substring},
	"LEFT": {2, 2, func(r *Rules, args []Value) Value {
		return r.substring([]Value{args[0], r.integer(1), args[1]})
	}},
	"RIGHT": {2, 2, func(r *Rules, args []Value) Value {
		s, n := r.text(args[0]), r.whole(args[1])
		return Value{SQL: td("right", s.SQL, n.SQL), Type: s.varchar(s.Length)}
	}},
	"CONCAT": {1, many, func(r *Rules, args []Value) Value { return r.Concat(args...) }},
	"UPPER, UCASE": {1, 1, func(r *Rules, args []Value) Value {
		return r.upper(r.unpadded(args[0]))
	}},
	"LOWER, LCASE": {1, 1, func(r *Rules, args []Value) Value {
		s := r.unpadded(args[0])
		s.Uppercase = false
		return Value{SQL: call("lower", s.SQL), Type: s.Type}
	}},
	"INITCAP": ofText("dayend.td_initcap"),
	"REVERSE": ofText("reverse"),
	"LPAD":    padding("lpad"),
	"RPAD":    padding("rpad"),

	"LENGTH, CHAR_LENGTH, CHARACTER_LENGTH, CHARACTERS, CHARS, CHAR, MCHARACTERS": {1, 1, func(r *Rules, args []Value) Value {
		s := r.text(args[0])
		if s.Constant {
			return r.constant(integerType, itoa(utf8.RuneCountInString(s.Text)))
		}
		return integerOf(call("length", s.SQL))
	}},
	"OCTET_LENGTH": {1, 1, func(r *Rules, args []Value) Value {
		if args[0].isBytes() {
			return integerOf(call("octet_length", args[0].SQL))
		}
		return integerOf(call(r.either("strlen", "octet_length"), r.text(args[0]).SQL))
	}},
	"BYTES, BYTE": {1, 1, func(r *Rules, args []Value) Value {
		return integerOf(call("octet_length", r.as(args[0], Type{Kind: Varbyte}).SQL))
	}},

	"POSITION": {2, 2, func(r *Rules, args []Value) Value { return r.index(args[1], args[0]) }},
	"INDEX":    {2, 2, func(r *Rules, args []Value) Value { return r.index(args[0], args[1]) }},
	"INSTR": {2, 4, func(r *Rules, args []Value) Value {
		s, part := r.text(args[0]).SQL, r.text(args[1]).SQL
		if len(args) == 2 {
			return integerOf(call("strpos", s, part))
		}
		return integerOf(td("instr", s, part, r.whole(args[2]).SQL, r.ordinal(args, 3).SQL))
	}},
	"OREPLACE": {2, 3, func(r *Rules, args []Value) Value {
		s := r.text(args[0])
		if r.postgres() && strings.Contains(args[1].Text, "\x00") { // which its text never has
			args = []Value{s, r.String("")}
		}
		return Value{SQL: call("replace", s.SQL, r.orEmpty(args[1]), r.orEmpty(or(args, 2, r.String("")))), Type: s.varchar(functionLength)}
	}},
	"OTRANSLATE": {3, 3, func(r *Rules, args []Value) Value {
		s := r.text(args[0])
		return Value{SQL: call("translate", s.SQL, r.orEmpty(args[1]), r.text(args[2]).SQL), Type: s.varchar(s.Length)}
	}},
	"STRTOK": {1, 3, func(r *Rules, args []Value) Value {
		s := r.text(args[0])
		return Value{SQL: td("strtok", s.SQL, r.text(or(args, 1, r.String(" "))).SQL, r.ordinal(args, 2).SQL), Type: s.varchar(s.Length)}
	}},

	"CHR": {1, 1, func(r *Rules, args []Value) Value {
		t := Type{Kind: Varchar, Length: 1, CaseSpecific: r.ANSI}
		code := r.whole(args[0])
		if n, ok := code.asInt(); ok && n >= 0 {
			return r.constant(t, string(rune(n%256)))
		}
		return Value{SQL: td("chr", code.SQL), Type: t}
	}},
	"ASCII": {1, 1, func(r *Rules, args []Value) Value {
		return integerOf(call("ascii", call("nullif", r.text(args[0]).SQL, "''")))
	}},
	"CHAR2HEXINT": {1, 1, func(r *Rules, args []Value) Value {
		s, digits := r.text(args[0]), 2
		if s.Unicode {
			digits = 4
		}
		return Value{SQL: td("char2hexint", s.SQL, itoa(digits)), Type: s.varchar(digits * s.Length)}
	}},
	"TRANSLATE":     {2, 2, func(r *Rules, args []Value) Value { return r.translate(args, false) }},
	"TRANSLATE_CHK": {2, 2, func(r *Rules, args []Value) Value { return r.translate(args, true) }},
}

// functionLength is that of a result which may be longer than the argument.
const functionLength = 8000

func integerOf(sql string) Value { return Value{SQL: castAs(sql, "integer"), Type: integerType} }

func ofText(name string) function {
	return function{1, 1, func(r *Rules, args []Value) Value {
		s := r.text(args[0])
		return Value{SQL: call(name, s.SQL), Type: s.varchar(s.Length)}
	}}
}

func (r *Rules) orEmpty(v Value) string {
	if v = r.text(v); v.Constant {
		return v.SQL
	}
	return call("coalesce", v.SQL, "''")
}

func trimming(name string, trim func(string, string) string) function {
	return function{1, 2, func(r *Rules, args []Value) Value {
		s, chars := args[0], r.text(or(args, 1, r.String(" ")))
		blanks := chars.Constant && chars.Text == " "
		switch {
		case blanks && name == "btrim" && s.IsNumber():
			return r.spell(s, true)
		case blanks && name == "rtrim":
			s = r.trimmed(r.unpadded(s))
			return retype(s, s.varchar(s.Length))
		case blanks && name == "btrim":
			s = r.unpadded(s)
		default:
			s = r.text(s)
		}
		t := s.varchar(s.Length)
		switch {
		case s.Constant && chars.Constant:
			return r.constant(t, trim(s.Text, chars.Text))
		case name != "btrim", r.postgres():
			return Value{SQL: call(name, s.SQL, chars.SQL), Type: t}
		case blanks:
			return Value{SQL: td("trim", s.SQL), Type: t}
		}
		return Value{SQL: call("trim", s.SQL, chars.SQL), Type: t}
	}}
}

// substring counts from its start even if that lies before the first character.
func (r *Rules) substring(args []Value) Value {
	if args[0].isBytes() {
		return r.fail(Unsupported, "SUBSTRING of bytes is not supported; CAST to a shorter VARBYTE gives the first ones")
	}
	s, from := r.text(args[0]), r.whole(args[1])
	count := r.whole(or(args, 2, r.integer(1<<30)))
	t := s.varchar(s.Length)
	start, fixedStart := from.asInt()
	n, fixedCount := count.asInt()
	if fixedCount && len(args) == 3 && n > 0 && (n < t.Length || t.Length == 0) {
		t.Length = n
	}
	if !fixedStart || !fixedCount || n < 0 {
		return Value{SQL: td("substr", s.SQL, from.SQL, count.SQL), Type: t}
	}
	if start < 1 {
		start, n = 1, max(0, n+start-1)
	}
	switch {
	case s.Constant:
		return r.constant(t, cut(s.Text[len(cut(s.Text, start-1)):], n))
	case len(args) == 2:
		return Value{SQL: call("substr", s.SQL, itoa(start)), Type: t}
	}
	return Value{SQL: call("substr", s.SQL, itoa(start), itoa(n)), Type: t}
}

func padding(name string) function {
	return function{2, 3, func(r *Rules, args []Value) Value {
		s, count := r.text(args[0]), r.whole(args[1])
		length, ok := count.asInt()
		if !ok || length < 1 {
			length = functionLength
		}
		return Value{SQL: call(name, s.SQL, count.SQL, r.text(or(args, 2, r.String(" "))).SQL), Type: s.varchar(length)}
	}}
}

func (r *Rules) index(s, part Value) Value {
	s, part = r.text(s), r.text(part)
	if !anyUnknown(s, part) && !s.CaseSpecific && !part.CaseSpecific && !part.caseless() {
		s, part = r.upper(s), r.upper(part)
	}
	return integerOf(call("strpos", s.SQL, part.SQL))
}

// latin is the characters of Teradata's LATIN, for use in brackets.
const latin = `\x01-\xFFŒœŠšŸŽž€`

// translate is TRANSLATE or, to check, TRANSLATE_CHK. An engine holds all text in Unicode, so there is only the check to make.
func (r *Rules) translate(args []Value, check bool) Value {
	s := r.text(args[0])
	mapping, lenient := strings.CutSuffix(strings.ToUpper(args[1].Text), " WITH ERROR")
	t := s.varchar(s.Length)
	t.Unicode = mapping == "LATIN_TO_UNICODE"
	switch {
	case !t.Unicode && mapping != "UNICODE_TO_LATIN":
		return r.fail(Unsupported, "TRANSLATE USING "+mapping+" is not supported; use OTRANSLATE for the characters that matter")
	case check && t.Unicode:
		return integerOf(call("length", s.SQL) + " * 0")
	case check:
		return integerOf(td("not_latin", s.SQL))
	case t.Unicode:
		return retype(s, t)
	case lenient:
		return Value{SQL: call("regexp_replace", s.SQL, "'[^"+latin+"]'", "chr(26)", "'g'"), Type: t}
	}
	return Value{SQL: td("latin", s.SQL), Type: t}
}
