package locate

import (
	"fmt"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/launch"
)

// serveOverridden describes the server that the client would have started, had it no override of that name.
// There may be none, as on a branch without the entry.
func (s *search) serveOverridden(proxy launch.Proxy) (*Serving, error) {
	client, err := clients.ByID(proxy.Client)
	if err != nil || client.Overrides == nil {
		return nil, fmt.Errorf("--from-project does not work with --client %q; `mcpbudget migrate --local` writes such entries", proxy.Client)
	}
	log := &clients.Log{}
	server := discovery.OverriddenByProxy(s.env.Logging(log), client, proxy.Name)
	if server == nil {
		for _, problem := range log.Problems {
			if problem.Fatal {
				return nil, problem
			}
		}
		return &Serving{Absent: "no entry of this name is to run here"}, nil
	}
	if reason := server.Unapproved(s.env.Logging(nil)); reason != "" {
		return &Serving{Absent: reason}, nil
	}
	served := Served{Name: server.Name, Launch: server.Launch, Located: true, Unavailable: server.Reason}
	served.Launch.ClientTimeout = server.ClientTimeout()
	if reason := server.Unwrappable.Reason; reason != "" {
		served.Unavailable = reason + "; `mcpbudget migrate --local --apply` gives it back to " + client.Title
	}
	if server.Proxy != nil && !server.IsHub() {
		served.keepFiltersOf(*server.Proxy)
	}
	serving := &Serving{}
	if !proxy.Mode.KeepsNames() {
		served.Rules, serving.OwnClients = s.book.Around(server, true), []*clients.Client{client}
	}
	serving.Servers, serving.Watched = []Served{served}, s.env.Log.Watched()
	return serving, nil
}
