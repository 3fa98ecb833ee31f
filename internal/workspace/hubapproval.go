package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"mcpbudget/internal/jsondoc"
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
func (w *Workspace) approvalPath(hub string, server *Server) string {
	approves := server.Client.approves
	if approves == nil || server.Scope != Project || !isLazyPath(server.source.path) || w.Options.SharedOnly || !approves(w, hub) {
		return ""
	}
	// A checkout's worktrees share their approvals.
	project := cmp.Or(w.mainCheckout(), w.disk.realDir(w.Root))
	return under(w.machine.State, fmt.Sprintf("hubs/%x.json", sha256.Sum256([]byte(keyPath([]string{project, hub})))))
}

// missingApproval says why the hub of this name must not start server yet, or is "".
func (w *Workspace) missingApproval(hub string, server *Server) string {
	path := w.approvalPath(hub, server)
	if !w.disk.exists(path) || server.Client.approves(w, server.Name) {
		return ""
	}
	record, _ := w.parseFile(path) // A damaged record covers no server.
	if slices.Contains(jsondoc.Strings(record.get("servers")), server.Name) {
		return ""
	}
	return "it joined the hub after that was approved; " + server.Client.howToApprove
}

// firstApproval returns what a running hub has to record, or nil if it has done so before or needs no record.
func (w *Workspace) firstApproval(hub string, servers []*Server) *HubApproval {
	var approval *HubApproval
	record := struct {
		Version int      `json:"version"`
		Servers []string `json:"servers"`
	}{Version: 1}
	for _, server := range servers {
		if path := w.approvalPath(hub, server); path != "" && !w.disk.exists(path) {
			approval, record.Servers = &HubApproval{Path: path}, append(record.Servers, server.Name)
		}
	}
	if approval != nil {
		approval.Content, _ = json.Marshal(record) // Strings always encode.
	}
	return approval
}
