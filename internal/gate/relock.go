package gate

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// A LockEdit keeps a project's lock true through an edit of how its servers are wrapped.
type LockEdit struct {
	Path string
	// Before and After are equal when the lock needs no change.
	Before, After []byte
	// Stale names the servers that the edit leaves the lock unable to cover.
	Stale []string

	// Notes say which records are added, replaced or removed, and which servers have drifted.
	Notes []string

	where    selection.Options
	measured Measurements
}

// Relock works out what the lock of the project in the folder of options must become when files get this content, as in audit.Report.With.
// It returns nil if the project has no lock, and starts nothing.
//
// A new or edited entry that was measured gets a new record. Of an unchanged one, only the mode and the current cost
// can change: the record of its tools stays, so drift is still found.
func Relock(options selection.Options, files map[string][]byte, measured Measurements) (*LockEdit, error) {
	where := selection.Options{Dir: options.Dir, Home: options.Home, Environ: options.Environ, Package: options.Package}
	before, err := openGate(where, nil)
	if err != nil {
		return nil, err
	}
	lock, err := before.loadLock()
	if lock == nil {
		return nil, err
	}
	return relock(where, lock, before, files, measured)
}

// AsWritten returns what the lock must be when only part of the edit was made, going by the files on disk.
// originals holds what the edit's files were before it.
func (e *LockEdit) AsWritten(originals map[string][]byte) ([]byte, error) {
	before, err := openGate(e.where, originals)
	if err != nil {
		return nil, err
	}
	lock, err := lockfile.Parse(e.Before, before.settings.Encoding)
	if err != nil {
		return nil, err
	}
	edit, err := relock(e.where, lock, before, nil, e.measured)
	if err != nil {
		return nil, err
	}
	return edit.After, nil
}

func relock(where selection.Options, lock *lockfile.File, before *gate, files map[string][]byte, measured Measurements) (*LockEdit, error) {
	ctx := context.Background() // It bounds only the runs of git, which have a time limit.
	before, err := before.withoutIgnored(ctx)
	if err != nil {
		return nil, err
	}
	after, err := openShared(ctx, where, files)
	if err != nil {
		return nil, err
	}
	before.compare(lock)
	after.compare(lock)
	untouched := lock.Encode()
	notes := after.adopt(lock, measured)
	was := map[lockfile.Key]*entry{}
	for _, e := range before.entries {
		was[e.key] = e
	}
	affected := slices.DeleteFunc(slices.Clone(after.entries), func(e *entry) bool {
		old := was[e.key]
		return !e.unchanged() || (old != nil && old.view == e.view && old.mode == e.mode)
	})
	edit := &LockEdit{Path: filepath.Join(before.ws.Root, api.LockName), Before: lock.Source(), After: lock.Source(), where: where}
	edit.Notes, edit.measured = notes, measured
	edit.Stale = after.reprice(affected)
	if content := lock.Encode(); !bytes.Equal(content, untouched) {
		edit.After = content
	}
	return edit, nil
}

// reprice brings the lock's records of these entries in line, and returns the names of those that it cannot.
func (g *gate) reprice(entries []*entry) (stale []string) {
	var exact map[*clients.Server]api.Figures
	for _, e := range entries {
		cost, known := e.locked.CostOf(e.view)
		if !known {
			if exact == nil {
				exact = g.priceWithoutStarting()
			}
			cost.Figures, known = exact[e.Server]
			cost = lockfile.CostAt(e.view, cost.Figures)
		}
		if known {
			e.locked.Mode, e.locked.Current = e.mode, cost
		} else {
			stale = append(stale, e.Name)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

// priceWithoutStarting returns the figures that can be known exactly. A cached catalog serves if it is the one that
// was locked. The skeleton serves where the client is shown none of a server's own words.
func (g *gate) priceWithoutStarting() map[*clients.Server]api.Figures {
	g.session.RestoreCounts()
	defer g.session.SaveCounts()
	folders := lockfile.FolderStandIns(g.ws)
	offers, textless := make([]price.Offer, len(g.entries)), map[*clients.Server]bool{}
	for i, e := range g.entries {
		offers[i], textless[e.Server] = price.Offer{Source: e.Server, Catalog: e.skeleton}, e.skeleton != nil
		cached := g.session.Catalog(e.Server)
		if e.skeleton == nil || cached == nil {
			continue
		}
		cached = lockfile.Portable(cached, e.Launch, folders, e.locked)
		if !g.differs(e.locked, cached) {
			offers[i].Catalog, textless[e.Server] = cached, false
		}
	}
	exact := map[*clients.Server]api.Figures{}
	for _, row := range g.pricer.Rows(offers) {
		if row.Source.Via != nil || (row.Catalog != nil && !textless[row.Source]) {
			exact[row.Source] = row.Figures
		}
	}
	for _, members := range price.Hubs(offers) {
		shown := g.pricer.HubSurface(members)
		sharesText := shown.Instructions != "" || !shown.Hides()
		if sharesText && slices.ContainsFunc(members, func(member price.Offer) bool { return textless[member.Source] }) {
			for _, member := range members {
				delete(exact, member.Source)
			}
		}
		for _, route := range shown.Listed {
			if source := members[route.Server].Source; textless[source] {
				delete(exact, source)
			}
		}
	}
	return exact
}
