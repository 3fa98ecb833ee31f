package login

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/workspace"
)

// A Server is a remote server that the user has named.
type Server struct {
	// Label is safe to show.
	Label string
	Spec  launch.Spec
}

// Find returns the remote server with this name in the clients' files, or the one at this URL.
// clientIDs and configs narrow the search as in workspace.Options.
func Find(name string, clientIDs, configs []string) (Server, error) {
	if strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "http://") {
		return Server{plain.Line(secret.URL(name)), launch.Spec{URL: name, Env: os.Environ()}}, nil
	}
	machine, err := host.This()
	if err != nil {
		return Server{}, err
	}
	loaded, err := workspace.Load(workspace.Options{Machine: machine, Clients: clientIDs, Configs: configs})
	if err != nil {
		return Server{}, err
	}
	var named []*clients.Server
	for _, server := range loaded.Servers {
		if server.Name == name || server.RuleName == name {
			named = append(named, server)
		}
	}
	if named == nil {
		return Server{}, notFound(name, loaded)
	}
	return choose(plain.Word(name), named)
}

func choose(label string, named []*clients.Server) (Server, error) {
	usable := slices.DeleteFunc(slices.Clone(named), func(server *clients.Server) bool {
		return !server.Launch.Remote() || server.State == clients.Broken
	})
	if len(usable) == 0 {
		if named[0].Launch.Command != "" {
			return Server{}, fmt.Errorf("%s is a local server, and only a remote one has a sign-in", label)
		}
		return Server{}, fmt.Errorf("%s cannot be reached from here: %s", label, named[0].Reason)
	}
	isActive := func(server *clients.Server) bool { return server.State == clients.Active }
	if slices.ContainsFunc(usable, isActive) {
		usable = slices.DeleteFunc(usable, func(server *clients.Server) bool { return !isActive(server) })
	}
	first := usable[0]
	for _, other := range usable {
		if other.Launch.URL != first.Launch.URL {
			return Server{}, fmt.Errorf("%s has one url in %s:%d and another in %s:%d: choose with --client or --config",
				label, first.File.Path, first.Line, other.File.Path, other.Line)
		}
	}
	spec := first.Launch
	// A sign-in has no use for the helper, which may be a project's command that nobody has approved.
	spec.HeadersHelper = ""
	return Server{label, spec}, nil
}

func notFound(name string, loaded *workspace.Workspace) error {
	var remote []string
	for _, server := range loaded.Servers {
		if server.Launch.Remote() {
			remote = append(remote, server.Name)
		}
	}
	hint := "give a name that `mcpbudget status` lists, or a URL"
	if nearest := plain.Nearest(name, remote); nearest != "" {
		hint = "did you mean " + plain.Word(nearest) + "?"
	} else if at := slices.IndexFunc(loaded.Problems, func(problem clients.Problem) bool { return problem.Fatal }); at >= 0 {
		problem := loaded.Problems[at]
		hint = fmt.Sprintf("it may be in a file that cannot be read: %s:%d: %s", problem.File, problem.Line, problem.Message)
	}
	return fmt.Errorf("no server is named %s; %s", plain.Word(secret.Masker{}.Text(name)), hint)
}
