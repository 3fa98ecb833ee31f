package clients

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// An Obstacle is a reason why a server works only when the client reaches it without our proxy.
type Obstacle struct {
	// Reason is "" when there is none.
	Reason string
	// Personal is true when the cause lies outside the files that a project shares, so that teammates may not have it.
	Personal bool
}

// needsDirect records an obstacle. One that everybody has outranks a personal one, and otherwise the first stays.
func (s *Server) needsDirect(obstacle Obstacle) {
	if obstacle.Reason != "" && (s.Unwrappable.Reason == "" || (s.Unwrappable.Personal && !obstacle.Personal)) {
		s.Unwrappable = obstacle
	}
}

// limitCalls lowers the time that a call may take. Zero is no limit.
func (s *Server) limitCalls(limit time.Duration) {
	if limit > 0 && (s.CallTimeout == 0 || limit < s.CallTimeout) {
		s.CallTimeout = limit
	}
}

// duration reads a key of the entry as a number of units. It is zero unless that is a positive number.
func (s *Server) duration(key string, unit time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(max(s.field(key).Num, 0), float64(longest/unit)) * float64(unit))
}

// inertKeys mean the same beside a command as beside a URL, or nothing, in every client: our own key, remarks,
// switches, and the approval lists of Cline and Roo Code, which come along when an entry is copied.
var inertKeys = []string{
	"lazy", "name", "title", "description", "comment", "_comment", "$comment", "//", "note", "notes",
	"disabled", "enabled", "autoApprove", "alwaysAllow",
}

// CommandKeys are the keys that say how a command runs. Beside a URL a client ignores them, or refuses the entry.
var CommandKeys = []string{"command", "args", "env", ListEnvKey, ForwardKey, "envFile", "cwd"}

// checkRemoteKeys keeps a url entry from the proxy unless each of its keys is known. A client may enforce a key
// on a remote server alone, as Claude Code does with toolPermissions, and the proxy's entry is a command.
func (s *Server) checkRemoteKeys() {
	format := s.Format
	if s.Own.URL == "" || len(format.URLKeys) == 0 {
		return
	}
	known := slices.Concat(inertKeys, CommandKeys, format.URLKeys, format.SignInKeys, format.harmlessKeys,
		[]string{format.HeadersKey, format.TypeKey, format.IncludeKey, format.ExcludeKey})
	members := jsondoc.Members(s.fields)
	if format.nests {
		known, members = append(known, NestKey), append(members, jsondoc.Members(s.field(NestKey))...)
	}
	for _, member := range members {
		if key := member.Key.Str; !slices.Contains(known, key) && (key != "tools" || !isListOfStrings(member.Value)) {
			s.needsDirect(Obstacle{Reason: fmt.Sprintf("its %q may not apply behind the proxy", key)})
		}
	}
}

// isListOfStrings tells the Copilot CLI's "tools", which it applies to a command too, from other keys of that name.
func isListOfStrings(value gjson.Result) bool {
	return value.IsArray() && len(jsondoc.Strings(value)) == len(jsondoc.Items(value))
}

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
