package lockfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/surface"
	"mcpbudget/tokencount"
)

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

// Texts records what a catalog tells the model.
func Texts(offered *catalog.Catalog, counter *tokencount.Counter) (instructions Text, tools []Tool) {
	if offered.Instructions != "" {
		instructions = Text{counter.Count(offered.Instructions), digestOf(offered.Instructions)}
	}
	for _, route := range surface.Build([]surface.Server{{Catalog: offered}}, surface.Options{Mode: launch.Passthrough}).Listed {
		tool := route.Tool
		locked := Tool{Name: tool.Name, ReadOnly: tool.ReadOnly, Destructive: tool.Destructive, Interactive: surface.NeedsClient(tool) != ""}
		locked.Marked = !locked.Interactive && surface.Marked(tool)
		locked.Text = Text{counter.Tool(tool.Name, tool.Description, tool.Schema), toolDigest(*tool)}
		tools = append(tools, locked)
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return instructions, tools
}

// Skeleton returns a catalog that the proxy would divide up as it does the real one. It has no text to count.
func (s *Server) Skeleton() *catalog.Catalog {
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

// IsolatedView is the view of a server that the main conversation is not shown.
func IsolatedView() string { return digestOf(string(launch.Isolated)) }

// View returns the view of a surface that was built from skeletons, under an entry of this name.
func View(offered *surface.Surface, entry string, more ...string) string {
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

// Predict returns the recorded cost of a surface that was built from the skeleton, or else the nearest one.
func (s *Server) Predict(offered *surface.Surface, source *clients.Server) api.Figures {
	if cost, known := s.CostOf(View(offered, source.RuleName)); known {
		return cost.Figures
	}
	// A lock of the first release has no figures for outlines and names, and then predicts no saving.
	if cost := s.InMode(offered.Mode); cost.View != "" {
		return cost.Figures
	}
	return s.Direct.Figures
}
