package analyze

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// gitTimeout bounds the fetch of a missing object that git makes by itself in a partial clone.
const gitTimeout = 30 * time.Second

// lockAt returns the lock of the project in root as it is at a git ref, or nil if it has none there.
func lockAt(ctx context.Context, root, ref string) ([]byte, error) {
	if strings.HasPrefix(ref, "-") {
		return nil, fmt.Errorf("--base %s is not a git ref", plain.Word(ref))
	}
	shallow, err := git(ctx, root, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, fmt.Errorf("--base needs a git checkout: %w", err)
	}
	commit, err := git(ctx, root, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if err != nil || bytes.HasPrefix(commit, []byte("^")) {
		advice := "check its spelling, or fetch it with `git fetch`"
		if bytes.HasPrefix(shallow, []byte("true")) {
			advice = "this clone is shallow, so fetch it first: `git fetch --depth=1 origin BRANCH` and then " +
				"`--base FETCH_HEAD`, or set fetch-depth in actions/checkout"
		}
		return nil, fmt.Errorf("--base %s: git has no such commit; %s", plain.Word(ref), advice)
	}
	// ls-tree takes the path from the working folder, and lists nothing for a file that is not there.
	listing, err := git(ctx, root, "ls-tree", string(bytes.TrimSpace(commit)), "--", LockName)
	if fields := strings.Fields(string(listing)); err == nil && len(fields) > 2 && fields[1] == "blob" {
		return git(ctx, root, "cat-file", "blob", fields[2])
	}
	return nil, err
}

// ignoredFiles returns the files of ws that git ignores, and so no teammate has. Outside a checkout there are none,
// and nor are there in a project that lies in an ignored folder as a whole.
func ignoredFiles(ctx context.Context, ws *workspace.Workspace) []*workspace.File {
	files, tops := map[string]*workspace.File{}, map[string]bool{}
	for at, file := range ws.Read() {
		if inside, err := filepath.Rel(ws.Root, at); err == nil && filepath.IsLocal(inside) {
			inside = filepath.ToSlash(inside)
			top, _, _ := strings.Cut(inside, "/")
			files[inside], tops[top] = file, true
		}
	}
	if len(files) == 0 {
		return nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"}
	listing, _ := git(ctx, ws.Root, slices.AppendSeq(args, maps.Keys(tops))...)
	listed := map[string]bool{}
	for name := range strings.SplitSeq(string(listing), "\x00") {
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

// git runs a command that only reads, never asks for anything, and runs no program that a repository names.
func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// A hook gets GIT_DIR, with which git would take dir for the top of the checkout.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_DIR=") })
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(plain.Line(string(exit.Stderr)), exit.String()))
	}
	return out, err
}
