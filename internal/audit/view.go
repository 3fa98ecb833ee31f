package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// What a server costs depends on its definitions, which only starting it can tell, and on which of them the client
// is shown, which the project's files decide: the mode, pins, filters, rules, hooks, agents and hub. A view is a
// digest of the second. It is worked out by the proxy's own code from the skeleton of a catalog that the lock holds,
// so a figure recorded for the same view is exact, whatever else was edited.

// digestOf is short enough to read in a diff, and too long for a server to find other words with the same digest.
func digestOf(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func toolDigest(tool catalog.Tool) string {
	return digestOf(tool.Title, tokencount.Form(tool.Name, tool.Description, tool.Schema))
}

// lockTexts records what a catalog tells the model.
func lockTexts(offered *catalog.Catalog, counter *tokencount.Counter) (instructions lockedText, tools []lockedTool) {
	if offered.Instructions != "" {
		instructions = lockedText{counter.Count(offered.Instructions), digestOf(offered.Instructions)}
	}
	for _, route := range surface.Build([]surface.Server{{Catalog: offered}}, surface.Options{Mode: launch.Passthrough}).Listed {
		tool := route.Tool
		locked := lockedTool{Name: tool.Name, ReadOnly: tool.ReadOnly, Destructive: tool.Destructive, Interactive: surface.NeedsClient(tool) != ""}
		locked.Marked = !locked.Interactive && surface.Marked(tool)
		locked.lockedText = lockedText{counter.Tool(tool.Name, tool.Description, tool.Schema), toolDigest(*tool)}
		tools = append(tools, locked)
	}
	slices.SortStableFunc(tools, func(a, b lockedTool) int { return strings.Compare(a.Name, b.Name) })
	return instructions, tools
}

// skeleton returns a catalog that the proxy would divide up as it does the real one. It has no text to count.
func (s *lockedServer) skeleton() *catalog.Catalog {
	skeleton := &catalog.Catalog{Instructions: s.Instructions.Digest, Tools: make([]catalog.Tool, len(s.Tools))}
	for i, tool := range s.Tools {
		skeleton.Tools[i] = catalog.Tool{Name: tool.Name, ReadOnly: tool.ReadOnly, Destructive: tool.Destructive}
		if tool.Marked {
			skeleton.Tools[i].Raw = `{"marked":true}`
		}
		if tool.Interactive {
			skeleton.Tools[i].Meta = `{"anthropic/requiresUserInteraction":true}`
		}
	}
	return skeleton
}

// viewOf returns the view of a surface that was built from skeletons, under an entry of this name.
func viewOf(offered *surface.Surface, entry string, more ...string) string {
	parts := append([]string{entry, offered.Instructions}, more...)
	if offered.Mode.Shortens() {
		// How short a tool gets depends on its text. The files decide only the mode and the pins.
		parts = append(parts, string(offered.Mode))
		for _, route := range offered.Listed {
			parts = append(parts, route.Why)
		}
	}
	for _, tool := range offered.Meta {
		parts = append(parts, tool.Name, tool.Description, tool.Schema)
	}
	for _, route := range offered.Listed {
		parts = append(parts, fmt.Sprint(route.Server), route.Name)
	}
	return digestOf(parts...)
}

// ownView returns the view of a server under its own entry, behind proxy or, with nil, started by the client.
func (r *Report) ownView(server *Server, proxy *launch.Proxy) string {
	return viewOf(r.surfaceOf(server, proxy), server.Source.RuleName)
}

// views returns the view that the files give of each server that has a skeleton for its Catalog.
func (r *Report) views(servers []*Server) map[*Server]string {
	views := make(map[*Server]string, len(servers))
	for _, server := range servers {
		switch {
		case server.Catalog == nil:
		case server.Source.Via == nil:
			views[server] = r.ownView(server, server.Source.Proxy)
		case server.Source.Via.Mode == launch.Isolated:
			views[server] = digestOf(string(launch.Isolated))
		}
	}
	for _, members := range hubsOf(servers) {
		// The measured members share what the meta-tools cost, in this order.
		offered, sharers := r.hubSurface(members), []string{}
		for _, member := range members {
			if member.Catalog != nil {
				sharers = append(sharers, member.Name)
			}
		}
		view := viewOf(offered, members[0].Source.Via.Name, sharers...)
		for _, member := range members {
			views[member] = view
		}
	}
	return views
}

// predict returns the recorded cost of a surface that was built from the skeleton, or else the nearest one.
func (s *lockedServer) predict(offered *surface.Surface, source *workspace.Server) Figures {
	if cost, known := s.costOf(viewOf(offered, source.RuleName)); known {
		return cost.Figures
	}
	// A lock of the first release has no figures for outlines and names, and then predicts no saving.
	if cost := s.inMode(offered.Mode); cost.View != "" {
		return cost.Figures
	}
	return s.Direct.Figures
}
