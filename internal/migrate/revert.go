package migrate

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/gate"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/migrate/agents"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/migrate/usagetable"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/workspace"
	"mcpbudget/rewrite/plans"
)

// Revert plans the undoing of every migration of the servers that the options select.
// It restores what it can from the backups, and then takes what is left of ours out of each entry.
func Revert(options selection.Options) (*Plan, error) { return revert(options, nil, nil) }

// revert is Revert, held to the configs at these real paths unless they are nil.
// The documents are brought in line with pending too, which holds what another plan is to write.
func revert(options selection.Options, only map[string]bool, pending map[string][]byte) (*Plan, error) {
	r, err := newReversal(edit.Revert, options, only)
	if err != nil {
		return nil, err
	}
	if err := r.restoreConfigs(); err != nil {
		return nil, err
	}
	if err := r.restoreDocuments(pending); err != nil {
		return nil, err
	}
	r.describe()
	return r.plan, r.plan.updateLockfile(options, gate.Measurements{})
}

// newReversal starts a plan, with the maps that the options select.
func newReversal(command edit.Command, options selection.Options, only map[string]bool) (reversal, error) {
	ws, err := options.Load(nil)
	if err != nil {
		return reversal{}, err
	}
	plan := newPlan(command, ws, options)
	r := reversal{plan, ws, options, servermap.NewSet(plan.Draft, ws)}
	r.findMaps(only)
	return r, nil
}

// A reversal is the making of one plan by Revert.
type reversal struct {
	plan      *Plan
	workspace *workspace.Workspace
	options   selection.Options
	maps      *servermap.Set
}

// findMaps finds the maps to revert. Those that a client keeps for other projects count only when their file is named.
func (r reversal) findMaps(only map[string]bool) {
	for _, server := range slices.Concat(r.workspace.Servers, r.workspace.Hubs, r.workspace.Overrides) {
		if config, _ := servermap.Home(server); only != nil && !only[config.RealPath] {
			continue
		}
		if r.options.Selects(server) && server.Scope != clients.Plugin && server.Scope != clients.Managed {
			r.maps.Of(server)
		}
	}
	if r.options.Scope == "project" {
		return
	}
	for _, path := range r.workspace.Searched {
		source, _ := r.workspace.ReadFile(path)
		left := r.maps.OtherProjects(source, len(r.options.Configs) > 0)
		if left > 0 && len(r.options.Servers) == 0 {
			r.plan.Note(fmt.Sprintf("Other projects keep %s behind the proxy; `mcpbudget revert --config %s` covers every project.",
				plain.Count(left, "local server"), plain.Word(path)))
		}
	}
}

func (r reversal) restoreConfigs() error {
	selects := func(name string) bool { return len(r.options.Servers) == 0 || slices.Contains(r.options.Servers, name) }
	r.maps.Rewind(selects)
	// A hub that could not find its lazy file is no longer a problem once the backup has removed the hub.
	r.plan.Problems = slices.DeleteFunc(r.plan.Problems, func(problem edit.Problem) bool {
		f := r.plan.Find(paths.Real(problem.File))
		return f != nil && f.Rewound() && !bytes.Contains(f.Text(), []byte(filepath.Base(lazyfile.Path(f.Path))))
	})
	for _, in := range r.maps.All {
		if err := in.Restore(selects); err != nil {
			r.plan.Problem(in.Config.Path, 0, err.Error())
		}
	}
	r.maps.Settle()
	return r.plan.Finish()
}

// restoreDocuments brings agents, skills and guides in line with the restored configs.
func (r reversal) restoreDocuments(pending map[string][]byte) error {
	if len(r.workspace.Agents)+len(r.workspace.Guides) == 0 {
		return nil
	}
	planned := r.plan.Overlay()
	maps.Copy(planned, pending)
	after, err := r.options.Load(planned)
	if err != nil {
		return err
	}
	catalogs := catalog.Store{Dir: r.workspace.Options.Machine.Cache()}
	if err := agents.NewEditor(r.plan.Draft, r.workspace, r.options).Revert(after, r.maps, catalogs); err != nil {
		return err
	}
	usagetable.NewEditor(r.plan.Draft, r.workspace, after, r.options).Write(nil)
	return r.plan.Finish()
}

// describe lists the entries that go back to their clients.
func (r reversal) describe() {
	known := map[servermap.ID]*clients.Server{}
	for _, server := range r.workspace.Servers {
		known[servermap.IDOf(server)] = server
	}
	for _, client := range clients.All() {
		part := &plans.Client{Client: client.ID, Title: client.Title}
		for _, in := range r.maps.All {
			if slices.Contains(in.Clients, client) {
				part.Servers = append(part.Servers, restoredRows(in, known)...)
			}
		}
		if len(part.Servers) > 0 {
			r.plan.Clients = append(r.plan.Clients, part)
		}
	}
}

func restoredRows(in *servermap.Map, known map[servermap.ID]*clients.Server) []*plans.Server {
	var rows []*plans.Server
	for _, id := range in.Restored(func(id servermap.ID) bool { return known[id] != nil }) {
		row := &plans.Server{
			Name: id.Name, Scope: api.Scope(in.Scope), File: in.Config.Path,
			Action: plans.Restore, Mode: api.Direct, Reason: "no longer behind the proxy",
		}
		if source := known[id]; source != nil && source.Via != nil {
			row.Reason = "back from the lazy file"
		} else if source != nil {
			row.Line = source.Line
		}
		rows = append(rows, row)
	}
	return rows
}
