package gate

import (
	"context"
	"fmt"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/lockfile"
)

// against compares the entries, which add up to totals, with source, which is the lock at ref or nil.
func (g *gate) against(ctx context.Context, ref string, source []byte, totals []*api.CheckClient) (*api.Base, error) {
	base := &api.Base{Ref: ref, Clients: []api.BaseTotal{}, Changes: []api.ServerChange{}, Context: []api.BaseTotal{}, Files: []api.FileChange{}}
	lock, err := lockfile.Parse(source, g.settings.Encoding)
	if source == nil {
		lock = &lockfile.File{}
		if slices.ContainsFunc(totals, func(total *api.CheckClient) bool { return len(total.Servers) > 0 }) {
			base.Note = fmt.Sprintf("%s has no %s, so every server counts as added", ref, api.LockName)
		}
	} else if err != nil {
		// The branch may be the very one that mends that lock, so this must not fail it.
		base.Note = fmt.Sprintf("nothing can be compared, because the lock at %s %v", ref, err)
		return base, nil
	}
	base.Changes = g.changesFrom(lock)
	for _, client := range totals {
		if len(client.Servers) > 0 {
			base.Clients = append(base.Clients, api.BaseTotal{Client: client.Client, After: client.Loaded, Complete: client.Complete})
		}
	}
	for _, server := range lock.Servers {
		if !g.covers(server) {
			continue
		}
		at := slices.IndexFunc(base.Clients, func(total api.BaseTotal) bool { return total.Client == server.Client })
		if at < 0 {
			at, base.Clients = len(base.Clients), append(base.Clients, api.BaseTotal{Client: server.Client, Complete: true})
		}
		base.Clients[at].Before += server.Figures().Loaded
	}
	return base, g.compareContexts(ctx, base, lock, totals)
}
