package gate

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// LockOptions are those of analyze.LockOptions, which documents them.
type LockOptions struct {
	selection.Options
	Changed bool
}

// Lock measures the servers in the project's shared files and writes mcpbudget.lock in its top folder.
func Lock(ctx context.Context, options LockOptions) (*api.LockResult, error) {
	clientIDs := options.Clients
	for _, id := range clientIDs {
		if _, err := clients.ByID(id); err != nil {
			return nil, err
		}
	}
	options.Clients, options.Configs, options.Command = nil, nil, nil
	g, err := openShared(ctx, options.Options, nil)
	if err != nil {
		return nil, err
	}
	if len(g.entries) == 0 && g.ws.Root == g.ws.Options.Machine.Home {
		return nil, errors.New("this is your home folder, not a project; run `mcpbudget lock` in a project's folder")
	}
	chosen := len(clientIDs)+len(options.Servers) > 0
	partial := options.Changed || chosen
	old, err := g.loadLock()
	if err != nil && partial {
		return nil, err
	}
	g.compare(old)
	names := g.namesWhere(func(e *entry) bool {
		selected := selection.Allows(options.Servers, e.Name) && selection.Allows(clientIDs, e.key.Client)
		return !partial || (chosen && selected) || (options.Changed && (e.counted == nil || e.stale != ""))
	})
	records, err := g.measure(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, e := range g.entries {
		if _, measured := slices.BinarySearch(names, e.Name); measured && !e.keepsMeasurement(records[e]) {
			e.counted, e.stale = records[e], ""
		}
	}
	return g.writeLock(ctx, old)
}

// writeLock writes the entries' records in place of old, which may be nil, unless a total would lack something.
func (g *gate) writeLock(ctx context.Context, old *lockfile.File) (result *api.LockResult, err error) {
	lock := lockfile.New(g.settings.Encoding, old)
	var left []api.Finding
	for _, e := range g.entries {
		if e.counted != nil {
			lock.Servers = append(lock.Servers, e.counted)
		} else if e.failure == "" {
			left = append(left, g.finding(e, lint.StaleLock, e.stale, "measure it too: run `mcpbudget lock --changed`"))
		}
	}
	result = &api.LockResult{Version: 1, Clients: g.clients(), Changes: []api.ServerChange{}}
	result.Findings = g.forOutput(slices.Concat(g.obstacles(), left, g.uncounted(ctx)))
	result.Failed = hasErrors(result.Findings)
	if result.Failed {
		return result, nil
	}
	if old != nil {
		result.Changes = g.changesFrom(old)
	}
	result.Written, err = lock.Write(filepath.Join(g.ws.Root, api.LockName))
	return result, err
}

// keepsMeasurement reports whether the lock's measurement is kept in place of record, so that a teammate who cannot start
// the server writes the same lock. In a hub it cannot be: the other members have just been priced without this one.
func (e *entry) keepsMeasurement(record *lockfile.Server) bool {
	_, inHub := price.HubOf(e.Server)
	return record != nil && record.Estimated() && e.counted != nil && !e.counted.Estimated() && e.stale == "" && !inHub
}

func hasErrors(findings []api.Finding) bool {
	return slices.ContainsFunc(findings, func(finding api.Finding) bool { return finding.Severity == api.Error })
}
