package outline

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
)

// types is a set of JSON's types. JSON Schema's "number" is both integers and fractions.
type types uint8

const (
	texts types = 1 << iota
	integers
	fractions
	booleans
	objects
	arrays
	nulls

	numbers = integers | fractions
	anyType = texts | numbers | booleans | objects | arrays | nulls
)

var typeNames = []struct {
	name  string
	types types
}{
	{`"string"`, texts}, {`"number"`, numbers}, {`"integer"`, integers}, {`"boolean"`, booleans},
	{`"object"`, objects}, {`"array"`, arrays}, {`"null"`, nulls},
}

// typesNamed reads one name of a "type" keyword. A name that JSON Schema does not have may mean anything.
func typesNamed(name string) types {
	for _, known := range typeNames {
		if known.name == name {
			return known.types
		}
	}
	return anyType
}

// names returns JSON strings.
func (t types) names() []string {
	var names []string
	for _, known := range typeNames {
		if t&known.types == known.types {
			names = append(names, known.name)
			t &^= known.types
		}
	}
	return names
}

// typeOf returns the type of a valid JSON value. A number that is not written as an integer may be one all the same.
func typeOf(value string) types {
	switch parsed := gjson.Parse(value); {
	case parsed.IsObject():
		return objects
	case parsed.IsArray():
		return arrays
	case parsed.IsBool():
		return booleans
	case parsed.Type == gjson.String:
		return texts
	case parsed.Type == gjson.Null:
		return nulls
	case strings.ContainsAny(value, ".eE"):
		return numbers
	}
	return integers
}

// values is a set of JSON values that holds at least all those that a schema accepts. The zero value is empty.
type values struct {
	types types
	// enum, if not nil, lists them all as JSON. It has at most maxEnumValues.
	enum []string
	// items holds the items of the arrays among them. Nil is any value.
	items *values
}

func anyValue() values { return values{types: anyType} }

// oneOf returns the set of these JSON values.
func oneOf(enum []string) values {
	var v values
	for _, value := range enum {
		v.types |= typeOf(value)
	}
	if v.types&(objects|arrays) == 0 && len(enum) <= maxEnumValues {
		v.enum = enum
	}
	return v
}

// listed returns all of v's values if they are known one by one, and else nil.
func (v values) listed() []string {
	if v.enum == nil && v.types == nulls {
		return []string{"null"}
	}
	return v.enum
}

// or returns a set that holds the values of both.
func (v values) or(other values) values {
	if v.types == 0 {
		return other
	}
	if other.types == 0 {
		return v
	}
	union := values{types: v.types | other.types}
	if ours, theirs := v.listed(), other.listed(); ours != nil && theirs != nil {
		union.enum = slices.Clone(ours)
		for _, value := range theirs {
			if !slices.ContainsFunc(union.enum, equalTo(value)) {
				union.enum = append(union.enum, value)
			}
		}
		if len(union.enum) > maxEnumValues {
			union.enum = nil
		}
	}
	switch {
	case other.types&arrays == 0:
		union.items = v.items
	case v.types&arrays == 0:
		union.items = other.items
	case v.items != nil && other.items != nil:
		union.items = new(v.items.or(*other.items))
	}
	return union
}

// equalTo compares strings by their text, since validators refuse an enum that has a value twice.
func equalTo(value string) func(string) bool {
	return func(other string) bool {
		bothTexts := typeOf(value) == texts && typeOf(other) == texts
		return other == value || (bothTexts && wire.Unquote(other) == wire.Unquote(value))
	}
}

// and returns a set that holds the values that are in both. Either one's enum or items will do for that.
func (v values) and(other values) values {
	v.types &= other.types
	if v.enum == nil {
		v.enum = other.enum
	}
	if v.items == nil {
		v.items = other.items
	}
	return v
}
