package scalar

import (
	"strings"
	"unicode/utf8"
)

// cut returns the first n characters of text.
func cut(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}

func padRight(text string, n int) string {
	return text + strings.Repeat(" ", max(0, n-utf8.RuneCountInString(text)))
}

func padLeft(text string, n int) string {
	return strings.Repeat(" ", max(0, n-utf8.RuneCountInString(text))) + text
}

// varchar returns the type of a function's result, with the case rule of its argument.
func (t Type) varchar(length int) Type {
	return Type{Kind: Varchar, Length: min(length, maxLength), CaseSpecific: t.CaseSpecific, Unicode: t.Unicode}
}

// text converts an operand to a Varchar: a Char with its padding, and anything else as its FORMAT spells it.
func (r *Rules) text(v Value) Value {
	switch {
	case v.Kind == Varchar, v.Kind == Unknown:
		return v
	case v.Kind == Null:
		return r.null(Type{Kind: Varchar, Length: 1})
	case v.Kind != Char:
		return r.spell(v, false)
	case v.Constant:
		return r.constant(v.varchar(v.Length), padRight(v.Text, v.Length))
	case v.Length == 0:
	case repeatable(v.SQL) && !r.postgres(): // twice as fast as rpad
		v.SQL = infix(v.SQL, "||", "repeat(' ', "+itoa(v.Length)+" - length("+v.SQL+"))")
	default:
		v.SQL = call("rpad", v.SQL, itoa(v.Length), "' '")
	}
	return Value{SQL: v.SQL, Type: v.varchar(v.Length)}
}

// unpadded converts an operand to text, with no need to give a Char its padding.
func (r *Rules) unpadded(v Value) Value {
	if v.Kind == Char {
		return v
	}
	return r.text(v)
}

// trimmed returns text without its trailing blanks.
func (r *Rules) trimmed(v Value) Value {
	switch {
	case v.Kind == Char:
	case v.Constant:
		return r.constant(v.Type, strings.TrimRight(v.Text, " "))
	case repeatable(v.SQL) && !r.postgres(): // most values have none, and DuckDB's rtrim reads all of each
		v.SQL = td("rtrim", v.SQL)
	default:
		v.SQL = call("rtrim", v.SQL, "' '")
	}
	return v
}

// upper returns text in upper case. Only the engine knows which letters beyond ASCII it changes.
func (r *Rules) upper(v Value) Value {
	switch {
	case v.Uppercase:
		return v
	case v.Constant && !strings.ContainsFunc(v.Text, func(c rune) bool { return c >= utf8.RuneSelf && !caseless(c) }):
		return r.constant(v.Type, strings.ToUpper(v.Text))
	}
	return Value{SQL: call("upper", v.SQL), Type: v.Type}
}

func (r *Rules) toText(v Value, to Type, how How) (Value, *Error) {
	strict := r.ANSI && (v.IsText() || how == Explicit)
	solid := false // it has no blanks
	if !v.IsText() {
		if to.Format != "" && !strings.ContainsAny(to.Format, "Xx") { // d (CHAR(8), FORMAT 'YYYYMMDD')
			v.Format, to.Format = to.Format, ""
		}
		solid = v.isMoment() && !strings.ContainsAny(r.Picture(v.Type), "Bb ") || v.IsInteger() && v.Format == "" && how == Explicit
		if v = r.spell(v, how == Explicit); v.Kind == Unknown {
			return v, nil
		}
	}
	if to.Uppercase {
		v = r.upper(v)
	}
	tooLong := to.Length > 0 && (v.Length > to.Length || v.Length == 0)
	padded := v.Kind == Char && to.Kind == Varchar && !tooLong && v.Length > 1
	if v.Constant {
		text := v.Text
		if tooLong {
			if text = cut(text, to.Length); strict && strings.Trim(v.Text[len(text):], " ") != "" {
				return unknown, &Error{Code: truncation, Msg: "Right truncation of string data: " + quote(v.Text) + " does not fit " + to.String()}
			}
		}
		if padded && text != "" {
			text = padRight(text, v.Length)
		} else if to.Kind == Char || v.Kind == Char {
			text = strings.TrimRight(text, " ")
		}
		return r.constant(to, text), nil
	}
	trim := to.Kind == Char || v.Kind == Char
	switch {
	case padded:
		return Value{SQL: td("padded", v.SQL, itoa(v.Length)), Type: to}, nil
	case tooLong && strict:
		v = Value{SQL: td("fit", v.SQL, itoa(to.Length))}
	case tooLong:
		v = Value{SQL: call("left", v.SQL, itoa(to.Length))}
	}
	if trim && !solid {
		v = r.trimmed(v)
	}
	return retype(v, to), nil
}

// Concat is a whole chain of ||.
func (r *Rules) Concat(vs ...Value) Value {
	if anyUnknown(vs...) {
		return Value{SQL: "(" + strings.Join(sqlOf(vs), " || ") + ")"}
	}
	if vs[0].isBytes() {
		return r.concatBytes(vs)
	}
	t, constant, bounded := Type{Kind: Char}, true, true
	parts := make([]Value, len(vs))
	for i, v := range vs {
		if v.Kind != Char {
			t.Kind = Varchar
		}
		v = r.text(v)
		parts[i], constant, bounded = v, constant && v.Constant, bounded && (v.Constant || v.Length > 0)
		t.Length, t.CaseSpecific, t.Unicode = t.Length+v.Length, t.CaseSpecific || v.CaseSpecific, t.Unicode || v.Unicode
	}
	if !bounded || t.Length > maxLength {
		t.Kind, t.Length = Varchar, 0
	}
	v := Value{SQL: "(" + strings.Join(sqlOf(parts), " || ") + ")"}
	if constant {
		var text strings.Builder
		for _, part := range parts {
			text.WriteString(part.Text)
		}
		v = r.String(text.String())
	}
	if t.Kind == Char {
		v = r.trimmed(v)
	}
	return retype(v, t)
}

func (r *Rules) concatBytes(vs []Value) Value {
	for _, v := range vs {
		if !v.isBytes() && v.Kind != Null {
			return r.fail(badOperation, "Invalid operation: bytes cannot be joined to "+v.String())
		}
	}
	return Value{SQL: "(" + strings.Join(sqlOf(vs), " || ") + ")", Type: Type{Kind: Varbyte}}
}
