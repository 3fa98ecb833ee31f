package migrate

import (
	"fmt"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/migrate/servermap"
)

// A readerID is an entry as one client sees it.
type readerID struct {
	servermap.ID
	client string
}

func readerOf(server *clients.Server) readerID {
	return readerID{servermap.IDOf(server), server.Client.ID}
}

// byReader prefers the copy that runs, where an entry is in both a config and its lazy file.
func byReader(servers []*clients.Server) map[readerID]*clients.Server {
	found := map[readerID]*clients.Server{}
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
		if before[readerOf(server)] != server || server.HasNoSay() {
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
func harmTo(before, after *clients.Server) string {
	switch {
	case after == nil:
		return "would be lost"
	case before.State == clients.Broken:
		return ""
	case before.State == clients.Active && after.State != clients.Active:
		return "would not run: " + after.Reason
	case before.State != clients.Active && after.State == clients.Active && (before.Via == nil || before.State == clients.Off):
		return "would start to run"
	case before.State == clients.Active && !before.Launch.SameServer(after.Launch):
		return "would not be launched the same way"
	}
	return ""
}

// suspects returns the edited entries that can have harmed a server: its own, or else those that it is merged with,
// shadowed by or a duplicate of, or else those that moved to a hub, whose name may have clashed.
func (a *attempt) suspects(server *clients.Server) []*candidate {
	for _, related := range []func(*candidate) bool{
		func(c *candidate) bool { return c.id == servermap.IDOf(server) },
		func(c *candidate) bool {
			return c.id.Name == server.Name || c.lead.Source.Launch.SameTarget(server.Launch)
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
