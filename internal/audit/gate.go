package audit

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// A gate holds a project's shared files up against its lock. Opening one starts nothing and reads nothing personal.
type gate struct {
	// report has a row for each server that a client would start. It is never priced.
	report *Report
	// entries are in the order of the workspace's servers.
	entries []*entry
	// ignored says which configs were left out because git ignores them.
	ignored []Finding
	// only holds the names that a check is limited to, and is nil for all.
	only    []string
	entryOf map[*CheckServer]*entry
}

// An entry is one server, with what is known of its cost.
type entry struct {
	// Server has the lock's skeleton for its Catalog, where the lock has one.
	*Server
	key    lockKey
	digest string
	// locked is the lock's record of this name, and nil if it has none.
	locked *lockedServer
	// view is what the files make of the skeleton.
	view string
	// held is the record that the budgets are held against. It is nil while the cost is unknown.
	held *lockedServer
	// stale says how the entry has parted from the lock.
	stale string
	// failure says why it could not be measured, when that was tried.
	failure string
}

// unchanged reports whether the lock's record is of this very entry.
func (e *entry) unchanged() bool { return e.locked != nil && e.locked.Digest == e.digest }

// openGate reads the shared files, with overlay standing in for the disk.
func openGate(options Options, overlay map[string][]byte) (*gate, error) {
	if !slices.Contains([]api.Scope{"", api.AllScopes, api.ProjectScope}, options.Scope) {
		return nil, fmt.Errorf("lock and check have no scope %q: they read only the project's shared files", options.Scope)
	}
	options.SharedOnly, options.Scope, options.Cached, options.NoStart = true, "", false, false
	a, ws, err := newAudit(options, overlay)
	if err != nil {
		return nil, err
	}
	g := &gate{report: &Report{Workspace: ws, Settings: a.settings, audit: a}, entryOf: map[*CheckServer]*entry{}}
	taken := map[lockKey]bool{}
	for _, source := range ws.Servers {
		if source.State != workspace.Active && source.State != workspace.Broken {
			continue
		}
		// A name can run twice: once from a lazy file, and once from the config.
		key := lockKey{source.Client.ID, source.Name}
		for n := 2; taken[key]; n++ {
			key.name = fmt.Sprintf("%s (%d)", source.Name, n)
		}
		row := a.bareRow(source)
		row.Status, taken[key] = Failed, true
		g.entries = append(g.entries, &entry{Server: row, key: key, digest: entryDigest(source)})
	}
	return g, nil
}

// withoutIgnored returns the gate as a fresh clone would open it. It takes a run of git.
func (g *gate) withoutIgnored(ctx context.Context) (*gate, error) {
	ws := g.report.Workspace
	files := ignoredFiles(ctx, ws)
	if len(files) == 0 {
		return g, nil
	}
	overlay := map[string][]byte{}
	maps.Copy(overlay, ws.Options.Overlay)
	var notes []Finding
	for _, file := range files {
		overlay[file.RealPath] = nil
		if slices.ContainsFunc(g.entries, func(e *entry) bool { return e.Source.File == file }) {
			notes = append(notes, Finding{
				Rule: ruleIgnored, Severity: Note, File: file.Path, Line: 1,
				Message: "git ignores this config, so its servers are personal and are not counted", Fix: "commit it if the team uses it",
			})
		}
	}
	shared, err := openGate(g.report.audit.options, overlay)
	if err == nil {
		shared.ignored = notes
	}
	return shared, err
}

// openShared is openGate without the files that git ignores.
func openShared(ctx context.Context, options Options, overlay map[string][]byte) (*gate, error) {
	g, err := openGate(options, overlay)
	if err != nil {
		return nil, err
	}
	return g.withoutIgnored(ctx)
}

func (g *gate) root() string { return g.report.Workspace.Root }

func (g *gate) readLock() (*lockFile, error) { return readLock(g.root(), g.report.Settings.Encoding) }

func (g *gate) estimate(e *entry) int { return g.report.Settings.Servers[e.Name].Estimate }

func (g *gate) rows() []*Server {
	rows := make([]*Server, len(g.entries))
	for i, e := range g.entries {
		rows[i] = e.Server
	}
	return rows
}

// relative writes a path as every clone would.
func (g *gate) relative(path string) string {
	path, _ = paths.Below(g.root(), path)
	return filepath.ToSlash(path)
}

// compare finds out from the lock alone what each entry costs, and which ones it no longer covers.
func (g *gate) compare(lock *lockFile) {
	index := lock.index()
	for _, e := range g.entries {
		if e.locked = index[e.key]; e.unchanged() && !e.locked.estimated() {
			e.Status, e.Catalog = Measured, e.locked.skeleton()
		}
	}
	views := g.report.views(g.rows())
	for _, e := range g.entries {
		e.view = views[e.Server]
		g.judge(e)
	}
}

func (g *gate) judge(e *entry) {
	switch {
	case e.locked == nil:
		e.stale = "is not in the lock"
	case !e.unchanged():
		e.stale = "has changed since it was locked"
	case e.locked.estimated() && e.locked.Mode != e.Mode:
		e.stale = fmt.Sprintf("was estimated in the mode %s, and is now %s", e.locked.Mode, e.Mode)
	case e.locked.estimated():
		e.failure = "the lock has no measurement of it"
		e.held = g.estimated(e)
	default:
		cost, known := e.locked.costOf(e.view)
		if !known {
			e.stale = "shows the client other tools than when it was locked: its mode, pins, filters or hub, a rule that names its tools, or its record in the lock has changed"
			return
		}
		held := *e.locked
		held.Mode, held.Current = e.Mode, cost
		e.hold(&held)
	}
}

// hold makes record the entry's cost. The lock is stale if that is more than it says, so that growth shows in its diff.
func (e *entry) hold(record *lockedServer) {
	e.held = record
	if e.stale != "" || !e.unchanged() || record.estimated() {
		return
	}
	if now, then := record.figures().Loaded, e.locked.figures().Loaded; now > then {
		e.stale = fmt.Sprintf("loads %s tokens, up from %s in the lock", plain.Number(now), plain.Number(then))
	}
}

// estimated returns the record of an entry that cannot be measured, or nil if the settings have no estimate.
func (g *gate) estimated(e *entry) *lockedServer {
	if g.estimate(e) == 0 {
		return nil
	}
	return &lockedServer{Name: e.key.name, Client: e.key.client, Digest: e.digest, Mode: e.Mode, Estimate: g.estimate(e)}
}

// finding returns an error about an entry, whose message goes on from the server's name.
func (g *gate) finding(e *entry, rule, predicate, fix string) Finding {
	return Finding{
		Rule: rule, Severity: Error, Message: fmt.Sprintf("%q %s", e.Name, predicate), Fix: fix,
		File: e.File, Line: e.Line, Server: e.Name,
	}
}

// obstacles returns what keeps a total from being known: the files that could not be read, and the servers
// that could not be measured. One that has an estimate is a warning.
func (g *gate) obstacles() []Finding {
	findings := slices.DeleteFunc(g.report.problems(), func(finding Finding) bool { return finding.Severity != Error })
	for _, e := range g.entries {
		switch {
		case e.failure == "":
		case e.held == nil:
			fix := fmt.Sprintf(`mend that, or give it an estimate: {"servers": {%q: {"estimate": TOKENS}}} in %s`, e.Name, settings.FileName)
			findings = append(findings, g.finding(e, ruleUnmeasured, "could not be measured: "+e.failure, fix))
		default:
			basis := "the last measured"
			if e.held.estimated() {
				basis = "an estimated"
			}
			predicate := fmt.Sprintf("counts as %s %s: %s", basis, plain.Count(e.held.figures().Loaded, "token"), e.failure)
			finding := g.finding(e, ruleEstimated, predicate, "run `mcpbudget lock` where the server can start")
			finding.Severity = Warning
			findings = append(findings, finding)
		}
	}
	return findings
}

// tidy makes paths relative, and says once what holds in each client that reads a file.
func (g *gate) tidy(findings []Finding) []Finding {
	tidied, seen := []Finding{}, map[Finding]bool{}
	for _, finding := range findings {
		finding.File = g.relative(finding.File)
		key := Finding{Rule: finding.Rule, File: finding.File, Line: finding.Line, Message: finding.Message}
		if !seen[key] {
			seen[key], tidied = true, append(tidied, inSentences(finding))
		}
	}
	return tidied
}
