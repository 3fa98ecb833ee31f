package search

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// What a schema holds beyond these is left out of its signature.
const (
	schemaDepth       = 12
	schemaNodes       = 2000
	schemaDefinitions = 40
	schemaListItems   = 200
)

// A shape is the part of a JSON Schema that a signature shows. Literals are JSON.
type shape struct {
	types, literals []string
	// bounds holds keywords with their values, as in "maximum 100".
	bounds                []string
	description, fallback string
	ref                   *definition
	fields                []field
	// items is the shape of an array's items, and values that of an object's unnamed members.
	items, values *shape
	// A value has one of the shapes in anyOf and all those in allOf. tuple holds an array's items by position.
	anyOf, allOf, tuple []*shape
	// required names the required members that are not among fields.
	required []string
	// cut is true when some of it was beyond the limits.
	cut bool
}

type field struct {
	name     string
	required bool
	*shape
}

// A definition is the target of a $ref. Its shape is nil when the schema does not hold it.
type definition struct {
	pointer, name string
	shape         *shape
}

type schemaReader struct {
	root        gjson.Result
	definitions []*definition
	nodes       int
}

// readSchema follows each $ref once, so recursion costs nothing.
func readSchema(schema string) *shape {
	r := schemaReader{root: gjson.Parse(schema)}
	root := r.read(r.root, 0)
	for i := 0; i < len(r.definitions); i++ {
		if target := r.resolve(r.definitions[i].pointer); target.Exists() {
			r.definitions[i].shape = r.read(target, 0)
		}
	}
	if root.ref != nil && root.ref.shape != nil && len(root.fields) == 0 {
		return root.ref.shape
	}
	return root
}

func (r *schemaReader) read(node gjson.Result, depth int) *shape {
	s := &shape{}
	r.nodes++
	if depth > schemaDepth || (depth > 1 && r.nodes > schemaNodes) {
		s.cut = true
		return s
	}
	var properties gjson.Result
	node.ForEach(func(key, value gjson.Result) bool {
		if key.Str == "properties" {
			properties = value
		} else {
			r.readKeyword(s, key.Str, value, depth+1)
		}
		return true
	})
	// Past the limit only required members are kept: a call cannot do without them.
	properties.ForEach(func(name, value gjson.Result) bool {
		at := slices.Index(s.required, name.Str)
		if at >= 0 {
			s.required = slices.Delete(s.required, at, at+1)
		}
		if at >= 0 || len(s.fields) < schemaListItems {
			s.fields = append(s.fields, field{name.Str, at >= 0, r.read(value, depth+1)})
			return true
		}
		s.cut = true
		return len(s.required) > 0
	})
	return s
}

func (r *schemaReader) readKeyword(s *shape, keyword string, value gjson.Result, depth int) {
	readEach := func() (shapes []*shape) {
		s.each(value, func(item gjson.Result) { shapes = append(shapes, r.read(item, depth)) })
		return shapes
	}
	switch keyword {
	case "type":
		s.each(value, func(item gjson.Result) { s.types = append(s.types, item.Str) })
	case "nullable":
		if value.Bool() {
			s.bounds = append(s.bounds, "or null")
		}
	case "required":
		s.each(value, func(item gjson.Result) {
			if item.Str != "" {
				s.required = append(s.required, item.Str)
			}
		})
	case "enum":
		s.each(value, func(item gjson.Result) { s.literals = append(s.literals, item.Raw) })
	case "const":
		s.literals = []string{value.Raw}
	case "description":
		s.description = value.Str
	case "default":
		s.fallback = value.Raw
	case "$ref":
		s.ref = r.define(value.Str)
		s.cut = s.cut || s.ref == nil
	case "anyOf", "oneOf":
		s.each(value, func(item gjson.Result) {
			// Zod writes "undefined" as an alternative that nothing matches.
			if not := item.Get("not"); !not.IsObject() || len(not.Map()) > 0 {
				s.anyOf = append(s.anyOf, r.read(item, depth))
			}
		})
	case "allOf":
		s.allOf = readEach()
	case "items", "prefixItems":
		if value.IsArray() {
			s.tuple = readEach()
		} else if value.IsObject() {
			s.items = r.read(value, depth)
		}
	case "additionalProperties":
		if value.IsObject() {
			s.values = r.read(value, depth)
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
		"minItems", "maxItems", "minProperties", "maxProperties", "format", "pattern":
		// Zod gives every integer these bounds, which say nothing.
		if strings.TrimPrefix(value.Raw, "-") != "9007199254740991" {
			s.bounds = append(s.bounds, keyword+" "+value.String())
		}
	case "uniqueItems", "deprecated":
		if value.Bool() {
			s.bounds = append(s.bounds, keyword)
		}
	}
}

// each visits the items of an array, or a lone value.
func (s *shape) each(list gjson.Result, visit func(gjson.Result)) {
	count := 0
	list.ForEach(func(_, item gjson.Result) bool {
		count++
		if count > schemaListItems {
			s.cut = true
			return false
		}
		visit(item)
		return true
	})
}

func (r *schemaReader) define(pointer string) *definition {
	if at := slices.IndexFunc(r.definitions, func(d *definition) bool { return d.pointer == pointer }); at >= 0 {
		return r.definitions[at]
	}
	if len(r.definitions) == schemaDefinitions {
		return nil
	}
	name := clip(pointer[strings.LastIndexByte(pointer, '/')+1:], nameBytes)
	if name == "#" || name == "" {
		name = "Arguments"
	}
	for slices.ContainsFunc(r.definitions, func(d *definition) bool { return d.name == name }) {
		name += "_"
	}
	r.definitions = append(r.definitions, &definition{pointer: pointer, name: name})
	return r.definitions[len(r.definitions)-1]
}

// resolve follows a JSON Pointer within the schema. References to other documents are not followed.
func (r *schemaReader) resolve(pointer string) gjson.Result {
	pointer, err := url.PathUnescape(pointer)
	steps := strings.SplitN(pointer, "/", 2*schemaDepth)
	if err != nil || steps[0] != "#" {
		return gjson.Result{}
	}
	node := r.root
	for _, step := range steps[1:] {
		node = node.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")))
	}
	return node
}
