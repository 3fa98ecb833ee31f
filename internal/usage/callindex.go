package usage

import (
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/price"
)

// A callee is what a call reached. tool is nil for a name that the server does not list today.
type callee struct {
	server *price.Server
	tool   *api.Tool
}

// A callIndex leads from the names in Claude Code's transcripts to servers and tools. It knows every name that a tool
// can have had, whatever its server's mode is now, because a period can span a migration.
type callIndex struct {
	// tools is by full name, mcp__SERVER__TOOL, and servers by what comes before TOOL.
	tools   map[string]callee
	servers map[string][]*price.Server
	// own is by the server's own name for the tool, which is what use_tool takes.
	own map[ownName]*api.Tool
	// hubs holds the hubs' prefixes, and inHub the tools by each name that a hub may give them.
	hubs  map[string]bool
	inHub map[string][]callee
}

type ownName struct {
	server *price.Server
	tool   string
}

func newCallIndex(servers []*price.Server) *callIndex {
	x := &callIndex{
		tools: map[string]callee{}, servers: map[string][]*price.Server{}, own: map[ownName]*api.Tool{},
		hubs: map[string]bool{}, inHub: map[string][]callee{},
	}
	for _, server := range servers {
		client := server.Source.Client
		prefix := fullName(client, server.Source.RuleName, "")
		x.servers[prefix] = append(x.servers[prefix], server)
		x.hubs[fullName(client, launch.Program, "")] = true
		if server.Mode == api.Hub {
			x.hubs[fullName(client, server.Source.Via.Name, "")] = true
		}
		for i := range server.Tools {
			tool := &server.Tools[i]
			full, called := fullName(client, server.Source.RuleName, tool.Name), callee{server, tool}
			if _, taken := x.tools[full]; !taken {
				x.tools[full] = called
			}
			x.own[ownName{server, tool.Name}] = tool
			bare := slices.Compact([]string{tool.Name, strings.TrimPrefix(full, prefix)})
			for _, name := range append(bare, server.Name+"/"+tool.Name, strings.TrimPrefix(full, clients.QualifiedStart)) {
				x.inHub[name] = append(x.inHub[name], called)
			}
		}
	}
	return x
}

func fullName(client *clients.Client, server, tool string) string {
	return client.Show(clients.Namespace{Name: server}, clients.Tool{Name: tool, Schema: "{}"}).Name
}

// resolve returns everything that call may have reached. A search reaches nothing, nor does the reading of a result.
func (x *callIndex) resolve(call Call) []callee {
	prefix, name := x.split(call.Name)
	throughMeta := call.Target != "" && (name == launch.UseTool || name == launch.ReadTool)
	if called, ok := x.tools[call.Name]; ok && !throughMeta {
		return []callee{called}
	}
	if throughMeta {
		name = call.Target
	} else if name == launch.SearchTools || name == launch.SearchToolsAside || (launch.IsReader(name) && x.inHub[name] == nil) {
		return nil
	}
	if x.servers[prefix] == nil && x.hubs[prefix] {
		return preferring(x.inHub[name], func(c callee) bool { return c.server.Mode == api.Hub })
	}
	var callees []callee
	for _, server := range x.servers[prefix] {
		callees = append(callees, callee{server, x.own[ownName{server, name}]})
	}
	return preferring(callees, func(c callee) bool { return c.tool != nil })
}

// split cuts a full name after the longest prefix that is known, since both parts may hold "__".
func (x *callIndex) split(full string) (prefix, name string) {
	for end := len(full); end > 0; end-- {
		prefix = full[:end]
		if x.servers[prefix] != nil || x.hubs[prefix] {
			return prefix, full[end:]
		}
	}
	return "", full
}

// preferring returns a new slice of the callees that are likely, or of all of them if none is.
func preferring(callees []callee, likely func(callee) bool) []callee {
	anyLikely := slices.ContainsFunc(callees, likely)
	return slices.DeleteFunc(slices.Clone(callees), func(c callee) bool { return anyLikely && !likely(c) })
}
