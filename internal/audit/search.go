package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/search"
	"mcpbudget/internal/surface"
)

// Search returns what search_tools would answer in a hub of the report's servers, and a comment line for each
// server that could not be measured. A maxResults of 0 takes the default.
func (r *Report) Search(query string, maxResults int) (string, error) {
	var servers []surface.Server
	var missing []string
	for _, server := range r.searchOrder() {
		if server.Status == api.Failed || server.Status == api.NeedsAuth {
			missing = append(missing, fmt.Sprintf("# %s was not searched: %s", plain.Line(server.Name), plain.Line(server.Reason)))
		}
		if server.Status != api.Measured {
			continue
		}
		behind := r.pricer.AsMember(server.Offer)
		// Several clients often have the same server. Another server of the same name needs a name of its own.
		if at := slices.IndexFunc(servers, func(other surface.Server) bool { return other.Name == behind.Name }); at >= 0 {
			if slices.Equal(servers[at].Catalog.Tools, behind.Catalog.Tools) {
				continue
			}
			behind.Name += "@" + server.Source.Client.ID
		}
		servers = append(servers, behind)
	}
	missing = slices.Compact(slices.Sorted(slices.Values(missing)))
	if servers == nil {
		return "", errors.New(strings.Join(append([]string{"there is no server to search; see `mcpbudget audit`"}, missing...), "\n"))
	}
	index := surface.Build(servers, surface.Options{Mode: launch.ToolSearch, Hub: true}).Index(servers)
	answer := index.Search(search.Query{Text: query, MaxResults: maxResults})
	return plain.Text(strings.Join(append([]string{strings.TrimRight(answer.Text, "\n")}, missing...), "\n")), nil
}

// searchOrder returns the servers in the order of their files, as a hub has them: that order breaks ties in a ranking.
func (r *Report) searchOrder() []*price.Server {
	servers := r.Rows()
	slices.SortStableFunc(servers, func(a, b *price.Server) int {
		return slices.Index(r.Workspace.Servers, a.Source) - slices.Index(r.Workspace.Servers, b.Source)
	})
	return servers
}
