package gate

import (
	"fmt"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
)

// Measurements are those of the audit behind a migration. The zero value has none.
type Measurements struct {
	// Of returns what a launch offered just now, or nil if it was not started or failed.
	Of func(server *clients.Server) *catalog.Catalog
	// Covers reports whether the audit would have taken in a project's server of this client and name.
	Covers func(client, name string) bool
}

func (m Measurements) of(e *entry) *catalog.Catalog {
	if m.Of == nil {
		return nil
	}
	return m.Of(e.Server)
}

// adopt records in the lock each new or edited entry that was just measured, and drops those that are gone.
// It returns what it did, and the drift that it found and did not accept, in sentences.
func (g *gate) adopt(lock *lockfile.File, measured Measurements) (notes []string) {
	if measured.Of == nil {
		return nil
	}
	note := func(name, text string) {
		notes = lists.AppendNew(notes, fmt.Sprintf("%s: %s %s.", api.LockName, plain.Line(name), text))
	}
	g.session.RestoreCounts()
	defer g.session.SaveCounts()
	var entries []*entry
	var offers []price.Offer
	folders := lockfile.FolderStandIns(g.ws)
	for _, e := range g.entries {
		offered := measured.of(e)
		if offered == nil {
			continue
		}
		offered = lockfile.Portable(offered, e.Launch, folders, e.locked)
		if !e.unchanged() {
			entries, offers = append(entries, e), append(offers, price.Offer{Source: e.Server, Catalog: offered})
		} else if !e.locked.Estimated() && g.differs(e.locked, offered) {
			note(e.Name, "now offers other tools than are locked, which is not accepted: review that with `mcpbudget check --live`")
		}
	}
	records, outdated := g.records(entries, g.pricer.Rows(offers)), map[*lockfile.Server]bool{}
	for _, e := range entries {
		lock.Servers, outdated[e.locked] = append(lock.Servers, records[e]), true
		if e.locked == nil {
			note(e.Name, "is added")
			continue
		}
		note(e.Name, "is measured again, since its entry has changed")
		change, _ := lockfile.Compare(e.locked, records[e])
		for _, tool := range change.Tools {
			note(e.Name, "has its "+tool.String())
		}
	}
	for _, gone := range g.gone(lock) {
		if measured.Covers(gone.Client, gone.Name) {
			outdated[gone] = true
			note(gone.Name, "is removed")
		}
	}
	lock.Servers = slices.DeleteFunc(lock.Servers, func(server *lockfile.Server) bool { return outdated[server] })
	for _, e := range g.entries {
		e.skeleton, e.counted, e.stale = nil, nil, ""
	}
	g.compare(lock)
	return notes
}

// differs reports whether a portable catalog tells the model anything else than a record has.
func (g *gate) differs(record *lockfile.Server, offered *catalog.Catalog) bool {
	var now lockfile.Server
	now.Instructions, now.Tools = lockfile.Texts(offered, g.session.Counter)
	return len(lockfile.CompareTools(record, &now)) > 0
}
