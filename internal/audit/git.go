package audit

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/workspace"
)

// lockAt returns the lock of the project in root as it is at a git ref, or nil if it has none there.
func lockAt(ctx context.Context, root, ref string) ([]byte, error) {
	if strings.HasPrefix(ref, "-") {
		return nil, fmt.Errorf("--base %s is not a git ref", plain.Word(ref))
	}
	shallow, err := git.Output(ctx, root, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	commit, err := git.Output(ctx, root, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if err != nil || strings.HasPrefix(commit, "^") {
		advice := "check its spelling, or fetch it with `git fetch`"
		if strings.HasPrefix(shallow, "true") {
			advice = "this clone is shallow, so fetch it first: `git fetch --depth=1 origin BRANCH` and then " +
				"`--base FETCH_HEAD`, or set fetch-depth in actions/checkout"
		}
		return nil, fmt.Errorf("--base %s: git has no such commit; %s", plain.Word(ref), advice)
	}
	// ls-tree takes the path from the working folder, and lists nothing for a file that is not there.
	listing, err := git.Output(ctx, root, "ls-tree", strings.TrimSpace(commit), "--", LockName)
	if fields := strings.Fields(listing); err == nil && len(fields) > 2 && fields[1] == "blob" {
		source, err := git.Output(ctx, root, "cat-file", "blob", fields[2])
		return []byte(source), err
	}
	return nil, err
}

// ignoredFiles returns the files of ws that git ignores, and so no teammate has. Outside a checkout there are none,
// and nor are there in a project that lies in an ignored folder as a whole.
func ignoredFiles(ctx context.Context, ws *workspace.Workspace) []*workspace.File {
	files, tops := map[string]*workspace.File{}, map[string]bool{}
	for at, file := range ws.Read() {
		if inside, ok := paths.Below(ws.Root, at); ok {
			inside = filepath.ToSlash(inside)
			top, _, _ := strings.Cut(inside, "/")
			files[inside], tops[top] = file, true
		}
	}
	if len(files) == 0 {
		return nil
	}
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"}
	listing, _ := git.Output(ctx, ws.Root, slices.AppendSeq(args, maps.Keys(tops))...)
	listed := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		listed[path.Clean(name)] = true
	}
	// A link that is ignored may lead to a file that is not.
	shared := map[*workspace.File]bool{}
	for inside, file := range files {
		for inside != "." && !listed[inside] {
			inside = path.Dir(inside)
		}
		shared[file] = shared[file] || inside == "."
	}
	maps.DeleteFunc(shared, func(_ *workspace.File, isShared bool) bool { return isShared })
	return slices.SortedFunc(maps.Keys(shared), func(a, b *workspace.File) int { return strings.Compare(a.Path, b.Path) })
}

// nestedConfigs returns the tracked configs in folders below root that have no gate of their own, from root.
func nestedConfigs(ctx context.Context, root string) []string {
	names, args := workspace.ProjectFiles(), []string{"ls-files", "-z", "--"}
	for _, name := range names {
		args = append(args, "*/"+name)
	}
	listing, _ := git.Output(ctx, root, args...)
	var configs []string
	for file := range strings.SplitSeq(listing, "\x00") {
		for _, name := range names {
			if folder, ok := strings.CutSuffix(file, "/"+name); ok && !hasGate(filepath.Join(root, folder)) {
				configs = append(configs, file)
			}
		}
	}
	return configs
}

func hasGate(dir string) bool {
	return slices.ContainsFunc([]string{LockName, settings.FileName}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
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
