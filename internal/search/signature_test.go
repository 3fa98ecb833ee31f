package search

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParameterTypes(t *testing.T) {
	for schema, want := range map[string]string{
		`true`: `any`,
		`{"type":["string","null"],"default":null}`:       `string|null`,
		`{"type":"string","enum":["a", 2],"default":"a"}`: `"a"|2 = "a"`,
		`{"const":"on"}`: `"on"`,
		`{"type":"integer","minimum":1,"maximum":100,"default":30}`: `integer (minimum 1, maximum 100) = 30`,
		`{"type":"integer","minimum":0,"maximum":9007199254740991}`: `integer (minimum 0)`,
		`{"type":"string","format":"uri","pattern":"^\\w+$"}`:       `string (format uri, pattern ^\w+$)`,
		`{"type":"string","description":"Two\nlines"}`:              `string // Two lines`,
		`{"type":"array"}`: `array`,
		`{"type":"array","items":{"enum":["a","b"]},"maxItems":2}`:                     `("a"|"b")[] (maxItems 2)`,
		`{"prefixItems":[{"type":"number"},{"type":"string"}]}`:                        `[number, string]`,
		`{"type":"object","additionalProperties":{"type":"number"}}`:                   `{[key]: number}`,
		`{"type":"object","default":{ "a": 1 }}`:                                       `object = {"a":1}`,
		`{"anyOf":[{"type":"string","description":"Id"},{"type":"null"}]}`:             `string|null // Id`,
		`{"allOf":[{"required":["a"]},{"required":["b"]}]}`:                            `{a} & {b}`,
		`{"required":["a b"],"properties":{"a b":{"description":"Inner"}}}`:            `{"a b": any /* Inner */}`,
		`{"type":"object","oneOf":[{"required":["a"]},{"required":["b"]}]}`:            `object & ({a}|{b})`,
		`{"anyOf":[{"not":{}},{"type":"number"}]}`:                                     `number`,
		`{"oneOf":[{"const":1,"description":"Day"},{"const":7,"description":"Week"}]}`: `1 /* Day */|7 /* Week */`,
		`{"$ref":"https://example.com/elsewhere/Thing"}`:                               `Thing`,
	} {
		got := Signature(Tool{Call: "t", Schema: `{"properties":{"p":` + schema + `}}`})
		want = "t\n p?: " + want + "\n"
		if got != want {
			t.Errorf("%s:\n got %q\nwant %q", schema, got, want)
		}
	}
}

func TestSignature(t *testing.T) {
	for name, test := range map[string]struct {
		tool Tool
		want string
	}{
		"only the definitions in use, each once": {
			Tool{Call: "plant", Description: "Plants a tree.", Schema: `{
				"properties": {"root": {"$ref": "#/$defs/Node"}, "again": {"$ref": "#"}},
				"required": ["root"],
				"$defs": {
					"Unused": {"type": "string"},
					"a/b": {"type": "number"},
					"Node": {"description": "A node", "properties": {"children": {"items": {"$ref": "#/$defs/Node"}}, "age": {"$ref": "#/$defs/a~1b"}}}
				}}`}, `
plant — Plants a tree.
 root: Node // A node
 again?: Arguments
 type Node = {children?: Node[] /* A node */, age?: "a~1b"}
 type Arguments = {root: Node /* A node */, again?: Arguments}
 type "a~1b" = number
`},
		"a reference as the root": {
			Tool{Call: "t", Title: "Title", ReadOnly: true, Schema: `{"$ref":"#/definitions/A","definitions":{"A":{"properties":{"n":{"type":"number"}}}}}`}, `
t — [read-only] Title
 n?: number
`},
		"alternatives as the root": {
			Tool{Call: "t", Schema: `{"properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`}, `
t
 a?: any
 b?: any
 (arguments): {a}|{b}
`},
		"pinned": {Tool{Call: "t", Listed: true, ReadOnly: true}, `
t — [call directly, not through use_tool]
 (no parameters)
`},
		"a name that would break the format": {Tool{Call: "# a\nb", Description: "x\ny\x1b[2J"}, `
"# a\u000ab" — x y` + "\ufffd" + `[2J
 (no parameters)
`},
	} {
		if diff := cmp.Diff(strings.TrimPrefix(test.want, "\n"), Signature(test.tool)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
