package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// parseTOML returns a TOML document as JSON, and the line on which each key first appears.
func parseTOML(source []byte) (gjson.Result, map[string]int, *jsondoc.SyntaxError) {
	if bytes.IndexByte(source, 0) >= 0 {
		return gjson.Result{}, nil, &jsondoc.SyntaxError{Line: 1, Problem: "the file is UTF-16 or binary, not UTF-8"}
	}
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	document := map[string]any{}
	if err := toml.Unmarshal(source, &document); err != nil {
		// The library's message may quote the file, secrets included.
		fault := &jsondoc.SyntaxError{Line: 1, Problem: "the file is not valid TOML, or defines a key twice"}
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = decode.Position()
		}
		return gjson.Result{}, nil, fault
	}
	text, err := json.Marshal(document)
	if err != nil {
		return gjson.Result{}, nil, &jsondoc.SyntaxError{Line: 1, Problem: "a number is inf or nan"}
	}
	return gjson.ParseBytes(text), tomlKeyLines(source), nil
}

func tomlKeyLines(source []byte) map[string]int {
	lines := map[string]int{}
	doc := jsondoc.Doc{Source: source}
	var parser unstable.Parser
	var table []string
	for parser.Reset(source); parser.NextExpression(); {
		expression := parser.Expression()
		var keys []string
		if expression.Kind == unstable.KeyValue {
			keys = slices.Clone(table)
		}
		for parts := expression.Key(); parts.Next(); {
			keys = append(keys, string(parts.Node().Data))
			if lines[KeyPath(keys)] == 0 {
				lines[KeyPath(keys)] = doc.Line(int(parts.Node().Raw.Offset))
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = keys
		}
	}
	return lines
}
