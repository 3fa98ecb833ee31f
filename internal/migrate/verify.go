package migrate

import (
	"fmt"
	"maps"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// A readerID is an entry as one client sees it.
type readerID struct {
	entryID
	client string
}

func readerOf(server *workspace.Server) readerID { return readerID{idOf(server), server.Client.ID} }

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

// verify holds back each entry whose edit would change how any server is launched, or whether it is.
func (m *migration) verify(after *audit.Report) error {
	m.checkExpandedCommand(after)
	before, planned := byReader(m.workspace.Servers), byReader(after.Workspace.Servers)
	for _, server := range m.workspace.Servers {
		if before[readerOf(server)] != server {
			continue
		}
		harm := harmTo(server, planned[readerOf(server)])
		if harm == "" {
			continue
		}
		suspects := m.suspects(server)
		if len(suspects) == 0 && !m.again {
			return fmt.Errorf("%s: nothing was written, because afterwards %s %s", server.File.Path, server.Name, harm)
		}
		for _, e := range suspects {
			if e.id == idOf(server) {
				m.holdBack(e, "in "+server.Client.Title+" it "+harm)
			} else {
				m.holdBack(e, fmt.Sprintf("%s in %s %s", server.Name, server.File.Path, harm))
			}
		}
	}
	return nil
}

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
func (m *migration) suspects(server *workspace.Server) []*entry {
	for _, related := range []func(*entry) bool{
		func(e *entry) bool { return e.id == idOf(server) },
		func(e *entry) bool {
			own := e.lead.Source.Launch
			return e.id.name == server.Name || own.Command == server.Launch.Command && own.URL == server.Launch.URL && slices.Equal(own.Args, server.Launch.Args)
		},
		func(e *entry) bool { return isLazy(e.goal) },
	} {
		var found []*entry
		for _, e := range m.entries {
			// An entry that an earlier attempt held back for good is not to blame again, so the attempts end.
			if related(e) && m.edited(e) && (e.heldBack || !m.holds[e.id].total) {
				found = append(found, e)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// edited reports whether the plan changes the entry.
func (m *migration) edited(e *entry) bool {
	config := m.byPath[e.id.realPath]
	return config != nil && config.changed[joinKeys(e.id.keys, e.id.name)]
}
