package discovery

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/paths"
)

// A client that approves a project's servers by name asks once about a hub, and never about a server that a teammate
// adds to it later. So the approval of a hub covers only the servers that it had when it first ran with that approval.
// Any other needs an approval under its own name.

// A HubApproval records which servers a project's hub had when it first ran with the user's approval.
type HubApproval struct {
	// Path is the file that is to hold Content.
	Path    string
	Content []byte
}

// approvalPath returns the file that records the approval of the hub of this name, which serves server.
// It is "" if the client did not start the hub on the strength of its name.
func approvalPath(e *clients.Env, hub string, server *clients.Server) string {
	approves := server.Client.Approves
	if approves == nil || server.Scope != clients.Project || !lazyfile.Is(server.Source.Path) || e.SharedOnly || !approves(e, hub) {
		return ""
	}
	// A checkout's worktrees share their approvals.
	project := cmp.Or(e.MainCheckout(), e.RealDir(e.Root))
	return paths.Under(e.Machine.State, fmt.Sprintf("hubs/%x.json", sha256.Sum256([]byte(disk.KeyPath([]string{project, hub})))))
}

// MissingApproval says why the hub of this name must not start server yet, or is "".
func MissingApproval(e *clients.Env, hub string, server *clients.Server) string {
	path := approvalPath(e, hub, server)
	if !e.Exists(path) || server.Client.Approves(e, server.Name) {
		return ""
	}
	record, _ := e.ParseFile(path) // A damaged record covers no server.
	if slices.Contains(jsondoc.Strings(record.Get("servers")), server.Name) {
		return ""
	}
	return "it joined the hub after that was approved; " + server.Client.HowToApprove
}

// FirstApproval returns what a running hub has to record, or nil if it has done so before or needs no record.
func FirstApproval(e *clients.Env, hub string, servers []*clients.Server) *HubApproval {
	var approval *HubApproval
	record := struct {
		Version int      `json:"version"`
		Servers []string `json:"servers"`
	}{Version: 1}
	for _, server := range servers {
		if path := approvalPath(e, hub, server); path != "" && !e.Exists(path) {
			approval, record.Servers = &HubApproval{Path: path}, append(record.Servers, server.Name)
		}
	}
	if approval != nil {
		approval.Content, _ = json.Marshal(record) // Strings always encode.
	}
	return approval
}
