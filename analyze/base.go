package analyze

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/plain"
)

// gitTimeout bounds the fetch of a missing object that git makes by itself in a partial clone.
const gitTimeout = 30 * time.Second

// A Base is what the working tree adds to the lock at a git ref.
type Base struct {
	Ref string `json:"ref"`
	// Note says that the ref has no lock, so that every server is new, or why its lock cannot be compared with.
	Note    string         `json:"note,omitempty"`
	Clients []BaseTotal    `json:"clients"`
	Changes []ServerChange `json:"changes"`
}

// A BaseTotal is what one client loads at the ref and now.
type BaseTotal struct {
	Client string `json:"client"`
	Before int    `json:"before"`
	After  int    `json:"after"`
	// Complete is false when After lacks a server whose cost is unknown.
	Complete bool `json:"complete"`
}

// against compares the entries, whose totals are clients, with source, which is the lock at ref or nil.
func (g *gate) against(ref string, source []byte, clients []*CheckClient) *Base {
	base := &Base{Ref: ref, Clients: []BaseTotal{}, Changes: []ServerChange{}}
	lock, err := parseLock(source, g.report.Settings.Encoding)
	if source == nil {
		lock, base.Note = &lockFile{}, fmt.Sprintf("%s has no %s, so every server counts as added", ref, LockName)
	} else if err != nil {
		// The branch may be the very one that mends that lock, so this must not fail it.
		base.Note = fmt.Sprintf("nothing can be compared, because the lock at %s %v", ref, err)
		return base
	}
	base.Changes = g.changesFrom(lock)
	for _, client := range clients {
		base.Clients = append(base.Clients, BaseTotal{Client: client.Client, After: client.Loaded, Complete: client.Complete})
	}
	for _, server := range lock.Servers {
		if !g.covers(server.Client) {
			continue
		}
		at := slices.IndexFunc(base.Clients, func(total BaseTotal) bool { return total.Client == server.Client })
		if at < 0 {
			at, base.Clients = len(base.Clients), append(base.Clients, BaseTotal{Client: server.Client, Complete: true})
		}
		base.Clients[at].Before += server.figures().Loaded
	}
	return base
}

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

// git runs a command that only reads, and never asks for anything.
func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", args...)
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
