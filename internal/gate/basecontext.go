package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/git"
	"mcpbudget/internal/lockfile"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/price"
	"mcpbudget/internal/project"
	"mcpbudget/internal/prompt"
)

// compareContexts adds to base what each client's prompt held at its ref, and the files that account for the difference.
// lock is the one at the ref.
func (g *gate) compareContexts(ctx context.Context, base *api.Base, lock *lockfile.File, totals []*api.CheckClient) error {
	before, err := g.contextsAt(ctx, base.Ref, totals)
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	for _, client := range clients.All() {
		then, now := cmp.Or(before[client.ID], &api.Context{}), &api.Context{Complete: true}
		if at := slices.IndexFunc(totals, func(total *api.CheckClient) bool { return total.Client == client.ID }); at >= 0 {
			now = totals[at].Context
		}
		items := slices.Clip(then.Items)
		for _, server := range lock.Servers {
			if server.Client == client.ID && g.covers(server) {
				items = append(items, api.ContextItem{Tokens: price.Sent(server.Figures())})
			}
		}
		total := api.BaseTotal{Client: client.ID, Before: price.Total(items, then.Replaced), After: now.Tokens, Complete: now.Complete}
		// With servers alone, the comparison of the locks has said it all.
		if len(filesOf(then))+len(filesOf(now)) > 0 {
			base.Context, base.Files = append(base.Context, total), append(base.Files, fileChanges(client.ID, then, now)...)
		}
	}
	return nil
}

// contextsAt counts the files of each client's prompt at a ref. It lays out in a temporary folder what the clients
// turn out to read, and so loads them with the very code that loads the working tree.
func (g *gate) contextsAt(ctx context.Context, ref string, known []*api.CheckClient) (map[string]*api.Context, error) {
	dir, err := os.MkdirTemp("", "mcpbudget-base-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	dir = paths.Real(dir)
	export, err := git.NewExport(ctx, g.ws.Root, ref, dir)
	if err != nil {
		return nil, err
	}
	defer export.Close()
	then := project.Project{Machine: g.ws.Machine, Root: dir, Folders: []string{dir}, SharedOnly: true}
	then.Machine.Dir = dir
	var prompts []price.Prompt
	for grew := true; grew; {
		var watched []string
		then.Disk = disk.New(nil)
		prompts, watched = g.loadPrompts(&then, known)
		grew, err = export.Add(ctx, watched)
		if err != nil {
			return nil, err
		}
	}
	contexts := map[string]*api.Context{}
	for _, loaded := range prompts {
		counted := loaded.Context(g.session.Counter, nil, true)
		for i, item := range counted.Items {
			counted.Items[i].File = relativeTo(dir, item.File)
		}
		contexts[loaded.Client.ID] = counted
	}
	return contexts, nil
}

// filesOf sums a prompt by file, without its servers.
func filesOf(context *api.Context) map[string]api.ContextItem {
	files := map[string]api.ContextItem{}
	for _, item := range context.Items {
		if item.Kind != string(prompt.Server) {
			item.Tokens += files[item.File].Tokens
			files[item.File] = item
		}
	}
	return files
}

// fileChanges returns the files whose share of a prompt differs, with the one that adds most first.
func fileChanges(client string, then, now *api.Context) []api.FileChange {
	before, after := filesOf(then), filesOf(now)
	either := maps.Clone(before)
	maps.Copy(either, after)
	var changes []api.FileChange
	for file, item := range either {
		change := api.FileChange{Client: client, File: file, Kind: item.Kind, Before: before[file].Tokens, After: after[file].Tokens}
		switch {
		case before[file].Kind == "":
			change.Change = api.Added
		case after[file].Kind == "":
			change.Change = api.Removed
		case change.After > change.Before:
			change.Change = api.Grown
		case change.After < change.Before:
			change.Change = api.Shrunk
		default:
			continue
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b api.FileChange) int {
		return cmp.Or((b.After-b.Before)-(a.After-a.Before), strings.Compare(a.File, b.File))
	})
	return changes
}
