package audit

import (
	"fmt"
	"slices"
)

// A Base is what the working tree adds to the lock at a git ref.
type Base struct {
	Ref string `json:"ref"`
	// Note says that the ref has no lock, so that every server is new, or why its lock cannot be compared with.
	Note    string         `json:"note,omitempty"`
	Clients []BaseTotal    `json:"clients"`
	Changes []ServerChange `json:"changes"`
}

// A BaseTotal is what one client loads at the ref and now.
type BaseTotal struct {
	Client string `json:"client"`
	Before int    `json:"before"`
	After  int    `json:"after"`
	// Complete is false when After lacks a server whose cost is unknown.
	Complete bool `json:"complete"`
}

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
