package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// A page is what the script in html/ draws. Its strings have been through package plain. A nil figure is unknown.
type page struct {
	Project       string        `json:"project"`
	Date          string        `json:"date"`
	Version       string        `json:"version"`
	Window        int           `json:"window"`
	Budget        int           `json:"budget"`
	ContextBudget *int          `json:"contextBudget"`
	Method        string        `json:"method"`
	Clients       []pageClient  `json:"clients"`
	Findings      []pageFinding `json:"findings"`
}

type pageClient struct {
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Loaded   int             `json:"loaded"`
	Lazy     int             `json:"lazy"`
	Complete bool            `json:"complete"`
	Views    []view          `json:"views"`
	Servers  []pageServer    `json:"servers"`
	Agents   []analyze.Agent `json:"agents"`
	Usage    *pageUsage      `json:"usage"`
	// Context has a short path in each File, and Findings holds indexes into the page's.
	Context  analyze.Context `json:"context"`
	Findings []int           `json:"findings"`
}

// A view is one treemap.
type view struct {
	Title string `json:"title"`
	analyze.Figures
	Tiles []tile `json:"tiles"`
}

// A tile is a server, by its index in Servers. Its parts add up to its tokens.
type tile struct {
	Server int    `json:"server"`
	Tokens int    `json:"tokens"`
	Parts  []part `json:"parts"`
}

type part struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

type pageServer struct {
	// Key names it in a link. It is Name, unless an earlier server has that too.
	Key      string     `json:"key"`
	Name     string     `json:"name"`
	Place    string     `json:"place"`
	Mode     string     `json:"mode"`
	Remark   string     `json:"remark"`
	Failed   bool       `json:"failed"`
	Loaded   *int       `json:"loaded"`
	Deferred *int       `json:"deferred"`
	Lazy     *int       `json:"lazy"`
	Calls    *int       `json:"calls"`
	Memory   uint64     `json:"memory"`
	Start    int64      `json:"start"`
	Tools    []pageTool `json:"tools"`
}

type pageTool struct {
	Name   string `json:"name"`
	Remark string `json:"remark,omitempty"`
	// Loaded is its figure in the treemap of now, and Whole is what the client loads of it without the proxy.
	Loaded int  `json:"loaded"`
	Whole  int  `json:"whole"`
	Calls  *int `json:"calls"`
}

type pageUsage struct {
	Summary string                `json:"summary"`
	Results []analyze.ToolResults `json:"results"`
}

type pageFinding struct {
	Rule     string           `json:"rule"`
	Severity analyze.Severity `json:"severity"`
	Place    string           `json:"place"`
	Message  string           `json:"message"`
	Fix      string           `json:"fix"`
	Tokens   int              `json:"tokens"`
}

// mapped is never nil, so that the script always gets an array.
func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func newPage(r *analyze.Report) page {
	return page{
		Project: plain.Line(filepath.Base(r.Root)), Date: time.Now().Format(time.DateOnly), Version: launch.Version,
		Window: r.Window, Budget: r.Budget, ContextBudget: r.ContextBudget, Method: fmt.Sprintf(tokenizerNote, r.Encoding),
		Clients: mapped(r.Clients, func(client *analyze.Client) pageClient { return newPageClient(r, client) }),
		Findings: mapped(r.Findings, func(f analyze.Finding) pageFinding {
			return pageFinding{f.Rule, f.Severity, placeIfAny(f.File, f.Line), plain.Line(f.Message), plain.Line(f.Fix), f.Tokens}
		}),
	}
}

func newPageClient(r *analyze.Report, client *analyze.Client) pageClient {
	shown := pageClient{
		Context: pageContext(cmp.Or(client.Context, &analyze.Context{})), Findings: []int{},
		ID: client.Client, Title: client.Title, Loaded: client.Loaded, Lazy: client.Lazy.Loaded, Complete: client.Complete,
		Views: views(client), Servers: mapped(client.Servers, newPageServer),
		Agents: mapped(client.Agents, func(agent analyze.Agent) analyze.Agent {
			agent.Name, agent.File, agent.Servers = plain.Line(agent.Name), place(agent.File, 0), mapped(agent.Servers, plain.Line)
			return agent
		}),
	}
	for i, finding := range r.Findings {
		// A finding about a client that has no tab is shown on all of them.
		if finding.Concerns(client.Client) || !slices.ContainsFunc(r.Clients, func(other *analyze.Client) bool { return other.Client == finding.Client }) {
			shown.Findings = append(shown.Findings, i)
		}
	}
	named := map[string]int{}
	for i, server := range shown.Servers {
		named[server.Name]++
		shown.Servers[i].Key = server.Name
		if named[server.Name] > 1 {
			shown.Servers[i].Key += fmt.Sprintf(" (%d)", named[server.Name])
		}
	}
	if r.Usage != nil && client.Client == clients.WithTranscripts().ID {
		shown.Usage = &pageUsage{usageSummary(r.Usage), mapped(r.Usage.Costliest, func(tool analyze.ToolResults) analyze.ToolResults {
			tool.Server, tool.Tool = plain.Line(tool.Server), plain.Line(tool.Tool)
			return tool
		})}
	}
	return shown
}

func pageContext(context *analyze.Context) analyze.Context {
	shown := *context
	shown.Items = mapped(context.Items, func(item analyze.ContextItem) analyze.ContextItem {
		item.Name, item.File, item.Note = plain.Line(item.Name), placeIfAny(item.File, 0), plain.Line(item.Note)
		return item
	})
	return shown
}

func newPageServer(server *analyze.Server) pageServer {
	shown := pageServer{
		Name: plain.Line(server.Name), Place: placeIfAny(server.File, server.Line), Mode: state(server), Calls: server.Calls,
		Memory: server.MemoryBytes, Start: server.StartMS, Failed: server.Status == analyze.Failed,
		Tools: mapped(server.Tools, func(tool analyze.Tool) pageTool {
			remark := toolMark(tool)
			if reason := cmp.Or(tool.Dropped, tool.Refused, tool.Pinned); reason != "" {
				remark += ": " + reason
			}
			return pageTool{plain.Line(tool.Name), plain.Line(remark), tool.Loaded, tool.Listed, tool.Calls}
		}),
	}
	if server.Status == analyze.Measured {
		shown.Loaded, shown.Deferred, shown.Lazy = &server.Loaded, server.Deferred, &server.Lazy.Loaded
	} else {
		shown.Remark = plain.Line(fmt.Sprintf("%s: %s", server.Status, server.Reason))
	}
	return shown
}

// views returns the window before and after a migration: the one to come or, if none is, the one that was made.
func views(client *analyze.Client) []view {
	now := newView("Now", client, func(server *analyze.Server) analyze.Figures { return server.Figures },
		func(tool analyze.Tool) int { return tool.Loaded })
	if client.Lazy.Loaded < client.Loaded {
		return []view{now, newView("After mcpbudget migrate", client, func(server *analyze.Server) analyze.Figures { return server.Lazy },
			func(tool analyze.Tool) int { return tool.Lazy })}
	}
	before := newView("Without the proxy", client, func(server *analyze.Server) analyze.Figures { return server.Direct },
		func(tool analyze.Tool) int { return tool.Listed })
	if before.Loaded > now.Loaded {
		return []view{before, now}
	}
	return []view{now}
}

func newView(title string, client *analyze.Client, cost func(*analyze.Server) analyze.Figures, toolCost func(analyze.Tool) int) view {
	v := view{Title: title, Tiles: []tile{}}
	for i, server := range client.Servers {
		if server.Status != analyze.Measured {
			continue
		}
		figures := cost(server)
		v.Figures = v.Plus(figures)
		if figures.Loaded > 0 {
			v.Tiles = append(v.Tiles, tile{i, figures.Loaded, parts(server, figures.Loaded, toolCost)})
		}
	}
	slices.SortStableFunc(v.Tiles, func(a, b tile) int { return b.Tokens - a.Tokens })
	return v
}

// parts divides what a server loads among its listed tools and the rest.
func parts(server *analyze.Server, loaded int, cost func(analyze.Tool) int) []part {
	var divided []part
	rest := part{"instructions", loaded}
	for _, tool := range server.Tools {
		if cost(tool) < tool.Listed {
			rest.Name = "meta-tools and instructions"
		}
		if cost(tool) <= rest.Tokens {
			divided = append(divided, part{plain.Line(tool.Name), cost(tool)})
			rest.Tokens -= cost(tool)
		}
	}
	divided = slices.DeleteFunc(append(divided, rest), func(p part) bool { return p.Tokens == 0 })
	slices.SortStableFunc(divided, func(a, b part) int { return b.Tokens - a.Tokens })
	return divided
}
