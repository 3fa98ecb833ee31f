// Package gate is `lock` and `check`: it records what a project's shared servers cost, and holds them to the budgets.
package gate

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// A gate compares a project's shared files with its lock. Opening one starts nothing and reads nothing personal.
type gate struct {
	ws      *workspace.Workspace
	session *measure.Session
	pricer  *price.Pricer
	// settings are the session's, with the budgets that the command line gives.
	settings settings.Settings
	// entries has one for each server that a client would start, in the order of the workspace.
	entries []*entry
	// ignored says which configs were left out because git ignores them.
	ignored []api.Finding
	// only holds the names that a check is limited to, and is nil for all.
	only []string
}

// An entry is one server, with what is known of its cost.
type entry struct {
	*clients.Server
	mode   api.Mode
	key    lockfile.Key
	digest string
	// locked is the lock's record of this name, and nil if it has none.
	locked *lockfile.Server
	// skeleton is that of locked, if the lock has measured this very entry, and view is what the files make of it.
	skeleton *catalog.Catalog
	view     string
	// counted is the record that counts against the budgets. It is nil while the cost is unknown.
	counted *lockfile.Server
	// stale says how the entry differs from the lock.
	stale string
	// failure says why it could not be measured, when that was tried, and status is then Failed or NeedsAuth.
	failure string
	status  api.Status
}

// unchanged reports whether the lock's record is of this very entry.
func (e *entry) unchanged() bool { return e.locked != nil && e.locked.Digest == e.digest }

// openGate reads the shared files, with overlay standing in for the disk.
func openGate(options selection.Options, overlay map[string][]byte) (*gate, error) {
	if !slices.Contains([]api.Scope{"", api.AllScopes, api.ProjectScope}, options.Scope) {
		return nil, fmt.Errorf("lock and check have no scope %q: they read only the project's shared files", options.Scope)
	}
	options.SharedOnly, options.Scope, options.Cached, options.NoStart = true, "", false, false
	session, ws, err := measure.Open(options, overlay, lint.CheckSettings)
	if err != nil {
		return nil, err
	}
	g := &gate{ws: ws, session: session, settings: session.Settings, pricer: price.New(ws, session.Settings, session.Counter)}
	taken := map[lockfile.Key]bool{}
	for _, source := range ws.Servers {
		if source.State != clients.Active && source.State != clients.Broken {
			continue
		}
		// A name can run twice: once from a lazy file, and once from the config.
		key := lockfile.Key{Client: source.Client.ID, Name: source.Name}
		for n := 2; taken[key]; n++ {
			key.Name = fmt.Sprintf("%s (%d)", source.Name, n)
		}
		taken[key] = true
		g.entries = append(g.entries, &entry{Server: source, mode: g.pricer.Mode(source), status: api.Failed, key: key, digest: lockfile.EntryDigest(source)})
	}
	return g, nil
}

// withoutIgnored returns the gate as a fresh clone would open it. It takes a run of git.
func (g *gate) withoutIgnored(ctx context.Context) (*gate, error) {
	ws := g.ws
	files := selection.IgnoredFiles(ctx, ws)
	if len(files) == 0 {
		return g, nil
	}
	overlay := map[string][]byte{}
	maps.Copy(overlay, ws.Options.Overlay)
	var notes []api.Finding
	for _, file := range files {
		overlay[file.RealPath] = nil
		if slices.ContainsFunc(g.entries, func(e *entry) bool { return e.File == file }) {
			notes = append(notes, api.Finding{
				Rule: lint.IgnoredConfig.ID, Severity: api.Note, File: file.Path, Line: 1,
				Message: "git ignores this config, so its servers are personal and are not counted", Fix: "commit it if the team uses it",
			})
		}
	}
	shared, err := openGate(g.session.Options, overlay)
	if err == nil {
		shared.ignored = notes
	}
	return shared, err
}

// openShared is openGate without the files that git ignores.
func openShared(ctx context.Context, options selection.Options, overlay map[string][]byte) (*gate, error) {
	g, err := openGate(options, overlay)
	if err != nil {
		return nil, err
	}
	return g.withoutIgnored(ctx)
}

func (g *gate) loadLock() (*lockfile.File, error) {
	return lockfile.Read(g.ws.Root, g.settings.Encoding)
}

func (g *gate) estimate(e *entry) int { return g.settings.Servers[e.Name].Estimate }

func (g *gate) problems() []api.Finding { return lint.Problems(g.ws, g.session.Options, g.settings) }

// unreadable reports whether a config could not be read.
func (g *gate) unreadable() bool { return hasErrors(g.problems()) }

// relative writes a path as every clone would.
func (g *gate) relative(path string) string { return relativeTo(g.ws.Root, path) }

func relativeTo(root, path string) string {
	if !paths.Within(root, path) {
		root = paths.Real(root)
	}
	path, _ = paths.Below(root, path)
	return filepath.ToSlash(path)
}

// estimatedRecord returns the record of an entry that cannot be measured, or nil if the settings have no estimate.
func (g *gate) estimatedRecord(e *entry) *lockfile.Server {
	if g.estimate(e) == 0 {
		return nil
	}
	return &lockfile.Server{Name: e.key.Name, Client: e.key.Client, Digest: e.digest, Mode: e.mode, Estimate: g.estimate(e)}
}

// finding returns an error about an entry, whose message goes on from the server's name.
func (g *gate) finding(e *entry, rule lint.Rule, predicate, fix string) api.Finding {
	return api.Finding{
		Rule: rule.ID, Severity: api.Error, Message: fmt.Sprintf("%q %s", e.Name, predicate), Fix: fix,
		File: e.File.Path, Line: e.Line, Server: e.Name,
	}
}

// obstacles returns what keeps a total from being known: the files that could not be read, and the servers
// that could not be measured. One that has an estimate is a warning.
func (g *gate) obstacles() []api.Finding {
	findings := slices.DeleteFunc(g.problems(), func(finding api.Finding) bool { return finding.Severity != api.Error })
	for _, e := range g.entries {
		switch {
		case e.failure == "":
		case e.counted == nil:
			fix := fmt.Sprintf(`mend that, or give it an estimate: {"servers": {%q: {"estimate": TOKENS}}} in %s`, e.Name, settings.FileName)
			findings = append(findings, g.finding(e, lint.UnmeasuredServer, "could not be measured: "+e.failure, fix))
		default:
			basis := "the last measured"
			if e.counted.Estimated() {
				basis = "an estimated"
			}
			predicate := fmt.Sprintf("counts as %s %s: %s", basis, plain.Count(e.counted.Figures().Loaded, "token"), e.failure)
			finding := g.finding(e, lint.EstimatedServer, predicate, "run `mcpbudget lock` where the server can start")
			finding.Severity = api.Warning
			findings = append(findings, finding)
		}
	}
	return findings
}

// forOutput makes paths relative, and says once what holds in each client that reads a file.
func (g *gate) forOutput(findings []api.Finding) []api.Finding {
	shown, seen := []api.Finding{}, map[api.Finding]bool{}
	for _, finding := range findings {
		finding.File = g.relative(finding.File)
		key := api.Finding{Rule: finding.Rule, File: finding.File, Line: finding.Line, Message: finding.Message}
		if !seen[key] {
			seen[key], shown = true, append(shown, lint.InSentences(finding))
		}
	}
	return shown
}
