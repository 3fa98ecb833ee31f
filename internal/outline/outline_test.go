package outline

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mcpbudget/internal/wire"
)

const anything = `{"type":["string","number","boolean","object","array","null"],"items":{},"properties":{}}`

func read(t *testing.T, schema string) Input {
	t.Helper()
	in, ok := Read(schema)
	if !ok {
		t.Fatalf("%s cannot be outlined", schema)
	}
	return in
}

func TestParametersKeepTheirTypes(t *testing.T) {
	const definitions = `"$defs":{"id":{"type":"integer","minimum":1},"a/b":{"enum":["x"]},"tree":{"type":"array","items":{"$ref":"#/$defs/tree"}}}`
	for full, want := range map[string]string{
		`{"type":"string","description":"words","pattern":"^a"}`: `{"type":"string"}`,
		`{"enum":["a","b"]}`:                                               `{"type":"string","enum":["a","b"]}`,
		`{"type":"integer","enum":[1,2,3,4,5,6,7,8,9]}`:                    `{"type":"integer"}`,
		`{"type":["string","null"]}`:                                       `{"type":["string","null"]}`,
		`{"type":"string","enum":["a"],"nullable":true}`:                   `{"type":["string","null"],"enum":["a",null]}`,
		`{"anyOf":[{"const":"a"},{"const":"b"},{"type":"null"}]}`:          `{"type":["string","null"],"enum":["a","b",null]}`,
		`{"oneOf":[{"const":"a"},{"type":"integer"},{"type":"number"}]}`:   `{"type":["string","number"]}`,
		`{"anyOf":[{"not":{}},{"type":"boolean"}]}`:                        `{"type":"boolean"}`,
		`{"allOf":[{"$ref":"#/$defs/id"}]}`:                                `{"type":"integer"}`,
		`{"$ref":"#/$defs/a~1b"}`:                                          `{"type":"string","enum":["x"]}`,
		`{"$ref":"#/$defs/tree"}`:                                          `{"type":"array","items":{}}`,
		`{"type":"array","items":{"type":"object","properties":{"a":{}}}}`: `{"type":"array","items":{"type":"object","properties":{}}}`,
		`{"type":"array","prefixItems":[{}],"items":{"type":"string"}}`:    `{"type":"array","items":{}}`,
		`{"$ref":"https://example.com/schema"}`:                            anything,
		`{"description":"any value"}`:                                      anything,
	} {
		schema := `{"type":"object","properties":{"p":` + full + `},"required":["p","absent"],` + definitions + `}`
		if got := read(t, schema).Schema(); got != `{"type":"object","properties":{"p":`+want+`},"required":["p"]}` {
			t.Errorf("%s\ngave %s\nwant %s", full, got, want)
		}
	}
}

func TestAlternativesAtTheRootAreMerged(t *testing.T) {
	const byID, byName = `"properties":{"kind":{"const":"id"},"id":{"type":"integer"}},"required":["kind","id"]`, `"properties":{"kind":{"const":"name"}},"required":["kind"]`
	const kind = `{"type":"object","properties":{"kind":{"type":"string","enum":["id","name"]},"id":`
	for full, want := range map[string]string{
		`{"anyOf":[{` + byID + `},{` + byName + `,"additionalProperties":false}]}`: kind + `{"type":"integer"}},"required":["kind"]}`,
		`{"anyOf":[{` + byID + `},{` + byName + `}]}`:                              kind + anything + `},"required":["kind"]}`,
		`{"$ref":"#/$defs/a","$defs":{"a":{"additionalProperties":{}}}}`:           `{"type":"object","properties":{},"additionalProperties":true}`,
		`{"properties":{"a":{"type":"string"}},"oneOf":[{"required":["a"]},{}]}`:   `{"type":"object","properties":{"a":{"type":"string"}}}`,
	} {
		if got := read(t, full).Schema(); got != want {
			t.Errorf("%s\ngave %s\nwant %s", full, got, want)
		}
	}
}

func TestSomeSchemasAreNotOutlined(t *testing.T) {
	// Each definition doubles the work of the one before.
	doubling := []string{`"d0":{}`}
	for n := 1; n <= 40; n++ {
		doubling = append(doubling, fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`, n, n-1))
	}
	for _, schema := range []string{
		"", "true", `{"type":"string"}`, `{"$ref":"#"}`, `{"$ref":"other.json"}`, `{"properties":{"a":{},"a":{}}}`,
		`{"$ref":"#/$defs/a","properties":{"b":{}},"$defs":{"a":{}}}`,
		`{"properties":{"p":{"$ref":"#/$defs/d25"}},"$defs":{` + strings.Join(doubling, "") + `}}`,
		strings.Repeat(`{"allOf":[`, 100) + "{}" + strings.Repeat("]}", 100),
	} {
		if in, ok := Read(schema); ok {
			t.Errorf("%.80s was outlined as %s", schema, in.Schema())
		}
	}
}

func TestFirstSentence(t *testing.T) {
	for description, want := range map[string]string{
		"":                                     "",
		"Gets a page. It takes an id.":         "Gets a page.",
		"\n  Reads a file, e.g. a.txt,\n  now": "Reads a file, e.g. a.txt, now",
		"Lists issues\n- open\n- closed":       "Lists issues",
		"ページを取得します。次の文。":             "ページを取得します。",
		strings.Repeat("word, ", 40): strings.TrimSuffix(strings.Repeat("word, ", 13), ", ") + "…",
		strings.Repeat("é", 200):     strings.Repeat("é", 80) + "…",
	} {
		if got := FirstSentence(description); got != want {
			t.Errorf("%q gave %q, want %q", description, got, want)
		}
	}
}

func TestArguments(t *testing.T) {
	in := read(t, `{"properties":{"n":{"type":"integer"},"on":{"type":"boolean"},"list":{"type":"array"},"deep":{"type":"object"},
		"text":{"type":"string"},"either":{"type":["string","number"]}},"required":["n"]}`)
	for arguments, want := range map[string]bool{``: false, `{}`: false, `{"on":true}`: false, `{"n":1,"other":2}`: false, `{"n":1}`: true} {
		if in.Fits(arguments) != want {
			t.Errorf("%s fits: %v", arguments, !want)
		}
	}
	for arguments, want := range map[string]string{
		`{"n":"9007199254740993","on":"true","list":"[1,\n2]","deep":"{\"a\":1.50}"}`: `{"n":9007199254740993,"on":true,"list":[1, 2],"deep":{"a":1.50}}`,
		`{"text": "5", "either": "5", "other": "5"}`:                                  `{"text": "5", "either": "5", "other": "5"}`,
		`{"n":"five","on":"1","list":"{}","deep":"{"}`:                                `{"n":"five","on":"1","list":"{}","deep":"{"}`,
	} {
		if got := in.Typed(arguments); got != want {
			t.Errorf("%s became %s, want %s", arguments, got, want)
		}
	}
}

func TestConditionalParametersAreDeclared(t *testing.T) {
	in := read(t, `{"properties":{"kind":{"type":"string"}},"dependentSchemas":{"kind":{"properties":{"tags":{"type":"array"}}}},"allOf":[
		{"if":{"required":["a"]},"then":{"properties":{"count":{"type":"integer"},"id":{"type":"string"}},"required":["count"]}},
		{"if":{"required":["b"]},"else":{"properties":{"id":{"type":"integer"}}}}]}`)
	if got, want := in.Typed(`{"count":"3","tags":"[]","id":"7"}`), `{"count":3,"tags":[],"id":"7"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if schema := in.Schema(); !strings.Contains(schema, `"count"`) || strings.Contains(schema, "required") {
		t.Errorf("the outline is %s", schema)
	}
}

// A generator makes schemas and values from few enough parts that many of the values are valid.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) some(most int, item func() string) string {
	items := make([]string, 1+g.IntN(most))
	for at := range items {
		items[at] = item()
	}
	return wire.Array(items)
}

func (g generator) object(member func() string) string {
	var members []string
	for _, name := range []string{"a", "b", "c"} {
		if g.IntN(2) == 0 {
			members = append(members, name, member())
		}
	}
	return wire.Object(members...)
}

func (g generator) value(depth int) string {
	inner := func() string { return g.value(depth - 1) }
	switch n := g.IntN(6); {
	case depth > 0 && n == 0:
		return g.some(2, inner)
	case depth > 0 && n == 1:
		return g.object(inner)
	}
	return g.pick(`"x"`, `"y"`, "1", "2.0", "2.5", "true", "null", "[]")
}

func (g generator) schema(depth int, refer bool) string {
	inner := func() string { return g.schema(depth-1, refer) }
	name := func() string { return typeNames[g.IntN(len(typeNames))].name }
	schema := "{}"
	for range g.IntN(3) {
		switch n := g.IntN(4 + 7*min(depth, 1)); {
		case n == 0:
			schema = wire.Set(schema, "type", g.pick(name(), g.some(3, name)))
		case n == 1:
			schema = wire.Set(schema, "enum", g.some(10, func() string { return g.value(1) }))
		case n == 2:
			schema = wire.Set(schema, "const", g.value(0))
		case n == 3 && refer:
			schema = wire.Set(schema, "$ref", `"#/$defs/shared"`)
		case n == 4 || n == 5:
			schema = wire.Set(schema, g.pick("items", "items", "not"), inner())
		case n > 5:
			schema = wire.Set(schema, g.pick("anyOf", "anyOf", "oneOf", "allOf", "prefixItems"), g.some(3, inner))
		}
	}
	return schema
}

func (g generator) input(depth int) string {
	schema := wire.Object("properties", g.object(func() string { return g.schema(2, true) }),
		"required", g.pick("", "", `["a"]`, `["b"]`), "additionalProperties", g.pick("", "", "false", `{"type":"string"}`),
		"patternProperties", g.pick("", "", "", `{"^c":{}}`))
	if depth > 0 && g.IntN(2) == 0 {
		branches := g.some(3, func() string { return g.input(depth - 1) })
		schema = wire.Set(g.pick(schema, "{}"), g.pick("anyOf", "anyOf", "oneOf", "allOf"), branches)
	}
	if depth > 0 && g.IntN(3) == 0 {
		schema = wire.Set(wire.Set(schema, "if", `{"required":["a"]}`), g.pick("then", "else"), g.input(depth-1))
	}
	return schema
}

func validator(t *testing.T, text string) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return resolved
}

func TestAnOutlineAcceptsAllThatItsSchemaAccepts(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	accepted, refused := 0, 0
	for range 1000 {
		schema := wire.Set(g.input(2), "$defs", wire.Object("shared", g.schema(1, false)))
		short := read(t, schema).Schema()
		full, outlined := validator(t, schema), validator(t, short)
		for range 20 {
			arguments := g.object(func() string { return g.value(2) })
			var instance map[string]any
			if err := json.Unmarshal([]byte(arguments), &instance); err != nil {
				t.Fatal(err)
			}
			switch err := outlined.Validate(instance); {
			case full.Validate(instance) != nil:
				if err != nil {
					refused++
				}
			case err != nil:
				t.Fatalf("%s\naccepts %s, but its outline\n%s\ndoes not: %v", schema, arguments, short, err)
			default:
				accepted++
			}
		}
	}
	if accepted < 2000 || refused < 2000 {
		t.Errorf("the outlines accepted %d valid calls and refused %d others, which is too few to show much", accepted, refused)
	}
}
