package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/git"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/settings"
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
	listing, err := git.Output(ctx, root, "ls-tree", strings.TrimSpace(commit), "--", api.LockName)
	if fields := strings.Fields(listing); err == nil && len(fields) > 2 && fields[1] == "blob" {
		source, err := git.Output(ctx, root, "cat-file", "blob", fields[2])
		return []byte(source), err
	}
	return nil, err
}

// nestedConfigs returns the tracked configs in folders below root that have no gate of their own, from root.
func nestedConfigs(ctx context.Context, root string) []string {
	names, args := clients.ProjectSigns().Configs, []string{"ls-files", "-z", "--"}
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
	return slices.ContainsFunc([]string{api.LockName, settings.FileName}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}
