package workspace

import (
	"fmt"
	"path/filepath"
	"slices"

	"mcpbudget/internal/launch"
)

// noClient shows a server as it is.
var noClient = &Client{
	ID:    "command",
	Title: "Command line",
	Show: func(_ Namespace, tool Tool) Shown {
		return Shown{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
	},
	Instructions: func(_ Namespace, instructions string) (string, string) { return instructions, "" },
}

// ForCommand returns a workspace that holds only the stdio server with this command line, in a File without a path.
// Each of options.Clients shows it; with none, it is shown as it is.
func ForCommand(options Options, command []string) (*Workspace, error) {
	clients := []*Client{noClient}
	if len(options.Clients) > 0 {
		clients = slices.DeleteFunc(slices.Clone(Clients()), func(client *Client) bool { return !slices.Contains(options.Clients, client.ID) })
	}
	if len(clients) < len(options.Clients) {
		return nil, fmt.Errorf("unknown or repeated client in %q", options.Clients)
	}
	machine := options.Machine
	ws := &Workspace{Options: options, Root: machine.Dir, machine: machine}
	name, entry := filepath.Base(command[0]), Entry{Command: command[0], Args: command[1:]}
	for _, client := range clients {
		ws.Servers = append(ws.Servers, &Server{
			Client: client, Name: name, RuleName: name, Scope: User, File: &File{}, Entry: entry, Own: entry,
			Launch:     launch.Spec{Command: entry.Command, Args: entry.Args, Env: machine.Environ, Dir: machine.Dir},
			Uneditable: "it is in no config",
		})
	}
	return ws, nil
}
