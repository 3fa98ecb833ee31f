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

// IgnoredFiles returns the files of ws that git ignores, and so no teammate has. Outside a checkout there are none,
// and nor are there in a project that lies in an ignored folder as a whole.
func IgnoredFiles(ctx context.Context, ws *workspace.Workspace) []*disk.File {
	files, tops := map[string]*disk.File{}, map[string]bool{}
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
	shared := map[*disk.File]bool{}
	for inside, file := range files {
		for inside != "." && !listed[inside] {
			inside = path.Dir(inside)
		}
		shared[file] = shared[file] || inside == "."
	}
	maps.DeleteFunc(shared, func(_ *disk.File, isShared bool) bool { return isShared })
	return slices.SortedFunc(maps.Keys(shared), func(a, b *disk.File) int { return strings.Compare(a.Path, b.Path) })
}
