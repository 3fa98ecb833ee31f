// Package selection applies a caller's options: it loads the workspace that they describe, and says which of its
// servers, files and problems they select.
package selection

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/workspace"
)

// Options are the public options, with the methods that apply them.
type Options api.Options

// ClientIDs lists the values that Options.Clients takes.
func ClientIDs() []string {
	var ids []string
	for _, client := range clients.All() {
		ids = append(ids, client.ID)
	}
	return ids
}

// ClientTitle returns the name that people use for a client. An id that this release does not know stands for itself.
func ClientTitle(id string) string {
	if client, err := clients.ByID(id); err == nil {
		return client.Title
	}
	return plain.ShortLine(id, 80)
}

// ServerNames lists the configured servers' names, for a shell to complete. It starts nothing.
func ServerNames(options Options) []string {
	options.Servers = nil
	ws, err := options.Load(nil)
	if err != nil {
		return nil
	}
	var names []string
	for _, server := range ws.Servers {
		if options.Selects(server) && server.Name == plain.Line(server.Name) {
			names = append(names, server.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Load reads the workspace that the options describe, with overlay standing in for the disk. It starts nothing.
func (o Options) Load(overlay map[string][]byte) (*workspace.Workspace, error) {
	return o.LoadAs(workspace.AsRun, overlay)
}

// LoadAs is Load in another view.
func (o Options) LoadAs(view workspace.View, overlay map[string][]byte) (*workspace.Workspace, error) {
	if err := o.CheckScope(); err != nil {
		return nil, err
	}
	machine, err := o.Machine()
	if err != nil {
		return nil, err
	}
	options := workspace.Options{Machine: machine, Clients: o.Clients, Configs: o.Configs, SharedOnly: o.SharedOnly, Overlay: overlay, View: view}
	options.Package = o.Package
	if len(o.Command) > 0 {
		return workspace.ForCommand(options, o.Command)
	}
	ws, err := workspace.Load(options)
	if err != nil {
		return nil, err
	}
	return ws, o.checkNames(ws)
}

// Machine is this process's, but for what the options say.
func (o Options) Machine() (host.Machine, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return host.Machine{}, fmt.Errorf("find the working folder: %w", err)
	}
	if o.Home != "" && !filepath.IsAbs(o.Home) {
		return host.Machine{}, fmt.Errorf("the home %q is not an absolute path", o.Home)
	}
	environ := o.Environ
	if environ == nil {
		environ = os.Environ()
	}
	return host.New(cmp.Or(o.Home, userdir.Home()), dir, environ), nil
}

// Selects reports whether server is within Scope and Servers. Every personal file counts as the user's scope.
func (o Options) Selects(server *clients.Server) bool {
	return o.inScope(server.Scope == clients.Project) && o.inPackage(server.File.Path) && Allows(o.Servers, server.Name)
}

// SelectsPrompt reports whether the guides, skills and agents of the client with this id count. A choice of servers
// leaves them out.
func (o Options) SelectsPrompt(client string) bool {
	return !o.ServersOnly && len(o.Servers)+len(o.Configs)+len(o.Command) == 0 && Allows(o.Clients, client)
}

// Allows reports whether a filter, which may be empty, lets name through.
func Allows(filter []string, name string) bool {
	return len(filter) == 0 || slices.Contains(filter, name)
}

// Covers reports whether the file at path is within Scope.
func (o Options) Covers(ws *workspace.Workspace, path string) bool {
	return o.inScope(inProject(ws, path)) && o.inPackage(path)
}

// inPackage is false for a file that Package leaves out.
func (o Options) inPackage(path string) bool {
	if !o.Package || o.Scope != api.ProjectScope {
		return true
	}
	dir, _ := filepath.Abs(o.Dir) // Loading has reported an error.
	return paths.Within(dir, path)
}

// Problems returns what is wrong in the selected files and entries.
func (o Options) Problems(ws *workspace.Workspace) []clients.Problem {
	return slices.DeleteFunc(slices.Clone(ws.Problems), func(problem clients.Problem) bool {
		otherServer := problem.Server != "" && !Allows(o.Servers, problem.Server)
		return otherServer || !o.Covers(ws, problem.File)
	})
}

func (o Options) inScope(ofProject bool) bool {
	return o.Scope == "" || o.Scope == api.AllScopes || (o.Scope == api.ProjectScope) == ofProject
}

// ErrNoServer says that Servers has a name that no server has.
var ErrNoServer = errors.New("no server is named")

func (o Options) checkNames(ws *workspace.Workspace) error {
	if ws.Incomplete() {
		return nil // The server may be in the file that could not be read, and that is the thing to say.
	}
	names := ws.ServerNames()
	for _, override := range ws.Overrides {
		names = append(names, override.Name)
	}
	for _, name := range o.Servers {
		if slices.Contains(names, name) {
			continue
		}
		if nearest := plain.Nearest(name, names); nearest != "" {
			return fmt.Errorf("%w %q; did you mean %q?", ErrNoServer, name, nearest)
		}
		return fmt.Errorf("%w %q; `mcpbudget status` lists them", ErrNoServer, name)
	}
	return nil
}

// inProject tells a project's file from a personal one, where the project may be the home or hold it.
func inProject(ws *workspace.Workspace, path string) bool {
	home := ws.Options.Machine.Home
	personal := paths.Within(ws.Root, home) && paths.Within(home, path)
	return len(ws.Options.Configs) > 0 || (paths.Within(ws.Root, path) && !personal)
}

// CheckScope refuses a Scope that does not exist.
func (o Options) CheckScope() error {
	if !slices.Contains([]api.Scope{"", api.AllScopes, api.ProjectScope, api.UserScope}, o.Scope) {
		return fmt.Errorf("unknown scope %q: use all, project or user", o.Scope)
	}
	return nil
}
