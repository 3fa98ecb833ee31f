package selection

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/git"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/workspace"
)

// IgnoredFiles returns the files of ws that git ignores, and so no teammate has.
func IgnoredFiles(ctx context.Context, ws *workspace.Workspace) []*disk.File {
	files := ws.Read()
	ignored := Ignored(ctx, ws, slices.Collect(maps.Keys(files)))
	// A link that is ignored may lead to a file that is not.
	shared := map[*disk.File]bool{}
	for at, file := range files {
		if paths.Within(ws.Root, at) {
			shared[file] = shared[file] || !ignored(at)
		}
	}
	maps.DeleteFunc(shared, func(_ *disk.File, isShared bool) bool { return isShared })
	return slices.SortedFunc(maps.Keys(shared), func(a, b *disk.File) int { return strings.Compare(a.Path, b.Path) })
}

// Ignored asks git about these paths, and returns a test for those that it ignores. Outside a checkout there are none,
// and nor are there in a project that lies in an ignored folder as a whole.
func Ignored(ctx context.Context, ws *workspace.Workspace, asked []string) func(path string) bool {
	fromRoot := func(path string) string {
		for _, root := range []string{ws.Root, ws.RealDir(ws.Root)} {
			if inside, ok := paths.Below(root, path); ok {
				return filepath.ToSlash(inside)
			}
		}
		return "."
	}
	tops, listed := map[string]bool{}, map[string]bool{}
	for _, path := range asked {
		top, _, _ := strings.Cut(fromRoot(path), "/")
		tops[top] = true
	}
	delete(tops, ".")
	if len(tops) > 0 {
		args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"}
		listing, _ := git.Output(ctx, ws.Root, slices.AppendSeq(args, maps.Keys(tops))...)
		for name := range strings.SplitSeq(listing, "\x00") {
			listed[path.Clean(name)] = true
		}
	}
	delete(listed, ".")
	return func(file string) bool {
		if len(listed) == 0 {
			return false
		}
		inside := fromRoot(file)
		for inside != "." && !listed[inside] {
			inside = path.Dir(inside)
		}
		return inside != "."
	}
}
