package lint

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

// leastUnusedDefs is the waste, in tokens, that is worth a finding.
const leastUnusedDefs = 100

var unusedDefs = Rule{
	ID: "unused-defs", Summary: "Schemas carry definitions that nothing refers to",
	run: eachMeasured(findUnusedDefs),
}

func findUnusedDefs(p *pass, server *price.Server) {
	loaded := loadedTools(server)
	waste, tools := 0, 0
	for _, tool := range server.Catalog.Tools {
		if _, ok := loaded[tool.Name]; !ok {
			continue
		}
		if pruned := withoutUnusedDefs(tool.Schema); pruned != tool.Schema {
			waste += loaded[tool.Name].Tokens - p.Counter.Tool(tool.Name, tool.Description, pruned)
			tools++
		}
	}
	if waste < leastUnusedDefs {
		return
	}
	fix := "Ask its authors to send each tool only the definitions that it refers to."
	if p.alone(server, decide.Choice{}).Loaded < server.Loaded {
		fix += " Until then, " + p.migrateCommand(server, decide.Choice{}) + " keeps them out of the context."
	}
	p.add(server, "", api.Finding{
		Severity: api.Warning, Tokens: waste, Fix: fix,
		Message: fmt.Sprintf("%s repeats schema definitions that nothing refers to in %s: %s tokens, %d%% of its text.",
			label(server.Name), plain.Count(tools, "tool"), plain.Number(waste), 100*waste/server.Tokens),
	})
}

// A definition is a member of a schema's $defs or definitions.
type definition struct{ group, name string }

func isDefinitionGroup(key, value gjson.Result) bool {
	return (key.Str == "$defs" || key.Str == "definitions") && value.IsObject()
}

// withoutUnusedDefs returns schema without the definitions that no chain of references reaches.
// It returns schema itself when there are none, or when it cannot follow every reference.
func withoutUnusedDefs(schema string) string {
	if !strings.Contains(schema, `"$defs"`) && !strings.Contains(schema, `"definitions"`) {
		return schema
	}
	root := gjson.Parse(schema)
	unused := unreachedDefs(root)
	if len(unused) == 0 {
		return schema
	}
	return rebuildObject(root, func(group, members gjson.Result) string {
		if !isDefinitionGroup(group, members) {
			return members.Raw
		}
		return rebuildObject(members, func(name, value gjson.Result) string {
			if _, ok := unused[definition{group.Str, name.Str}]; ok {
				return ""
			}
			return value.Raw
		})
	})
}

// rebuildObject replaces each value of object. It leaves out those that become "", and is "" itself if all do.
func rebuildObject(object gjson.Result, replace func(key, value gjson.Result) string) string {
	var members []string
	for key, value := range object.ForEach {
		if text := replace(key, value); text != "" {
			members = append(members, key.Raw+":"+text)
		}
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

// unreachedDefs returns the text of each definition that the rest of the schema does not lead to.
func unreachedDefs(schema gjson.Result) map[definition]string {
	if strings.Contains(schema.Raw, `"$dynamicRef"`) || strings.Contains(schema.Raw, `"$recursiveRef"`) {
		return nil
	}
	unreached := map[definition]string{}
	var reached []string
	for key, value := range schema.ForEach {
		if !isDefinitionGroup(key, value) {
			reached = append(reached, key.Raw+":"+value.Raw)
			continue
		}
		for name, body := range value.ForEach {
			unreached[definition{key.Str, name.Str}] = body.Raw
		}
	}
	for i := 0; i < len(reached); i++ {
		for _, reference := range references(reached[i]) {
			target, ok := pointedAt(reference)
			if !ok {
				return nil
			}
			if body, ok := unreached[target]; ok {
				reached = append(reached, body)
				delete(unreached, target)
			}
		}
	}
	return unreached
}

// references finds each $ref in JSON by its text, which takes one pass however deep the nesting is.
func references(json string) []string {
	var found []string
	for _, after := range strings.Split(json, `"$ref"`)[1:] {
		if value := strings.TrimLeft(after, " \t\r\n:"); strings.HasPrefix(value, `"`) {
			found = append(found, gjson.Parse(value).Str)
		}
	}
	return found
}

// pointedAt returns the first two steps of a JSON pointer into the same schema. Any other reference is not ok.
func pointedAt(reference string) (target definition, ok bool) {
	pointer, err := url.PathUnescape(reference)
	steps := append(strings.SplitN(pointer, "/", 4), "", "")
	name := strings.ReplaceAll(strings.ReplaceAll(steps[2], "~1", "/"), "~0", "~")
	return definition{steps[1], name}, err == nil && steps[0] == "#"
}
