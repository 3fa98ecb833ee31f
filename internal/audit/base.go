package audit

import (
	"fmt"
	"slices"
)

// against compares the entries, whose totals are clients, with source, which is the lock at ref or nil.
func (g *gate) against(ref string, source []byte, clients []*CheckClient) *Base {
	base := &Base{Ref: ref, Clients: []BaseTotal{}, Changes: []ServerChange{}}
	lock, err := parseLock(source, g.report.Settings.Encoding)
	if source == nil {
		lock, base.Note = &lockFile{}, fmt.Sprintf("%s has no %s, so every server counts as added", ref, LockName)
	} else if err != nil {
		// The branch may be the very one that mends that lock, so this must not fail it.
		base.Note = fmt.Sprintf("nothing can be compared, because the lock at %s %v", ref, err)
		return base
	}
	base.Changes = g.changesFrom(lock)
	for _, client := range clients {
		base.Clients = append(base.Clients, BaseTotal{Client: client.Client, After: client.Loaded, Complete: client.Complete})
	}
	for _, server := range lock.Servers {
		if !g.covers(server) {
			continue
		}
		at := slices.IndexFunc(base.Clients, func(total BaseTotal) bool { return total.Client == server.Client })
		if at < 0 {
			at, base.Clients = len(base.Clients), append(base.Clients, BaseTotal{Client: server.Client, Complete: true})
		}
		base.Clients[at].Before += server.figures().Loaded
	}
	return base
}
