package usage

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/price"
	"mcpbudget/internal/workspace"
)

const (
	// bytesPerToken turns a result's size into tokens. Its text is never kept, so it cannot be counted.
	bytesPerToken = 4
	maxCostliest  = 10
)

// Transcripts hold the calls of one period, and know which sessions ran in the project.
type Transcripts struct {
	history *History
	dir     string
	since   time.Time
	// realPaths remembers folders with their links resolved.
	realPaths map[string]string
	// worktrees holds the project's top folder in each of its worktrees.
	root      string
	worktrees []string
}

// Read scans the transcripts from since on or, if that is zero, for DefaultPeriod.
func Read(ctx context.Context, ws *workspace.Workspace, since time.Time) (*Transcripts, error) {
	since = cmp.Or(since, time.Now().Add(-DefaultPeriod)).Truncate(time.Second)
	t := &Transcripts{dir: ws.Transcripts(), since: since, realPaths: map[string]string{}}
	t.root, t.worktrees = ws.Root, inWorktrees(ctx, ws.Root)
	var err error
	t.history, err = Scan(ctx, t.dir, t.since, ws.Options.Machine.Dir)
	return t, err
}

// Attribute gives each row of the client that keeps transcripts, and each of their tools, its calls, and returns the summary.
func (t *Transcripts) Attribute(rows []*price.Server) *api.Usage {
	summary := &api.Usage{
		Dir: t.dir, Since: t.since, Sessions: t.sessionsIn(""),
		SkippedLines: t.history.SkippedLines, UnreadableFiles: t.history.Unreadable, Costliest: []api.ToolResults{},
	}
	servers := slices.DeleteFunc(slices.Clone(rows), func(server *price.Server) bool {
		return server.Source.Client.Transcripts == nil || server.Status == api.Shadowed
	})
	for _, server := range servers {
		server.Calls, server.Sessions = new(0), t.sessionsIn(t.sureReach(server))
		for i := range server.Tools {
			server.Tools[i].Calls = new(0)
		}
	}
	results := map[callee]Tally{}
	names := newCallIndex(servers)
	for call, tally := range t.history.Calls {
		callees := slices.DeleteFunc(names.resolve(call), func(c callee) bool {
			elsewhere := !t.isWithin(call.Dir, t.reach(c.server))
			if elsewhere && c.server.Source.Scope == clients.Local {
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
		summary.Calls += tally.Calls
		*called.server.Calls += tally.Calls
		if called.tool != nil {
			*called.tool.Calls += tally.Calls
			tally.Add(results[called])
			results[called] = tally
		}
	}
	summary.Costliest = summarizeResults(results)
	return summary
}

func tokensIn(bytes int64) int { return int((bytes + bytesPerToken - 1) / bytesPerToken) }

// summarizeResults gives each tool its results, and returns the costliest.
func summarizeResults(results map[callee]Tally) []api.ToolResults {
	all := []api.ToolResults{}
	for called, tally := range results {
		if tally.ResultBytes > 0 {
			called.tool.Results = &api.ToolResults{
				Server: called.server.Name, Tool: called.tool.Name, Calls: tally.Calls, ResultBytes: tally.ResultBytes, ResultTokens: tokensIn(tally.ResultBytes),
				LargestTokens: tokensIn(tally.LargestBytes), Large: tally.Large, LargeTokens: tokensIn(tally.LargeBytes), SavedToFiles: tally.Saved,
			}
			all = append(all, *called.tool.Results)
		}
	}
	slices.SortFunc(all, func(a, b api.ToolResults) int {
		return cmp.Or(cmp.Compare(b.ResultBytes, a.ResultBytes), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	return all[:min(len(all), maxCostliest)]
}

// reach returns the folder whose sessions get the server, or "" if every session does.
func (t *Transcripts) reach(server *price.Server) string {
	switch server.Source.Scope {
	case clients.Project:
		return filepath.Dir(server.File)
	case clients.Local:
		return t.root
	}
	return ""
}

// sureReach is the reach within which the server is sure to be on. A plugin may be on in this project alone.
func (t *Transcripts) sureReach(server *price.Server) string {
	if server.Source.Scope == clients.Plugin {
		return t.root
	}
	return t.reach(server)
}

func (t *Transcripts) sessionsIn(reach string) int {
	total := 0
	for dir, count := range t.history.Sessions {
		if t.isWithin(dir, reach) {
			total += count
		}
	}
	return total
}

// isWithin takes a session in another worktree for one in this, and so too a session that names no folder.
func (t *Transcripts) isWithin(dir, reach string) bool {
	if reach == "" || dir == "" {
		return true
	}
	fromRoot, err := filepath.Rel(t.root, reach)
	return err == nil && slices.ContainsFunc(t.worktrees, func(root string) bool {
		return paths.Within(t.realPath(filepath.Join(root, fromRoot)), t.realPath(dir))
	})
}

func (t *Transcripts) realPath(dir string) string {
	if _, known := t.realPaths[dir]; !known {
		t.realPaths[dir] = paths.Real(dir)
	}
	return t.realPaths[dir]
}

// inWorktrees returns dir, and the same folder in each worktree of its repository.
func inWorktrees(ctx context.Context, dir string) []string {
	dirs := []string{dir}
	prefix, err := git.Output(ctx, dir, "rev-parse", "--show-prefix")
	if err != nil {
		return dirs
	}
	listing, _ := git.Output(ctx, dir, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(listing, "\n") {
		if top, ok := strings.CutPrefix(line, "worktree "); ok {
			dirs = append(dirs, filepath.Join(top, strings.TrimSuffix(prefix, "\n")))
		}
	}
	return dirs
}
