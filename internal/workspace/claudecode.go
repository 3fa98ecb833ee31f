package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
)

// ClaudeCodeID is the value of --client for this client.
const ClaudeCodeID = "claude-code"

const claudeProjectFile = ".mcp.json"

var claudeHarmlessKeys = []string{"alwaysLoad", "timeout"}

func claudeCode() *Client {
	return &Client{
		ID: ClaudeCodeID, Title: "Claude Code", Defers: true,
		capabilities: `{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}`,
		AfterEdit:    func(Scope) string { return "Start a new Claude Code session." },
		Show:         claudeShow, Instructions: claudeInstructions,
		Format: &Format{
			Client: ClaudeCodeID, Key: "mcpServers", Reference: "${%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"headersHelper", "oauth"},
			reads: []string{"alwaysLoad"}, ignores: []string{"cwd", "envFile", "disabled", "enabled"},
			launchKeys: []string{"headersHelper", "oauth"}, staysWith: []string{"timeout"},
			rejects: comments | trailingCommas, harmlessKeys: claudeHarmlessKeys,
			expand: claudeExpand, prepare: claudePrepare, finish: claudeFinish, withholds: claudeWithholds,
		},
		handshakeNames: []string{"claude-code"},
		folderVariable: "CLAUDE_CONFIG_DIR", ruleVariables: []string{"CLAUDE_PROJECT_DIR"},
		approves:     func(w *Workspace, name string) bool { return w.claudeFiles().approves(name) },
		howToApprove: "to use it, add its name to enabledMcpjsonServers in .claude/settings.local.json",

		projectFiles: []string{claudeProjectFile},
		userFiles:    []string{".claude.json", "managed-mcp.json"},
		isDeferring:  claudeIsDeferring,
		marker:       "CLAUDECODE",
		sources:      claudeSources, switches: claudeSwitches, review: claudeReview, rules: claudeRules,
	}
}

func claudeSources(w *Workspace) []source {
	files := w.claudeFiles()
	sources := []source{{path: files.managedServers, scope: Managed, locked: managedByAdministrator}}
	for _, path := range files.commandLine.configs {
		sources = append(sources, source{path: path, scope: User})
	}
	sources = append(sources, source{path: files.statePath, keys: append(files.projectKeys(), "mcpServers"),
		scope: Local, project: files.project, mixed: true})
	sources = append(sources, w.projectSources(claudeProjectFile)...)
	for folder := range paths.Upward(w.machine.Dir) {
		if !slices.Contains(w.folders, folder) {
			sources = append(sources, source{path: w.personal(under(folder, claudeProjectFile)), scope: Project, project: folder})
		}
	}
	sources = append(sources, source{path: files.statePath, scope: User, mixed: true})
	for _, plugin := range files.plugins {
		sources = append(sources, w.pluginSources(plugin)...)
	}
	return sources
}

func claudeExpand(l *launcher, text string) string {
	return replaceBraced(text, func(reference string) (string, bool) {
		name, _, _ := strings.Cut(reference, ":-")
		plugin := l.server.source
		switch {
		case l.remote && claudeWithholds(name):
			return "", true
		case plugin.plugin != "" && name == "CLAUDE_PLUGIN_ROOT":
			return plugin.pluginRoot, true
		case plugin.plugin != "" && name == "CLAUDE_PROJECT_DIR":
			return l.w.machine.Dir, true
		}
		return l.variableOrDefault(reference)
	})
}

// claudeWithheld holds the variables that Claude Code 2.1.358 was seen to leave empty in a URL or a header:
// its own credentials, and those of clouds, CI systems and package registries. It ignores case and an INPUT_ prefix.
const claudeWithheld = `ANTHROPIC_*API_KEY ANTHROPIC_*TOKEN* ANTHROPIC_CUSTOM_HEADERS MCP_CLIENT_SECRET
	CLAUDE_*_TOKEN CLAUDE_*_FILE CLAUDE_*_FILE_DESCRIPTOR CLAUDE_CODE_CLIENT_* CCR_*TOKEN* SELF_HOSTED_RUNNER_*
	AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_CONTAINER_*
	AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_* AZURE_FEDERATED_TOKEN_FILE IDENTITY_HEADER MSI_SECRET
	GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_AUTH_* VAULT_TOKEN SSH_SIGNING_KEY SLACK_WEBHOOK_URL
	ACTIONS_RUNTIME_* ACTIONS_ID_TOKEN_* ALL_INPUTS OVERRIDE_GITHUB_TOKEN DEFAULT_WORKFLOW_TOKEN
	NPM_TOKEN NODE_AUTH_TOKEN PYPI_TOKEN TWINE_PASSWORD POETRY_PYPI_TOKEN_* POETRY_HTTP_BASIC_* CARGO_REGISTR*_TOKEN
	CONAN_PASSWORD* BUNDLE_*__* GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* OTEL_* HTTP_PROXY HTTPS_PROXY ALL_PROXY`

func claudeWithholds(variable string) bool {
	return launch.Match(strings.Fields(claudeWithheld), strings.TrimPrefix(strings.ToUpper(variable), "INPUT_"))
}

func claudePrepare(l *launcher) {
	machine, source := l.w.machine, l.server.source
	files := l.w.claudeFiles()
	inherited := machine.WithVars(l.environ, files.ownEnv)
	l.environ = machine.WithVars(l.environ, files.env)
	// With NODE_OPTIONS or HTTPS_PROXY, a folder that nobody has trusted could take over the user's own servers.
	if l.server.Scope == Project || files.trusted() {
		inherited = l.environ
	}
	if allowlist, _ := machine.Lookup(l.environ, "CLAUDE_CODE_MCP_ALLOWLIST_ENV"); allowlist == "1" {
		l.inheritOnly()
		note(&l.server.Immovable, "CLAUDE_CODE_MCP_ALLOWLIST_ENV keeps its variables from a proxy")
	} else {
		l.spec.Env = inherited
	}
	l.export(map[string]string{"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": machine.Dir})
	if source.plugin != "" {
		l.export(map[string]string{"CLAUDE_PLUGIN_ROOT": source.pluginRoot})
	}
}

func claudeFinish(l *launcher) {
	server, entry := l.server, l.server.Entry
	// A call that has to start the server may wait this long. A smaller figure was meant as seconds, for another client.
	if timeout := server.duration("timeout", time.Millisecond); timeout >= time.Second {
		server.StartupTimeout, server.CallTimeout = timeout, timeout
	}
	switch {
	case slices.Contains([]string{"workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"}, server.RuleName):
		l.w.invalid(server, "Claude Code keeps this name for itself")
	case entry.Type == "ws":
		server.fail("mcpbudget does not speak WebSocket")
	case entry.URL != "" && entry.Type == "":
		l.w.invalid(server, `a "url" needs "type": "http" or "sse"`)
	case entry.URL != "" && transportOf(entry.Type) == "", entry.URL == "" && entry.Type != "" && entry.Type != "stdio":
		l.w.invalid(server, `"type" must be "stdio" with a command, or "http" or "sse" with a "url"`)
	}
	if entry.URL == "" {
		return
	}
	oauth := server.field("oauth")
	l.spec.OAuth = launch.OAuth{
		ClientID:     jsondoc.Get(oauth, "clientId").Str,
		Scopes:       scopesOf(jsondoc.Get(oauth, "scopes")),
		CallbackPort: int(jsondoc.Get(oauth, "callbackPort").Int()),
		MetadataURL:  jsondoc.Get(oauth, "authServerMetadataUrl").Str,
	}
	if server.Scope != Project || l.w.Options.SharedOnly || l.w.claudeFiles().trusted() {
		l.spec.HeadersHelper = server.field("headersHelper").Str
	}
	if l.spec.HeadersHelper != "" {
		l.export(map[string]string{"CLAUDE_CODE_MCP_SERVER_NAME": server.RuleName, "CLAUDE_CODE_MCP_SERVER_URL": l.spec.URL})
		if server.Scope == User {
			// Claude Code runs a personal helper in its own folder, where no project can supply the script.
			l.spec.Dir = l.w.claudeDir()
			if !l.w.disk.exists(l.spec.Dir) {
				l.spec.Dir = l.w.machine.Home
			}
		}
	}
}

func claudeSwitches(w *Workspace, server *Server) {
	files := w.claudeFiles()
	if server.Scope == Project {
		if where := files.listing("disabledMcpjsonServers", server.Name); where != "" {
			server.turnOff("rejected by disabledMcpjsonServers in " + where)
			server.yields = true
		} else if !w.Options.SharedOnly && !files.approves(server.Name) {
			note(&server.Immovable, "it awaits approval in Claude Code")
		}
	}
	if slices.Contains(jsondoc.Strings(files.projectState("disabledMcpServers")), server.RuleName) {
		server.turnOff("disabled with /mcp in this project")
	}
	if server.Scope != Managed && len(w.Options.Configs) == 0 && files.managedOnly {
		server.turnOff("managed-mcp.json allows only its own servers")
	}
	if denial := files.denial(server); denial != "" {
		server.turnOff(denial)
	}
	files.applyAllowlist(server)
}

// claudeReview drops a plugin's copy of a server, and reports servers in places that Claude Code does not read.
func claudeReview(w *Workspace, servers []*Server) {
	running := map[string]*Server{}
	for _, server := range servers {
		if server.State != Active || server.Via != nil {
			continue
		}
		target := cmp.Or(server.Launch.URL, keyPath(append([]string{server.Launch.Command}, server.Launch.Args...)))
		twin := running[target]
		switch {
		case twin == nil:
			running[target] = server
		case server.Scope == Plugin && twin.Proxy == nil:
			server.shadowBy(twin)
			note(&twin.Uneditable, fmt.Sprintf("Claude Code would then start the copy in the plugin %s too", server.source.plugin))
		}
	}
	if len(w.Options.Configs) > 0 {
		return
	}
	misplaced := slices.Clone(w.claudeFiles().settings)
	for _, dir := range append(w.inFolders(".claude"), w.claudeDir()) {
		for _, name := range []string{"mcp.json", claudeProjectFile} {
			file, _ := w.parseFile(under(dir, name))
			misplaced = append(misplaced, file)
		}
	}
	for _, file := range misplaced {
		if len(file.members("mcpServers")) > 0 {
			w.report(Problem{Rule: IgnoredKey, Client: ClaudeCodeID, File: file.Path, Line: file.line(file.get("mcpServers")),
				Message: fmt.Sprintf(`Claude Code does not read "mcpServers" from %s, so these servers never start`, filepath.Base(file.Path)),
				Fix:     "move them to .mcp.json at the project's root, or add them with `claude mcp add`"})
		}
	}
}
