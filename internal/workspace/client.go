package workspace

import (
	"fmt"
	"strings"
	"time"
)

// A Client is a program that launches MCP servers. Each is defined in a file of its own.
type Client struct {
	// ID is the value of --client, and Title the name that people use.
	ID, Title string
	// Defers is true when the client can keep definitions out of the context until they are needed.
	Defers bool
	// ToolLimit is how many tools it gives its model at once, and what becomes of more. A Count of 0 is no limit.
	ToolLimit ToolLimit
	// capabilities is the JSON object that it was seen to declare to servers, or "".
	capabilities string
	// stopGrace is how long it waits for a server at each step of a stop, if that is longer than usual.
	stopGrace time.Duration
	// startupTimeout is how long it waits for a server whose entry does not say, if that is longer than we do.
	startupTimeout time.Duration
	// AfterEdit says what the user must do for an edit of a personal or a project config to take effect.
	AfterEdit func(scope Scope) string
	// HasToolSwitches is true when it keeps switches and approvals for single tools where we do not read them.
	HasToolSwitches bool

	// Show returns a tool as the client's model receives it.
	Show func(server Namespace, tool Tool) Shown
	// Instructions returns what the model receives of a server's instructions, when definitions are loaded
	// and when they are deferred.
	Instructions func(server Namespace, instructions string) (loaded, deferred string)

	// Format is that of the client's own files.
	Format *Format

	// projectFiles and userFiles are how the paths of its files of servers end, with slashes.
	projectFiles, userFiles []string
	// marker is a variable that it sets for its servers, or "".
	marker string
	// handshakeNames are globs for the name that it gives to servers.
	handshakeNames []string
	// folderVariable moves its personal folder, and may be withheld from its servers. ruleVariables are the other
	// variables that lead to its rules.
	folderVariable string
	ruleVariables  []string
	// howToApprove tells the user how to approve a project's server that has no entry of its own.
	howToApprove string
	// borrowsFrom holds the ids of the clients whose servers it runs too, under its own rules.
	borrowsFrom []string
	// sources lists where it finds servers, highest precedence first.
	sources func(w *Workspace) []source

	// The rest may be nil.

	// isDeferring tells from the name that a proxy's client gives, and from the proxy's environment,
	// that this client has launched it and is deferring definitions.
	isDeferring func(name string, machine Machine) bool
	// merge combines the entries that share a name, before they are interpreted.
	merge func(servers []*Server)
	// switches applies its off switches, policies and approvals to one server.
	switches func(w *Workspace, server *Server)
	// review looks at all its servers once precedence is settled, and reports what is wrong in its other files.
	review func(w *Workspace, servers []*Server)
	// rules reads its permission rules and hooks.
	rules func(w *Workspace) []ruleFinder
	// unread notices the sources of rules that rules does not read.
	unread func(w *Workspace) []ruleFinder
	// approves reports whether the user has approved a project's server of this name, whatever it runs.
	approves func(w *Workspace, name string) bool
}

// A ToolLimit is a client's limit on the tools of all its servers together.
type ToolLimit struct {
	Count  int
	Effect string
}

var clients []*Client

// The list is filled here because the clients' functions refer back to it.
func init() {
	clients = []*Client{claudeCode(), claudeDesktop(), cursor(), vscode(), gemini(), codex(), windsurf()}
}

// Clients lists every client, in the order of reports.
func Clients() []*Client { return clients }

// ProjectFiles lists the files of servers that a project's folder can hold, with slashes.
func ProjectFiles() []string {
	var files []string
	for _, client := range clients {
		files = append(files, client.projectFiles...)
	}
	return files
}

// ClientByID returns the client that --client names.
func ClientByID(id string) (*Client, error) {
	var ids []string
	for _, client := range clients {
		if client.ID == id {
			return client, nil
		}
		ids = append(ids, client.ID)
	}
	return nil, fmt.Errorf("unknown client %q: use one of %s", id, strings.Join(ids, ", "))
}

// ownClient returns the client with one of our own ids.
func ownClient(id string) *Client {
	client, _ := ClientByID(id)
	return client
}
