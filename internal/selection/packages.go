package selection

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
)

// Packages returns the working folder, and the folders at or below it that have a client's config or a lock, sorted.
// It skips node_modules and, in a checkout, submodules and what git ignores. It follows no link to a folder.
func (o Options) Packages(ctx context.Context) (top string, packages []string, err error) {
	if len(o.Configs)+len(o.Command) > 0 {
		return "", nil, errors.New("--recursive finds the configs itself, so it does not go with --config or a command")
	}
	machine, err := o.Machine()
	if err != nil {
		return "", nil, err
	}
	top = machine.LaunchDir()
	signs := append([]string{api.LockName}, clients.ProjectSigns().Configs...)
	for _, file := range filesBelow(ctx, top, signs) {
		whole := filepath.Join(top, file)
		dir, found := clients.ProjectOf(whole)
		if filepath.Base(whole) == api.LockName {
			dir, found = filepath.Dir(whole), true
		}
		_, err := os.Lstat(whole)
		if found && err == nil && dir != machine.Home && paths.Within(top, dir) && !slices.Contains(strings.Split(file, "/"), "node_modules") {
			packages = append(packages, dir)
		}
	}
	slices.Sort(packages)
	return top, slices.Compact(packages), ctx.Err()
}

// filesBelow lists, with slashes, the files below dir whose paths may end in one of signs.
func filesBelow(ctx context.Context, dir string, signs []string) []string {
	args, names := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=node_modules", "--"}, map[string]bool{}
	for _, sign := range signs {
		args, names[path.Base(sign)] = append(args, sign, "*/"+sign), true
	}
	if listing, err := git.Output(ctx, dir, args...); err == nil {
		return strings.Split(listing, "\x00")
	}
	var files []string
	// A folder that cannot be read is passed over, as git would.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case names[entry.Name()]:
			files = append(files, file)
		}
		return ctx.Err()
	})
	return files
}
