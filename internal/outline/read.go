package outline

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/wire"
)

// A schema past these limits is not outlined. Real ones use a few levels and a few hundred steps.
const (
	maxDepth      = 64
	maxSteps      = 20_000
	maxParameters = 1000
)

// An Input is what a tool's schema says about its top-level parameters.
type Input struct {
	parameters []parameter
	required   []string
	// closed is true when the schema accepts no other parameters, and invitesOthers when it says that it takes them.
	closed, invitesOthers bool
}

type parameter struct {
	name string
	// values are those of the parameter wherever it is declared.
	values values
	// unconstrained is true when one alternative of the schema does not declare it, and so accepts any value for it.
	unconstrained bool
}

// Read reads a tool's input schema. It reports false for one that cannot be outlined safely.
func Read(schema string) (Input, bool) {
	if !wire.IsObject(schema) {
		return Input{}, false
	}
	r := &reader{root: schema, targets: map[string]string{}, following: map[string]bool{}}
	// Below a second "$id", a reference no longer starts at the root.
	r.severalBases = strings.Count(schema, `"$id"`) > min(len(wire.Get(schema, "$id")), 1)
	in, takesObjects := r.input(schema, 0), r.values(schema, 0).types&objects != 0
	return in, takesObjects && !r.failed
}

func (in Input) find(name string) int {
	return slices.IndexFunc(in.parameters, func(p parameter) bool { return p.name == name })
}

func (in Input) declares(name string) bool { return in.find(name) >= 0 }

// A reader reads the keywords that narrow what a schema accepts. Passing over a keyword only ever accepts more.
type reader struct {
	root         string
	severalBases bool
	// targets remembers where each reference leads, and following holds those that are being read.
	targets   map[string]string
	following map[string]bool
	steps     int
	failed    bool
}

// keywords returns the members of a schema. It is nil once a limit has been passed.
func (r *reader) keywords(schema string, depth int) map[string]string {
	r.steps++
	if r.failed || depth > maxDepth || r.steps > maxSteps {
		r.failed = true
		return nil
	}
	return maps.Collect(wire.Members(schema))
}

// input reads a schema for the arguments as a whole.
func (r *reader) input(schema string, depth int) Input {
	keywords := r.keywords(schema, depth)
	if reference, refers := keywords["$ref"]; refers {
		// Drafts differ on whether keywords beside a reference count, so parameters there cannot be outlined.
		target := r.resolve(reference)
		r.failed = r.failed || target == "" || keywords["properties"] != ""
		return r.input(target, depth+1)
	}
	others, patterns := keywords["additionalProperties"], keywords["patternProperties"]
	in := Input{closed: others == "false" && patterns == "", invitesOthers: (others != "" && others != "false") || patterns != ""}
	for name, property := range wire.Members(keywords["properties"]) {
		r.failed = r.failed || len(in.parameters) == maxParameters || in.declares(name)
		if r.failed {
			return Input{}
		}
		in.parameters = append(in.parameters, parameter{name: name, values: r.values(property, depth+1)})
	}
	for name := range wire.Items(keywords["required"]) {
		if len(in.required) < maxParameters && !slices.Contains(in.required, wire.Unquote(name)) {
			in.required = append(in.required, wire.Unquote(name))
		}
	}
	for part := range wire.Items(keywords["allOf"]) {
		in = r.limited(in.and(r.input(part, depth+1)))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var either *Input
		for branch := range wire.Items(keywords[keyword]) {
			alternative := r.input(branch, depth+1)
			if either != nil {
				alternative = r.limited(either.or(alternative))
			}
			either = &alternative
		}
		if either != nil {
			in = r.limited(in.and(*either))
		}
	}
	for _, part := range conditionalParts(keywords) {
		// Such a part may not apply, so it adds its parameters and demands nothing.
		in = r.limited(in.and(r.input(part, depth+1).or(Input{})))
	}
	return in
}

// conditionalParts returns the schemas that hold for some arguments only.
func conditionalParts(keywords map[string]string) []string {
	parts := []string{keywords["then"], keywords["else"]}
	for _, keyword := range []string{"dependentSchemas", "dependencies"} {
		for _, part := range wire.Members(keywords[keyword]) {
			parts = append(parts, part)
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return !wire.IsObject(part) })
}

func (r *reader) limited(in Input) Input {
	r.steps += len(in.parameters) + len(in.required)
	if r.failed || len(in.parameters) > maxParameters {
		r.failed = true
		return Input{}
	}
	return in
}

// and returns the input of arguments that meet both.
func (in Input) and(other Input) Input {
	both := Input{
		parameters: slices.Clone(in.parameters), required: slices.Clone(in.required),
		invitesOthers: in.invitesOthers || other.invitesOthers,
	}
	for _, p := range other.parameters {
		switch at := both.find(p.name); {
		case at < 0:
			both.parameters = append(both.parameters, p)
		case both.parameters[at].unconstrained && p.unconstrained:
			both.parameters[at].values = both.parameters[at].values.or(p.values)
		case both.parameters[at].unconstrained:
			both.parameters[at] = p
		case !p.unconstrained:
			both.parameters[at].values = both.parameters[at].values.and(p.values)
		}
	}
	for _, name := range other.required {
		if !slices.Contains(both.required, name) {
			both.required = append(both.required, name)
		}
	}
	both.closed = in.closed || other.closed
	return both
}

// or returns the input of arguments that meet either.
func (in Input) or(other Input) Input {
	either := Input{closed: in.closed && other.closed, invitesOthers: in.invitesOthers || other.invitesOthers}
	for _, p := range in.parameters {
		if at := other.find(p.name); at >= 0 {
			theirs := other.parameters[at]
			p.values, p.unconstrained = p.values.or(theirs.values), p.unconstrained || theirs.unconstrained
		} else if !other.closed {
			p.unconstrained = true
		}
		either.parameters = append(either.parameters, p)
	}
	for _, p := range other.parameters {
		if !in.declares(p.name) {
			p.unconstrained = p.unconstrained || !in.closed
			either.parameters = append(either.parameters, p)
		}
	}
	for _, name := range in.required {
		if slices.Contains(other.required, name) {
			either.required = append(either.required, name)
		}
	}
	return either
}

// values reads a schema for one value.
func (r *reader) values(schema string, depth int) values {
	if schema == "false" {
		return values{}
	}
	keywords := r.keywords(schema, depth)
	var v values
	if reference, refers := keywords["$ref"]; refers {
		// Older drafts ignore the keywords beside a reference.
		v = r.follow(reference, depth)
	} else {
		v = r.ownValues(keywords, depth)
	}
	if keywords["nullable"] == "true" {
		v = v.or(values{types: nulls})
	}
	return v
}

func (r *reader) ownValues(keywords map[string]string, depth int) values {
	v := anyValue()
	if named := keywords["type"]; strings.HasPrefix(named, "[") {
		v.types = 0
		for name := range wire.Items(named) {
			v.types |= typesNamed(name)
		}
	} else if named != "" {
		v.types = typesNamed(named)
	}
	if constant := keywords["const"]; constant != "" {
		v = v.and(oneOf([]string{constant}))
	}
	if enum := slices.Collect(wire.Items(keywords["enum"])); len(enum) > 0 {
		v = v.and(oneOf(enum))
	}
	// In a tuple, "items" does not describe every item.
	if items := keywords["items"]; wire.IsObject(items) && keywords["prefixItems"] == "" {
		v.items = new(r.values(items, depth+1))
	}
	// Zod writes "undefined" as an alternative that nothing matches.
	if keywords["not"] == "{}" {
		return values{}
	}
	for part := range wire.Items(keywords["allOf"]) {
		v = v.and(r.values(part, depth+1))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := slices.Collect(wire.Items(keywords[keyword])); len(branches) > 0 {
			var either values
			for _, branch := range branches {
				either = either.or(r.values(branch, depth+1))
			}
			v = v.and(either)
		}
	}
	return v
}

// follow reads the target of a reference. One that leads nowhere, or back to itself, may stand for any value.
func (r *reader) follow(reference string, depth int) values {
	if r.following[reference] {
		return anyValue()
	}
	r.following[reference] = true
	defer delete(r.following, reference)
	return r.values(r.resolve(reference), depth+1)
}

// resolve returns the schema that a reference within the document points to, or "".
func (r *reader) resolve(reference string) string {
	target, known := r.targets[reference]
	if known || r.severalBases {
		return target
	}
	pointer, err := url.PathUnescape(wire.Unquote(reference))
	if steps := strings.Split(pointer, "/"); err == nil && steps[0] == "#" {
		target = r.root
		for _, step := range steps[1:] {
			target = member(target, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	r.targets[reference] = target
	return target
}

// member takes one step of a JSON Pointer.
func member(value, step string) string {
	at := 0
	for item := range wire.Items(value) {
		if strconv.Itoa(at) == step {
			return item
		}
		at++
	}
	return wire.Get(value, step)
}
