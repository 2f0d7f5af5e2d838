package scalar

import (
	"maps"
	"slices"
	"strings"

	"dayend/internal/schema"
)

// function is one of Teradata's that is not an aggregate.
type function struct {
	least, most int // arguments
	make        func(r *Rules, args []Value) Value
}

const many = 1 << 16

// library has each function under all of its names.
var library = map[string]function{}

func init() {
	for _, shelf := range []map[string]function{choiceFunctions, numberFunctions, textFunctions, regexpFunctions, modelFunctions, dateFunctions, calendarFunctions(), periodFunctions} {
		for names, f := range shelf {
			for name := range strings.SplitSeq(names, ", ") {
				library[name] = f
			}
		}
	}
}

// Call calls a function that is not an aggregate, by its name in upper case. Forms with a grammar of their own come as
// SUBSTRING(s, from[, for]), POSITION(part, s), TRIM, "TRIM LEADING" and "TRIM TRAILING"(s[, char]), and TRANSLATE and TRANSLATE_CHK(s, mapping).
func (r *Rules) Call(name string, args ...Value) Value {
	f, ok := library[name]
	switch {
	case strings.HasPrefix(name, "HASH") && !ok:
		return r.fail(Unsupported, name+" depends on Teradata's own hash and its AMPs; to compare rows compare their columns, and to spread them use MOD on a key")
	case !ok:
		return r.fail(Unsupported, "the function "+name+" is not supported"+schema.DidYouMean(name, slices.Sorted(maps.Keys(library)))+
			"; write it with those that are, or move the statement to a job in the engine's own SQL")
	case len(args) < f.least || len(args) > f.most:
		return r.fail(syntaxError, name+" takes "+arguments(f.least, f.most)+", not "+itoa(len(args)))
	}
	return f.make(r, args)
}

// or returns the argument at i, or what stands for it if it was left out.
func or(args []Value, i int, otherwise Value) Value {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}

// fixed returns the text of an argument that must be a constant.
func (r *Rules) fixed(what string, v Value) (text string, ok bool) {
	if !v.Constant && v.Kind != Unknown {
		r.fail(Unsupported, what+" must be a constant; choose among constants with CASE")
	}
	return v.Text, v.Constant
}

// maxRepeated is the most SQL that a rule writes twice, so that nesting cannot double it without end.
const maxRepeated = 64 << 10

// repeated returns an operand that a rule is about to write more than once.
func (r *Rules) repeated(v Value) Value {
	if len(v.SQL) > maxRepeated {
		return r.fail(Unsupported, "the expression is nested too deeply; compute its inner part in a derived table")
	}
	return v
}

func arguments(least, most int) string {
	switch {
	case most == many:
		return itoa(least) + " or more arguments"
	case most > least:
		return itoa(least) + " to " + itoa(most) + " arguments"
	case most == 1:
		return "1 argument"
	}
	return itoa(most) + " arguments"
}
