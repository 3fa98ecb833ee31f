package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/project"
	"mcpbudget/internal/prompt"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
)

// loadPrompts returns the prompts of the selected clients that are in use, and every path that they depend on.
func (g *gate) loadPrompts(p *project.Project, known []*api.CheckClient) (prompts []price.Prompt, watched []string) {
	options := g.session.Options
	env := clients.NewEnv(p, clients.Request{}).Logging(&clients.Log{})
	for _, client := range clients.All() {
		listed := slices.ContainsFunc(known, func(total *api.CheckClient) bool { return total.Client == client.ID })
		var loaded *prompt.Prompt
		if options.SelectsPrompt(client.ID) {
			loaded = client.Prompt(env, listed || len(options.Clients) > 0)
		}
		if loaded != nil || listed {
			prompts = append(prompts, price.Prompt{Prompt: cmp.Or(loaded, &prompt.Prompt{}), Client: client})
		}
	}
	return prompts, env.Log.Watched()
}

// sharedPrompts returns the prompts that a fresh clone would have, without what git ignores here.
func (g *gate) sharedPrompts(ctx context.Context, known []*api.CheckClient) []price.Prompt {
	shared, hidden := *g.ws.Project, func(string) bool { return false }
	var all []string
	for {
		prompts, watched := g.loadPrompts(&shared, known)
		for _, path := range watched {
			all = append(all, path, shared.RealDir(path))
		}
		ignored := selection.Ignored(ctx, g.ws, all)
		// Hiding one guide can make a client read another.
		if !slices.ContainsFunc(all, func(path string) bool { return ignored(path) && !hidden(path) }) || ctx.Err() != nil {
			return prompts
		}
		shared.Disk, hidden = disk.Without(ignored), ignored
	}
}

// addContexts gives each client of the result its whole prompt, and adds the clients that have one without any server.
// It returns what keeps a total from being known, and the other findings.
func (g *gate) addContexts(ctx context.Context, result *api.CheckResult) (obstacles, findings []api.Finding) {
	if !g.session.RestoreCounts() {
		go g.session.Counter.Preload()
	}
	prompts := g.sharedPrompts(ctx, result.Clients)
	totals := []*api.CheckClient{}
	for _, loaded := range prompts {
		source := loaded.Client
		client := &api.CheckClient{Client: source.ID, Title: source.Title, Figures: price.FiguresIn(source, 0, 0), Complete: true, Servers: []*api.CheckServer{}}
		if at := slices.IndexFunc(result.Clients, func(total *api.CheckClient) bool { return total.Client == source.ID }); at >= 0 {
			client = result.Clients[at]
		}
		var servers []api.ContextItem
		for _, server := range client.Servers {
			if server.Status == api.Measured || server.Status == api.Estimated {
				servers = append(servers, price.ServerItem(server.Name, server.File, server.Figures))
			}
		}
		client.Context, totals = loaded.Context(g.session.Counter, servers, client.Complete), append(totals, client)
		for i, item := range client.Context.Items {
			client.Context.Items[i].File = g.relative(item.File)
		}
		if result.ContextBudget == nil {
			continue
		}
		if client.Context.Tokens > *result.ContextBudget {
			findings = append(findings, contextBreach(client, *result.ContextBudget))
		}
		for _, flaw := range loaded.Flaws {
			if flaw.Kind == prompt.Uncounted {
				obstacles = append(obstacles, api.Finding{
					Rule: lint.UncountedFile.ID, Severity: api.Error, File: flaw.File, Line: flaw.Line,
					Message: "the prompt's total is not known, because " + plain.Line(flaw.Problem), Fix: flaw.Fix,
				})
			}
		}
	}
	result.Clients = totals
	return obstacles, append(findings, lint.LostText(lint.Input{Workspace: g.ws, Settings: g.settings, Prompts: prompts})...)
}

func contextBreach(client *api.CheckClient, budget int) api.Finding {
	items := client.Context.Items
	var heaviest []string
	for _, item := range items[:min(3, len(items))] {
		heaviest = append(heaviest, fmt.Sprintf("the %s %s (%s)", item.Kind, plain.ShortLine(item.Name, 80), plain.Number(item.Tokens)))
	}
	return api.Finding{
		Rule: lint.OverContextBudget.ID, Severity: api.Error, File: items[0].File, Line: 1, Client: client.Client,
		Message: fmt.Sprintf("%s sends %s with every prompt, %s over the context budget of %s; the heaviest: %s", client.Title,
			plain.Count(client.Context.Tokens, "token"), plain.Number(client.Context.Tokens-budget), plain.Number(budget), strings.Join(heaviest, ", ")),
		Fix: "`mcpbudget audit --scope project` says what to shorten; or raise \"contextBudget\" in " + settings.FileName,
	}
}
