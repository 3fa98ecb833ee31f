package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// runsProxyAlone reports whether the entry starts our proxy for a remote server or a hub, and no server's command.
func (s *Server) runsProxyAlone() bool { return s.Proxy != nil && len(s.Proxy.Command) == 0 }

// onlyForNetwork reports whether an entry forwards a variable for our proxy's connections, and not for a server.
func (s *Server) onlyForNetwork(variable string) bool {
	return s.runsProxyAlone() && slices.Contains(s.Format.NetworkVariables, variable)
}

// forwardsOnlyNetwork reports whether the ForwardKey holds exactly the list that migrate adds to a remote server's proxy.
func (s *Server) forwardsOnlyNetwork() bool {
	return s.runsProxyAlone() && slices.Equal(jsondoc.Strings(s.field(ForwardKey)), s.Format.NetworkVariables)
}

// checkNetwork keeps a url entry from the proxy if the client reaches it through a variable that it withholds from
// commands. An audit would not show that, since it has the variable.
func checkNetwork(e *Env, server *Server) {
	names := []string{"HTTP_PROXY", "http_proxy"}
	if strings.HasPrefix(strings.ToLower(server.Launch.URL), "https:") {
		names = []string{"HTTPS_PROXY", "https_proxy", "NODE_EXTRA_CA_CERTS"}
	}
	// A format with NetworkVariables forwards what its client uses, and one without URLs reaches no remote server.
	if !server.Launch.Remote() || server.Format.NetworkVariables != nil || len(server.Format.URLKeys) == 0 {
		return
	}
	for _, name := range names {
		if e.Personal(e.Machine.Getenv(name)) != "" && server.Launch.Getenv(name) == "" {
			reason := fmt.Sprintf("%s reaches it with %s, and would keep that variable from the proxy", server.Client.Title, name)
			server.needsDirect(Obstacle{Reason: reason, Personal: true})
		}
	}
}
