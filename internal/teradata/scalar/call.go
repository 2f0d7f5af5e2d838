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
	for _, shelf := range []map[string]function{choiceFunctions, clockFunctions} {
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

var choiceFunctions = map[string]function{
	"COALESCE": {1, many, (*Rules).coalesce},
	"NVL":      {2, 2, (*Rules).coalesce},
}

func (r *Rules) coalesce(args []Value) Value {
	args = r.Unify(args...)
	if args[0].Constant {
		return args[0]
	}
	return Value{SQL: call("coalesce", sqlOf(args)...), Type: args[0].Type}
}

var clockFunctions = map[string]function{
	"CURRENT_DATE, DATE, CURDATE": {0, 0, func(*Rules, []Value) Value { return Value{SQL: "current_date", Type: dateType} }},
}

var libraryRoutines []routine
