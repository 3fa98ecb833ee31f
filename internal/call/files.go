package call

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/discovery"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/host"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/project"
	"mcpbudget/internal/rulebook"
	"mcpbudget/internal/selection"
)

// files holds what every client reads in one folder. No flag narrows it, so no flag can hide a rule.
type files struct {
	env     *clients.Env
	book    *rulebook.Book
	servers []*clients.Server
}

// readFiles reads as a running proxy does: it heeds the flags of the client above it, and skips what holds no rule.
func readFiles(machine host.Machine, ancestors [][]string) *files {
	machine.Dir = machine.LaunchDir()
	found := project.Open(machine, disk.New(nil), clients.ProjectSigns(), false)
	f := &files{env: clients.NewEnv(found, clients.Request{Proxy: &clients.RunningProxy{Ancestors: ancestors}}).Logging(&clients.Log{})}
	byClient := map[*clients.Client][]*clients.Server{}
	for _, client := range clients.All() {
		byClient[client] = discovery.Servers(f.env, client, client.Sources(f.env))
		f.servers = append(f.servers, byClient[client]...)
	}
	for _, server := range f.servers {
		if server.IsOverride() {
			discovery.ApplyOverride(f.env, server, f.servers)
		}
	}
	f.book = rulebook.New(f.env,
		func(client *clients.Client) []*clients.Server { return byClient[client] },
		func() *documents.Rules { return documents.ScanRules(f.env) })
	return f
}

// candidates returns the entries that the flags leave to choose from.
func (f *files) candidates(flags selection.Options) ([]*clients.Server, error) {
	if err := flags.CheckScope(); err != nil {
		return nil, err
	}
	for _, id := range flags.Clients {
		if _, err := clients.ByID(id); err != nil {
			return nil, err
		}
	}
	servers := slices.Clone(f.servers)
	if len(flags.Configs) > 0 {
		servers = nil
	}
	for _, config := range flags.Configs {
		given, err := f.serversIn(paths.Absolute(f.env.Machine.Dir, config), flags.Clients)
		if err != nil {
			return nil, err
		}
		servers = append(servers, given...)
	}
	return slices.DeleteFunc(servers, func(server *clients.Server) bool {
		return server.IsHub() || server.IsOverride() || !flags.Selects(server) || !selection.Allows(flags.Clients, server.Client.ID)
	}), nil
}

// serversIn returns the entries of a file: as the clients read it if any does, and otherwise as its shape suggests.
func (f *files) serversIn(path string, clientIDs []string) ([]*clients.Server, error) {
	realPath := f.env.RealPath(path)
	servers := slices.DeleteFunc(slices.Clone(f.servers), func(server *clients.Server) bool {
		return server.File.RealPath != realPath && (server.Via == nil || server.Via.Origin.RealPath != realPath)
	})
	if len(servers) > 0 {
		return servers, nil
	}
	env := *f.env
	env.Clients = clientIDs
	given, err := clients.GivenSources(&env, []string{path})
	for client, sources := range given {
		servers = discovery.Servers(f.env, client, sources)
	}
	return servers, err
}

// choose returns the entry that a name stands for. It may be one that must not run.
func (f *files) choose(name string, flags api.Options) (*clients.Server, error) {
	candidates, err := f.candidates(selection.Options(flags))
	if err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Clone(candidates), func(server *clients.Server) bool { return server.Name != name && server.RuleName != name })
	if len(named) == 0 {
		return nil, f.unknownServer(name, candidates)
	}
	active := slices.DeleteFunc(slices.Clone(named), func(server *clients.Server) bool { return server.State != clients.Active })
	if len(active) == 0 {
		return named[0], nil
	}
	first := active[0]
	for _, other := range active {
		if !sameLaunch(first, other) {
			return nil, fmt.Errorf("%s is one server in %s and another in %s: choose with --client or --config", plain.Word(name), f.place(first), f.place(other))
		}
	}
	return first, nil
}

func (f *files) unknownServer(name string, candidates []*clients.Server) error {
	var names []string
	for _, server := range candidates {
		names = append(names, server.Name)
	}
	hint := "`mcpbudget status` lists them"
	if nearest := plain.Nearest(name, names); nearest != "" {
		hint = "did you mean " + plain.Word(nearest) + "?"
	}
	if at := slices.IndexFunc(f.env.Log.Problems, func(problem clients.Problem) bool { return problem.Fatal }); at >= 0 {
		hint += "\nIt may be in a file that cannot be read: " + f.env.Log.Problems[at].Error()
	}
	return fmt.Errorf("no server is named %s; %s", plain.Word(name), hint)
}

func (f *files) place(server *clients.Server) string {
	return fmt.Sprintf("%s:%d", f.env.ShortPath(server.File.Path), server.Line)
}

func commandLine(server *clients.Server) []string {
	return append([]string{cmp.Or(server.Launch.URL, server.Launch.Command)}, server.Launch.Args...)
}

func sameLaunch(a, b *clients.Server) bool {
	return slices.Equal(commandLine(a), commandLine(b)) && maps.Equal(a.Launch.Vars, b.Launch.Vars) && maps.Equal(a.Launch.Headers, b.Launch.Headers)
}
