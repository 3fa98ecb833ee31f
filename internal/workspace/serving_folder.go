package workspace

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpbudget/internal/launch"
)

// A proxy finds its client's files through its own environment, which the entry may have changed or the client cut down.

// homeVariables say where a user's own files are.
var homeVariables = []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"}

// checkRuleVariables notes what, in a server's environment, would keep a proxy in its place from the client's rules.
func (w *Workspace) checkRuleVariables(server *Server) {
	client := server.Client
	leadToRules := slices.Concat(homeVariables, client.ruleVariables, []string{client.folderVariable})
	for _, name := range slices.Sorted(maps.Keys(server.Launch.Vars)) {
		written, inEntry := server.Entry.Env[name]
		passedOn := written == fmt.Sprintf(server.Format.Reference, name) || (!inEntry && server.Entry.EnvFile == "")
		if !passedOn && slices.ContainsFunc(leadToRules, func(variable string) bool { return w.machine.SameName(variable, name) }) {
			note(&server.losesRules, "in the client's folder, since the entry sets "+name)
		}
	}
	// A personal entry is in the folder that the variable names, so its proxy can tell when it has missed that.
	if variable := client.folderVariable; server.Scope == Project && !server.Launch.Remote() && w.personal(w.machine.Getenv(variable)) != "" {
		if _, given := w.machine.Lookup(server.Launch.Env, variable); !given {
			note(&server.Unhideable, "a proxy would not be given "+variable+", which leads to the rules")
		}
	}
}

// recallFolder returns machine with the client's folder variable, if the client has one and withheld it from the proxy.
// It is taken from the client's process, which some systems let us read.
func recallFolder(machine Machine, client *Client) Machine {
	if value, _ := machine.Lookup(machine.ParentEnviron, client.folderVariable); value != "" {
		machine.Withheld = []string{client.folderVariable + "=" + value}
	}
	return machine
}

// fileWorkspace returns the workspace of a proxy that serves a file. A personal lazy file is beside its config, so a
// hub that cannot find its entry tries that file's folder as the client's.
func fileWorkspace(machine Machine, proxy launch.Proxy, focus *focus) *Workspace {
	w := proxyWorkspace(machine, focus)
	client, err := ClientByID(proxy.Client)
	if err != nil || client.folderVariable == "" || !filepath.IsAbs(proxy.Config) {
		return w
	}
	if entry, _ := w.entryOf(proxy); entry != nil {
		return w
	}
	machine.Withheld = []string{client.folderVariable + "=" + filepath.Dir(proxy.Config)}
	beside := proxyWorkspace(machine, focus)
	if entry, _ := beside.entryOf(proxy); entry != nil {
		return beside
	}
	return w
}

// MustBeFound reports whether a proxy that runs in server's place and cannot find its entry has missed rules too.
// That is not so for a file in no client's place, whose proxy goes by the rules of every client.
func (w *Workspace) MustBeFound(server *Server) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return server.losesRules != "" || w.isFound(server)
}

// entryNotFound is the rule of a proxy that migrate set up and that cannot find its entry: it is looking in the wrong place.
func entryNotFound() Rule {
	return unreadRule("in the config that runs the proxy, which it cannot find", "")
}
