package surface

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

// Every word here is paid for once for each wrapped server, in every request.
const (
	lookupSchema    = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`
	searchSchema    = `{"type":"object","properties":{"query":{"type":"string"},"max_results":{"type":"integer"}},"required":["query"]}`
	hubSearchSchema = `{"type":"object","properties":{"query":{"type":"string"},"max_results":{"type":"integer"},"server":{"type":"string"}},"required":["query"]}`
	callSchema      = `{"type":"object","properties":{"tool_name":{"type":"string"},"arguments":{"type":"object"}},"required":["tool_name"]}`

	searchDescription    = "Get tools' parameters by keywords or select:a,b. Tools:"
	hubSearchDescription = "Find tools and their parameters by keywords, a server's name or select:a,b. Servers:"
	useDescription       = "Call a tool from search_tools"
	readDescription      = "Call a read-only tool from search_tools"
)

const (
	// longestNameList keeps the description under Claude Code's cap of 4,096 characters.
	longestNameList = 3900
	longestHint     = 64 << 10
)

func metaTools(hidden []Route, servers []Server, options Options) []catalog.Tool {
	var names []string
	description, schema := searchDescription, searchSchema
	meta := `{"anthropic/searchHint":` + jsondoc.String(searchHint(hidden))
	if options.Hub {
		description, schema = hubSearchDescription, hubSearchSchema
		meta += `,"anthropic/alwaysLoad":true`
		for _, server := range servers {
			names = append(names, server.Name)
		}
	} else {
		for _, route := range hidden {
			names = append(names, route.Name)
		}
	}
	meta += "}"
	tools := []catalog.Tool{
		define(catalog.Tool{Name: launch.SearchTools, Description: description + nameList(names), Schema: schema, Meta: meta, ReadOnly: true}),
		define(catalog.Tool{Name: launch.UseTool, Description: useDescription, Schema: callSchema, Meta: meta}, hintsOf(hidden)...),
	}
	readable := slices.DeleteFunc(slices.Clone(hidden), func(route Route) bool { return !route.Tool.ReadOnly })
	if len(readable) > 0 && !guardsUseTool(servers, options) {
		read := catalog.Tool{Name: launch.ReadTool, Description: readDescription, Schema: callSchema, Meta: meta, ReadOnly: true}
		tools = append(tools, define(read, hintsOf(readable)...))
	}
	return tools
}

// define writes out a tool of ours. annotations are keys and JSON values in turn.
func define(tool catalog.Tool, annotations ...string) catalog.Tool {
	if tool.ReadOnly {
		annotations = append([]string{"readOnlyHint", "true"}, annotations...)
	}
	members := []string{"name", wire.Quote(tool.Name), "description", wire.Quote(tool.Description), "inputSchema", tool.Schema}
	if annotations != nil {
		members = append(members, "annotations", wire.Object(annotations...))
	}
	tool.Raw = wire.Object(append(members, "_meta", tool.Meta)...)
	return tool
}

// nameList separates by spaces, since a comma would cost a token for each name.
func nameList(names []string) string {
	var list strings.Builder
	for i, name := range names {
		if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
			name = jsondoc.String(name)
		}
		if list.Len()+len(name) >= longestNameList {
			fmt.Fprintf(&list, " (and %d more)", len(names)-i)
			break
		}
		list.WriteString(" " + name)
	}
	return list.String()
}

// searchHint holds the hidden tools' names, whole and as words, for Claude Code's own search. The model never gets it.
func searchHint(hidden []Route) string {
	var hint strings.Builder
	seen := make(map[string]bool, 2*len(hidden))
	for _, route := range hidden {
		for _, word := range append(plain.Words(route.Name), route.Tool.Name) {
			if !seen[word] && hint.Len()+len(word) < longestHint {
				seen[word] = true
				hint.WriteString(word)
				hint.WriteByte(' ')
			}
		}
	}
	return strings.TrimSpace(hint.String())
}
