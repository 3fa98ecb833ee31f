package outline

import (
	"slices"
	"strings"

	"mcpbudget/internal/wire"
)

// HasParameters reports whether a call of the tool has anything to say.
func (in Input) HasParameters() bool {
	return len(in.parameters)+len(in.required) > 0 || in.invitesOthers
}

// Fits reports whether arguments look as if written from the schema: some are given, none of the required ones
// is missing, and none is undeclared.
func (in Input) Fits(arguments string) bool {
	given := map[string]bool{}
	for name := range wire.Members(arguments) {
		given[name] = true
		takesAnyName := in.invitesOthers && len(in.parameters) == 0
		if !takesAnyName && !in.declares(name) && !slices.Contains(in.required, name) {
			return false
		}
	}
	return len(given) > 0 && !slices.ContainsFunc(in.required, func(name string) bool { return !given[name] })
}

// Typed returns arguments in which a string has become the number, boolean, array or object that it spells, wherever
// the schema asks for that and takes no string. A model that was shown no types sends strings.
// If there is nothing to change, arguments keeps its bytes.
func (in Input) Typed(arguments string) string {
	var members []string
	changed := false
	for name, value := range wire.Members(arguments) {
		if at := in.find(name); at >= 0 {
			typed := in.parameters[at].values.typed(value)
			changed, value = changed || typed != value, typed
		}
		members = append(members, name, value)
	}
	if !changed {
		return arguments
	}
	return wire.Object(members...)
}

func (v values) typed(value string) string {
	if v.types&texts != 0 || !strings.HasPrefix(value, `"`) {
		return value
	}
	spelled := strings.TrimSpace(wire.Unquote(value))
	if wire.Check(spelled) != nil || typeOf(spelled)&v.types == 0 {
		return value
	}
	// A message is one line, and in valid JSON a line break can only be white space.
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(spelled)
}
