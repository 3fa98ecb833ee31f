package price

import (
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/prompt"
	"mcpbudget/tokencount"
)

// A Prompt is what one client loads apart from its servers.
type Prompt struct {
	*prompt.Prompt
	Client *clients.Client
}

// PartTokens returns what one file adds to a prompt.
func PartTokens(counter *tokencount.Counter, part *prompt.Part) int {
	return counter.Count(part.Text) + part.Extra
}

// Sent returns what a client sends of these figures by default.
func Sent(figures api.Figures) int {
	if figures.Deferred != nil {
		return *figures.Deferred
	}
	return figures.Loaded
}

// ServerItem returns a server as part of a prompt.
func ServerItem(name, file string, figures api.Figures) api.ContextItem {
	item := api.ContextItem{Kind: string(prompt.Server), Name: name, File: file, Tokens: Sent(figures)}
	if figures.Deferred != nil {
		item.Note = "deferred"
	}
	return item
}

// Total returns what items add to a prompt, given the tokens of the client's own that they replace.
func Total(items []api.ContextItem, replaced int) int {
	sum := 0
	for _, item := range items {
		sum += item.Tokens
	}
	return max(0, sum-replaced)
}

// Context adds the prompt to the client's servers, which are all there if complete is true.
func (p Prompt) Context(counter *tokencount.Counter, servers []api.ContextItem, complete bool) *api.Context {
	context := &api.Context{
		Complete: complete && !p.Incomplete(), Estimate: p.Estimate && len(p.Parts) > 0, Items: append([]api.ContextItem{}, servers...),
	}
	for _, part := range p.Parts {
		context.Items = append(context.Items, api.ContextItem{
			Kind: string(part.Kind), Name: part.Name, File: part.File, Tokens: PartTokens(counter, &part), Note: part.Note,
		})
		if part.Entry != nil {
			context.Replaced += part.Entry.Replaces
		}
	}
	context.Tokens = Total(context.Items, context.Replaced)
	for _, overflow := range p.Overflows {
		context.DescriptionsDropped += len(overflow.Bare)
	}
	slices.SortStableFunc(context.Items, func(a, b api.ContextItem) int { return b.Tokens - a.Tokens })
	return context
}
