package workspace

import (
	"slices"

	"mcpbudget/internal/jsondoc"
)

// runsProxyAlone reports whether the entry starts our proxy for a remote server or a hub, and no server's command.
func (s *Server) runsProxyAlone() bool { return s.Proxy != nil && len(s.Proxy.Command) == 0 }

// onlyForNetwork reports whether an entry forwards a variable for our proxy's connections, and not for a server.
func (s *Server) onlyForNetwork(variable string) bool {
	return s.runsProxyAlone() && slices.Contains(s.Format.NetworkVariables, variable)
}

// forwardsOnlyNetwork reports whether env_vars is exactly the list that migrate adds to a remote server's proxy.
func (s *Server) forwardsOnlyNetwork() bool {
	return s.runsProxyAlone() && slices.Equal(jsondoc.Strings(s.field("env_vars")), s.Format.NetworkVariables)
}
