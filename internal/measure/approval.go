package measure

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/workspace"
)

// askApproval asks about those of the servers that come from a project and have not run as they now stand.
// It returns the ones that must not run. Each approval is an empty file named by a digest.
func (s *Session) askApproval(ws *workspace.Workspace, servers []*clients.Server) map[*clients.Server]bool {
	if s.Options.Approve == nil || len(s.Options.Configs) > 0 {
		return nil
	}
	unapproved := map[*clients.Server]bool{}
	var commands []api.ProjectCommand
	for _, server := range servers {
		if _, err := os.Stat(approvalPath(ws, server)); server.Scope != clients.Project || err == nil {
			continue
		}
		unapproved[server] = true
		if command := (api.ProjectCommand{Server: server.Name, File: server.File.Path, Command: DescribeCommand(ws.Options.Machine, server)}); !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 || !s.Options.Approve(commands) {
		return unapproved
	}
	for server := range unapproved {
		// If this fails, the question is asked again next time.
		_ = atomicfile.Private(approvalPath(ws, server), nil)
	}
	return nil
}

// approvalPath is "" without a home. Wrapping an entry does not change it.
func approvalPath(ws *workspace.Workspace, server *clients.Server) string {
	if ws.Options.Machine.State == "" {
		return ""
	}
	own := server.Own
	definition := fmt.Appendf(nil, "%q %q %q %q %q %q %q %q %q %q", server.Launch.Project, own.Command, own.Args,
		own.Env, own.EnvFile, own.Cwd, own.URL, own.Headers, server.Launch.HeadersHelper, server.UnlistedVariables(ws.Options.Machine.Environ))
	return filepath.Join(ws.Options.Machine.State, "approved", fmt.Sprintf("%x", sha256.Sum256(definition)))
}

// DescribeCommand shows what an entry runs, masked, to a user who is to approve it.
func DescribeCommand(machine host.Machine, server *clients.Server) string {
	own := server.Own
	var words []string
	// A variable such as NODE_OPTIONS can change what a command does, so the user has to see it.
	for _, name := range slices.Sorted(maps.Keys(own.Env)) {
		words = append(words, name+"="+secret.Variable(name, own.Env[name]))
	}
	for _, name := range server.UnlistedVariables(machine.Environ) {
		words = append(words, name+"="+secret.Mask)
	}
	words = append(words, secret.Args(append([]string{own.Command, own.URL}, own.Args...))...)
	if helper := server.Launch.HeadersHelper; helper != "" {
		words = append(words, "headersHelper="+secret.Script(helper))
	}
	var shown []string
	for _, word := range words {
		if word != "" {
			shown = append(shown, plain.Word(word))
		}
	}
	return strings.Join(shown, " ")
}
