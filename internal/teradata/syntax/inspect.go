package syntax

import (
	"reflect"
	"sync"
)

// Inspect calls visit for n and, if it returns true, for each node below n in the order of the fields.
// It passes over absent parts, and over Idents and Names, which are values in their nodes.
func Inspect(n Node, visit func(Node) bool) {
	if v := reflect.ValueOf(n); v.Kind() == reflect.Pointer && !v.IsNil() && visit(n) {
		inspectValue(v.Elem(), visit)
	}
}

func inspectValue(v reflect.Value, visit func(Node) bool) {
	switch v.Kind() {
	case reflect.Struct:
		for _, i := range branches(v.Type()) {
			inspectValue(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			inspectValue(v.Index(i), visit)
		}
	default:
		if !v.IsNil() {
			Inspect(v.Interface().(Node), visit)
		}
	}
}

var branchesByType sync.Map

// branches lists the fields of a struct that can lead to a node.
func branches(t reflect.Type) []int {
	if known, ok := branchesByType.Load(t); ok {
		return known.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if leadsToNode(t.Field(i).Type) {
			fields = append(fields, i)
		}
	}
	branchesByType.Store(t, fields)
	return fields
}

func leadsToNode(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		return len(branches(t)) > 0
	case reflect.Slice:
		return leadsToNode(t.Elem())
	default:
		return t.Implements(reflect.TypeFor[Node]()) && t != reflect.TypeFor[*Name]()
	}
}
