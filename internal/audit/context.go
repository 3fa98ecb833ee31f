package audit

import (
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/price"
	"mcpbudget/internal/prompt"
)

// addContexts gives each client its whole prompt, and adds the clients that have one without any server.
func (r *Report) addContexts() []price.Prompt {
	if r.Options().ServersOnly {
		return nil
	}
	var prompts []price.Prompt
	ordered := []*api.Client{}
	for _, source := range append(slices.Clone(clients.All()), clients.None) {
		listed := slices.ContainsFunc(r.Clients, func(client *api.Client) bool { return client.Client == source.ID })
		loaded := price.Prompt{Prompt: r.selectedPrompt(source, listed), Client: source}
		if !listed && len(loaded.Parts)+len(loaded.Flaws) == 0 {
			continue
		}
		client := r.client(source)
		var servers []api.ContextItem
		for _, server := range client.Servers {
			if server.Status == api.Measured {
				servers = append(servers, price.ServerItem(server.Name, server.File, server.Figures))
			}
		}
		client.Context = loaded.Context(r.session.Counter, servers, client.Complete)
		prompts, ordered = append(prompts, loaded), append(ordered, client)
	}
	r.Clients = ordered
	return prompts
}

// selectedPrompt returns as much of a client's prompt as the options select. A choice of servers selects none of it.
func (r *Report) selectedPrompt(client *clients.Client, listed bool) *prompt.Prompt {
	options := r.Options()
	if !options.SelectsPrompt(client.ID) {
		return &prompt.Prompt{}
	}
	loaded := r.Workspace.Prompt(client, listed || len(options.Clients) > 0)
	if loaded == nil {
		return &prompt.Prompt{}
	}
	outside := func(file string) bool { return !options.Covers(r.Workspace, file) }
	loaded.Parts = slices.DeleteFunc(loaded.Parts, func(part prompt.Part) bool { return outside(part.File) })
	loaded.Flaws = slices.DeleteFunc(loaded.Flaws, func(flaw prompt.Flaw) bool { return outside(flaw.File) })
	return loaded
}
