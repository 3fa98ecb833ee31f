package workspace

import (
	"cmp"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/disk"
)

// A View says what a workspace makes of the user's overrides; see clients.Overrides.
type View int

// The views.
const (
	// AsRun shows each server as its override runs it.
	AsRun View = iota
	// ForTeam shows the servers as if there were no overrides.
	ForTeam
	// ForUser is AsRun, for a migration that edits overrides and no file of the project.
	ForUser
)

// applyView joins each override to the server that it starts. One that starts none is listed as a server that is off.
func (w *Workspace) applyView() {
	if w.Options.View == ForTeam {
		return
	}
	for _, override := range w.Overrides {
		joined := discovery.ApplyOverride(w.env, override, w.Servers)
		if !joined {
			w.Servers = append(w.Servers, override)
		}
	}
	if w.Options.View == ForUser {
		for _, server := range w.Servers {
			w.editAsOverride(server)
		}
	}
}

// editAsOverride directs the edits of a project's server to its override, or else says why it cannot have one.
func (w *Workspace) editAsOverride(server *clients.Server) {
	client := server.Client
	switch {
	case server.Override != nil:
		server.EditedAt = &clients.MapAt{File: server.Override.File, Keys: server.Override.Source.Keys}
	case server.Scope != clients.Project && !server.File.Shared:
	case server.Proxy != nil:
		server.Uneditable = "already behind the proxy in the project's file"
	case client.Overrides == nil:
		server.Uneditable = client.Title + " cannot have a personal entry for one project, so --local leaves it alone"
	default:
		server.Uneditable = cmp.Or(server.Uneditable, client.Overrides.Obstacle(w.env), server.Unapproved(w.env))
		source, _ := client.OverrideSource(w.env)
		file, problem := w.env.ParseFile(source.Path)
		if problem != nil || source.Path == "" {
			server.Uneditable = "the file for your own entries cannot be read"
		}
		if server.State == clients.Active && server.Uneditable == "" {
			file = cmp.Or(file, &disk.File{Path: source.Path, RealPath: w.RealPath(source.Path)})
			server.EditedAt = &clients.MapAt{File: file, Keys: source.Keys}
		}
	}
}
