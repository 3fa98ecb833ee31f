package migrate

import (
	"fmt"
	"maps"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/migrate/servermap"
	"mcpbudget/internal/workspace"
)

// A readerID is an entry as one client sees it.
type readerID struct {
	servermap.ID
	client string
}

func readerOf(server *workspace.Server) readerID {
	return readerID{servermap.IDOf(server), server.Client.ID}
}

// byReader prefers the copy that runs, where an entry is in both a config and its lazy file.
func byReader(servers []*workspace.Server) map[readerID]*workspace.Server {
	found := map[readerID]*workspace.Server{}
	for _, server := range servers {
		if known := found[readerOf(server)]; known == nil || known.Via != nil {
			found[readerOf(server)] = server
		}
	}
	return found
}

// verify restricts each entry whose edit would change how any server is launched, or whether it is.
func (a *attempt) verify(after *audit.Report) error {
	a.checkExpandedCommand(after)
	before, planned := byReader(a.workspace.Servers), byReader(after.Workspace.Servers)
	for _, server := range a.workspace.Servers {
		if before[readerOf(server)] != server {
			continue
		}
		harm := harmTo(server, planned[readerOf(server)])
		if harm == "" {
			continue
		}
		suspects := a.suspects(server)
		if len(suspects) == 0 && !a.retry {
			return fmt.Errorf("%s: nothing was written, because afterwards %s %s", server.File.Path, server.Name, harm)
		}
		for _, c := range suspects {
			if c.id == servermap.IDOf(server) {
				a.restrict(c, "in "+server.Client.Title+" it "+harm)
			} else {
				a.restrict(c, fmt.Sprintf("%s in %s %s", server.Name, server.File.Path, harm))
			}
		}
	}
	return nil
}

// harmTo says how a server would be worse off after the plan, or is "".
func harmTo(before, after *workspace.Server) string {
	switch {
	case after == nil:
		return "would be lost"
	case before.State == workspace.Broken:
		return ""
	case before.State == workspace.Active && after.State != workspace.Active:
		return "would not run: " + after.Reason
	case before.State != workspace.Active && after.State == workspace.Active && (before.Via == nil || before.State == workspace.Off):
		return "would start to run"
	case before.State == workspace.Active && !sameLaunch(before.Launch, after.Launch):
		return "would not be launched the same way"
	}
	return ""
}

func sameLaunch(a, b launch.Spec) bool {
	if a.Remote() {
		return a.URL == b.URL && a.Transport == b.Transport && maps.Equal(a.Headers, b.Headers) && a.HeadersHelper == b.HeadersHelper
	}
	return a.Command == b.Command && slices.Equal(a.Args, b.Args) && a.Dir == b.Dir && maps.Equal(a.Vars, b.Vars)
}

// suspects returns the edited entries that can have harmed a server: its own, or else those that it is merged with,
// shadowed by or a duplicate of, or else those that moved to a hub, whose name may have clashed.
func (a *attempt) suspects(server *workspace.Server) []*candidate {
	for _, related := range []func(*candidate) bool{
		func(c *candidate) bool { return c.id == servermap.IDOf(server) },
		func(c *candidate) bool {
			own := c.lead.Source.Launch
			isDuplicate := own.Command == server.Launch.Command && own.URL == server.Launch.URL && slices.Equal(own.Args, server.Launch.Args)
			return c.id.Name == server.Name || isDuplicate
		},
		func(c *candidate) bool { return inLazyFile(c.goal) },
	} {
		var found []*candidate
		for _, c := range a.candidates {
			// An entry that an earlier attempt froze is not blamed again, so the attempts end.
			if related(c) && c.edited() && (c.failed || !a.isFrozen(c)) {
				found = append(found, c)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
