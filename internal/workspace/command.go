package workspace

import (
	"fmt"
	"path/filepath"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/project"
)

// ForCommand returns a workspace that holds only the stdio server with this command line, in a File without a path.
// Each of options.Clients shows it; with none, it is shown as it is.
func ForCommand(options Options, command []string) (*Workspace, error) {
	viewers := []*clients.Client{clients.None}
	if len(options.Clients) > 0 {
		viewers = slices.DeleteFunc(slices.Clone(clients.All()), func(client *clients.Client) bool { return !slices.Contains(options.Clients, client.ID) })
	}
	if len(viewers) < len(options.Clients) {
		return nil, fmt.Errorf("unknown or repeated client in %q", options.Clients)
	}
	machine := options.Machine
	ws := &Workspace{Options: options, Set: &documents.Set{}, found: map[*clients.Client][]*clients.Server{}}
	ws.Project = &project.Project{Disk: disk.New(nil), Machine: machine, Root: machine.Dir}
	ws.env = clients.NewEnv(ws.Project, clients.Request{Clients: options.Clients})
	name, entry := filepath.Base(command[0]), clients.Entry{Command: command[0], Args: command[1:]}
	for _, client := range viewers {
		ws.Servers = append(ws.Servers, &clients.Server{
			Client: client, Name: name, RuleName: name, Scope: clients.User, File: &disk.File{}, Entry: entry, Own: entry,
			Launch:     launch.Spec{Command: entry.Command, Args: entry.Args, Env: machine.Environ, Dir: machine.Dir},
			Uneditable: "it is in no config",
		})
	}
	return ws, nil
}
