package audit

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
)

// A LockEdit keeps a project's lock true through an edit of how its servers are wrapped.
type LockEdit struct {
	Path string
	// Before and After are equal when the lock needs no change.
	Before, After []byte
	// Stale names the servers that the edit leaves the lock unable to cover.
	Stale []string

	dir string
}

// Relock works out what the lock of the project at dir must become when files get this content, as in Report.With.
// It returns nil if the project has no lock, and starts nothing.
//
// Only the mode and the current cost of the servers that the edit affects change. The record of their entries and
// tools stays, so a stale entry stays stale and drift is still found.
func Relock(dir string, files map[string][]byte) (*LockEdit, error) {
	before, err := openGate(Options{Dir: dir}, nil)
	if err != nil {
		return nil, err
	}
	lock, err := before.readLock()
	if lock == nil {
		return nil, err
	}
	return relock(dir, lock, before, files)
}

// AsWritten returns what the lock must be when only part of the edit was made, going by the files on disk.
// originals holds what the edit's files were before it.
func (e *LockEdit) AsWritten(originals map[string][]byte) ([]byte, error) {
	before, err := openGate(Options{Dir: e.dir}, originals)
	if err != nil {
		return nil, err
	}
	lock, err := parseLock(e.Before, before.report.Settings.Encoding)
	if err != nil {
		return nil, err
	}
	edit, err := relock(e.dir, lock, before, nil)
	if err != nil {
		return nil, err
	}
	return edit.After, nil
}

func relock(dir string, lock *lockFile, before *gate, files map[string][]byte) (*LockEdit, error) {
	ctx := context.Background() // It bounds only the runs of git, which have a time limit.
	before, err := before.withoutIgnored(ctx)
	if err != nil {
		return nil, err
	}
	after, err := openShared(ctx, Options{Dir: dir}, files)
	if err != nil {
		return nil, err
	}
	before.compare(lock)
	after.compare(lock)
	was := map[lockKey]*entry{}
	for _, e := range before.entries {
		was[e.key] = e
	}
	affected := slices.DeleteFunc(slices.Clone(after.entries), func(e *entry) bool {
		old := was[e.key]
		return !e.unchanged() || old != nil && old.view == e.view && old.Mode == e.Mode
	})
	edit := &LockEdit{Path: filepath.Join(before.root(), LockName), Before: lock.source, After: lock.source, dir: dir}
	untouched := lock.encode()
	edit.Stale = after.reprice(affected)
	if content := lock.encode(); !bytes.Equal(content, untouched) {
		edit.After = content
	}
	return edit, nil
}

// reprice brings the lock's records of these entries in line, and returns the names of those that it cannot.
func (g *gate) reprice(entries []*entry) (stale []string) {
	var exact map[*Server]Figures
	for _, e := range entries {
		cost, known := e.locked.costOf(e.view)
		if !known {
			if exact == nil {
				exact = g.priceWithoutStarting()
			}
			cost.Figures, known = exact[e.Server]
			cost = costAt(e.view, cost.Figures)
		}
		if known {
			e.locked.Mode, e.locked.Current = e.Mode, cost
		} else {
			stale = append(stale, e.Name)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

// priceWithoutStarting returns the figures that can be known exactly. A cached catalog serves if it is the one that
// was locked. The skeleton serves where the client is shown none of a server's own words.
func (g *gate) priceWithoutStarting() map[*Server]Figures {
	r, a := g.report, g.report.audit
	a.restoreCounts()
	defer a.saveCounts()
	folders, whole := folderStandIns(r.Workspace), map[*Server]bool{}
	for _, e := range g.entries {
		cached := a.outcomeOf(e.Source).catalog
		if e.Catalog == nil || cached == nil {
			continue
		}
		cached = portable(cached, e.Source.Launch, folders, e.locked)
		var now lockedServer
		if now.Instructions, now.Tools = lockTexts(cached, r.audit.counter); len(toolChanges(e.locked, &now)) == 0 {
			e.Catalog, whole[e.Server] = cached, true
		}
	}
	r.price(&Client{Servers: g.rows()})
	exact := map[*Server]Figures{}
	for _, e := range g.entries {
		if _, inHub := hubOf(e.Source); !inHub && (whole[e.Server] || e.Source.Via != nil) {
			exact[e.Server] = e.Figures
		}
	}
	for _, members := range hubsOf(g.rows()) {
		offered := r.hubSurface(members)
		textless := func(member *Server) bool { return member.Catalog != nil && !whole[member] }
		if (offered.Instructions != "" || !offered.Hides()) && slices.ContainsFunc(members, textless) {
			continue
		}
		for _, member := range members {
			exact[member] = member.Figures
		}
		for _, route := range offered.Listed {
			if textless(members[route.Server]) {
				delete(exact, members[route.Server])
			}
		}
	}
	return exact
}
