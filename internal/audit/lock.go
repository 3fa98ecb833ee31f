package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/workspace"
)

// LockOptions say what Lock measures.
type LockOptions struct {
	// Options give the folder, the encoding and the way servers start. With Clients or Servers, the lock keeps its record of the others.
	Options
	// Changed measures only the servers that the lock no longer covers, and keeps its record of the others.
	Changed bool
}

// Lock measures the servers in the project's shared files and writes mcpbudget.lock in its top folder.
// The error is for bad options or settings, a failed write, or the end of ctx.
func Lock(ctx context.Context, options LockOptions) (*LockResult, error) {
	clients := options.Clients
	for _, id := range clients {
		if _, err := workspace.ClientByID(id); err != nil {
			return nil, err
		}
	}
	options.Clients, options.Configs, options.Command = nil, nil, nil
	g, err := openShared(ctx, options.Options, nil)
	if err != nil {
		return nil, err
	}
	if len(g.entries) == 0 && g.root() == g.report.Workspace.Options.Machine.Home {
		return nil, errors.New("this is your home folder, not a project; run `mcpbudget lock` in a project's folder")
	}
	chosen := len(clients)+len(options.Servers) > 0
	partial := options.Changed || chosen
	old, err := g.readLock()
	if err != nil && partial {
		return nil, err
	}
	g.compare(old)
	names := g.namesWhere(func(e *entry) bool {
		selected := allows(options.Servers, e.Name) && allows(clients, e.key.client)
		return !partial || chosen && selected || options.Changed && (e.held == nil || e.stale != "")
	})
	records, err := g.measure(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, e := range g.entries {
		if _, measured := slices.BinarySearch(names, e.Name); measured && !e.outlasts(records[e]) {
			e.held, e.stale = records[e], ""
		}
	}
	return g.writeLock(ctx, old)
}

// writeLock writes what the entries are held to in place of old, which may be nil, unless a total would lack something.
func (g *gate) writeLock(ctx context.Context, old *lockFile) (result *LockResult, err error) {
	lock := &lockFile{Version: lockVersion, Encoding: g.report.Settings.Encoding, Servers: []*lockedServer{}}
	var left []Finding
	for _, e := range g.entries {
		if e.held != nil {
			lock.Servers = append(lock.Servers, e.held)
		} else if e.failure == "" {
			left = append(left, g.finding(e, ruleStale, e.stale, "measure it too: run `mcpbudget lock --changed`"))
		}
	}
	result = &LockResult{Version: 1, Clients: g.clients(), Changes: []ServerChange{}}
	result.Findings = g.tidy(slices.Concat(g.obstacles(), left, g.uncounted(ctx)))
	if result.Failed = hasErrors(result.Findings); result.Failed {
		return result, nil
	}
	if old != nil {
		result.Changes, lock.source = g.changesFrom(old), old.source
	}
	result.Written, err = lock.write(filepath.Join(g.root(), LockName))
	return result, err
}

// outlasts reports whether the lock's measurement is kept in place of record, so that a teammate who cannot start
// the server writes the same lock. In a hub it cannot be: the other members have just been priced without this one.
func (e *entry) outlasts(record *lockedServer) bool {
	_, inHub := hubOf(e.Source)
	return record != nil && record.estimated() && e.held != nil && !e.held.estimated() && e.stale == "" && !inHub
}

func hasErrors(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(finding Finding) bool { return finding.Severity == Error })
}

// write leaves a lock that is already true untouched. It goes through a link only to a file that was read as a lock.
func (l *lockFile) write(path string) (written bool, err error) {
	content := l.encode()
	if bytes.Equal(content, l.source) {
		return false, nil
	}
	mode := fs.FileMode(0o644)
	if l.source != nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return false, err
		}
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
	}
	if err := atomicfile.Write(path, content, mode); err != nil {
		return false, fmt.Errorf("write %s: %w", LockName, err)
	}
	return true, nil
}
