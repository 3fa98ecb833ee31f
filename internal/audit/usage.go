package audit

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/usage"
	"mcpbudget/internal/workspace"
)

// UsageClient is the id of the only client whose transcripts are read.
const UsageClient = workspace.ClaudeCodeID

const (
	// bytesPerToken turns a result's size into tokens. Its text is never kept, so it cannot be counted.
	bytesPerToken = 4
	maxCostliest  = 10
)

// transcripts are the result of a scan.
type transcripts struct {
	*usage.History
	dir   string
	since time.Time
	// realPaths remembers folders with their links resolved.
	realPaths map[string]string
	// worktrees holds the project's top folder in each of its worktrees.
	root      string
	worktrees []string
}

// readTranscripts returns nil unless the options ask for usage.
func (o Options) readTranscripts(ctx context.Context, ws *workspace.Workspace) (*transcripts, error) {
	if !o.Usage && o.Since.IsZero() {
		return nil, nil
	}
	since := cmp.Or(o.Since, time.Now().Add(-usage.DefaultPeriod)).Truncate(time.Second)
	t := &transcripts{dir: ws.ClaudeTranscripts(), since: since, realPaths: map[string]string{}}
	t.root, t.worktrees = ws.Root, inWorktrees(ctx, ws.Root)
	var err error
	t.History, err = usage.Scan(ctx, t.dir, t.since, ws.Options.Machine.Dir)
	return t, err
}

// addUsage gives Claude Code's servers and tools their calls.
func (r *Report) addUsage(t *transcripts) {
	if t == nil {
		return
	}
	r.Usage = &Usage{
		Dir: t.dir, Since: t.since, Sessions: t.sessionsIn(""),
		SkippedLines: t.SkippedLines, UnreadableFiles: t.Unreadable, Costliest: []ToolResults{},
	}
	at := slices.IndexFunc(r.Clients, func(client *Client) bool { return client.Client == UsageClient })
	if at < 0 {
		return
	}
	servers := slices.DeleteFunc(slices.Clone(r.Clients[at].Servers), func(server *Server) bool { return server.Status == Shadowed })
	for _, server := range servers {
		server.Calls, server.Sessions = new(0), t.sessionsIn(r.homeGround(server))
		for i := range server.Tools {
			server.Tools[i].Calls = new(0)
		}
	}
	results := map[callee]usage.Tally{}
	names := newCallIndex(servers)
	for call, tally := range t.Calls {
		callees := slices.DeleteFunc(names.resolve(call), func(c callee) bool {
			elsewhere := !t.isWithin(call.Dir, r.territory(c.server))
			if elsewhere && c.server.Source.Scope == workspace.Local {
				c.server.Sessions = 0 // A worktree that is gone had this entry too.
			}
			return elsewhere
		})
		if len(callees) != 1 {
			for _, c := range callees {
				c.server.Sessions = 0 // Any of them may have been meant, so none can be called unused.
			}
			continue
		}
		called := callees[0]
		r.Usage.Calls += tally.Calls
		*called.server.Calls += tally.Calls
		if called.tool != nil {
			*called.tool.Calls += tally.Calls
			tally.Add(results[called])
			results[called] = tally
		}
	}
	r.Usage.Costliest = costliest(results)
	explainUsagePins(servers)
}

func costliest(results map[callee]usage.Tally) []ToolResults {
	all := []ToolResults{}
	for called, tally := range results {
		if tally.ResultBytes > 0 {
			tokens := int((tally.ResultBytes + bytesPerToken - 1) / bytesPerToken)
			all = append(all, ToolResults{
				Server: called.server.Name, Tool: called.tool.Name, Calls: tally.Calls, ResultBytes: tally.ResultBytes, ResultTokens: tokens,
			})
		}
	}
	slices.SortFunc(all, func(a, b ToolResults) int {
		return cmp.Or(cmp.Compare(b.ResultBytes, a.ResultBytes), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	return all[:min(len(all), maxCostliest)]
}

// territory returns the folder whose sessions get the server, or "" if every session does.
func (r *Report) territory(server *Server) string {
	switch server.Source.Scope {
	case workspace.Project:
		return filepath.Dir(server.File)
	case workspace.Local:
		return r.Workspace.Root
	}
	return ""
}

// homeGround is the territory in which the server is sure to be on. A plugin may be on in this project alone.
func (r *Report) homeGround(server *Server) string {
	if server.Source.Scope == workspace.Plugin {
		return r.Workspace.Root
	}
	return r.territory(server)
}

func (t *transcripts) sessionsIn(territory string) int {
	total := 0
	for dir, count := range t.Sessions {
		if t.isWithin(dir, territory) {
			total += count
		}
	}
	return total
}

// isWithin takes a session in another worktree for one in this, and so too a session that names no folder.
func (t *transcripts) isWithin(dir, territory string) bool {
	if territory == "" || dir == "" {
		return true
	}
	fromRoot, err := filepath.Rel(t.root, territory)
	return err == nil && slices.ContainsFunc(t.worktrees, func(root string) bool {
		return paths.Within(t.realPath(filepath.Join(root, fromRoot)), t.realPath(dir))
	})
}

func (t *transcripts) realPath(dir string) string {
	if _, known := t.realPaths[dir]; !known {
		t.realPaths[dir] = paths.Real(dir)
	}
	return t.realPaths[dir]
}
