// Package git asks git about a checkout.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// timeout bounds the fetch of a missing object that git makes by itself in a partial clone.
const timeout = 30 * time.Second

// ErrNoCheckout says that a folder lies in no repository.
var ErrNoCheckout = errors.New("this folder is not in a git checkout")

// Output runs a command that only reads, in dir. It never prompts, and runs no program that a repository names.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	return run(ctx, dir, "", args...)
}

func run(ctx context.Context, dir, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	// A hook gets GIT_DIR, with which git would take dir for the top of the checkout.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_DIR=") })
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	out, err := cmd.Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case !ran:
		return string(out), err
	case strings.Contains(string(exit.Stderr), "not a git repository"):
		return "", ErrNoCheckout
	}
	return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(plain.Line(string(exit.Stderr)), exit.String()))
}

// Top returns the nearest folder at or above dir that holds a .git, or "". It does not run git.
func Top(dir string) string {
	for folder := range paths.Upward(dir) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// MainCheckout returns the top of the main checkout if top is that of a linked worktree, and otherwise top.
// For a bare repository it returns the repository. It does not run git.
func MainCheckout(top string) string {
	gitDir := pathIn(top, ".git", "gitdir:")
	common := pathIn(gitDir, "commondir", "")
	if common == "" {
		return top
	}
	return strings.TrimSuffix(paths.Real(common), string(filepath.Separator)+".git")
}

// pathIn returns the path that follows label in a file of dir, or "" if there is no such file.
func pathIn(dir, name, label string) string {
	if dir == "" {
		return ""
	}
	file := filepath.Join(dir, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(text), label))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
