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
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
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
