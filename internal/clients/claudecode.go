package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/host"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
)

const claudeCodeID = "claude-code"

const claudeProjectFile = ".mcp.json"

var claudeHarmlessKeys = []string{"alwaysLoad", "timeout"}

func claudeCode() *Client {
	return &Client{
		ID: claudeCodeID, Title: "Claude Code", Defers: true,
		capabilities: `{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}`,
		AfterEdit:    func(Scope) string { return "Start a new Claude Code session." },
		Show:         claudeShow, Instructions: claudeInstructions,
		Format: &Format{
			Client: claudeCodeID, Key: "mcpServers", Reference: "${%s}",
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: []string{"headersHelper", "oauth"},
			BorrowersIncludeKeys: []string{copilotIncludeKey, qwenIncludeKey}, BorrowersReadCwd: true,
			reads: []string{"alwaysLoad"}, ignores: []string{"cwd", "envFile", "disabled", "enabled"},
			launchKeys: []string{"headersHelper", "oauth"}, staysWith: []string{"timeout"},
			rejects: comments | trailingCommas, harmlessKeys: claudeHarmlessKeys,
			expand: claudeExpand, prepare: claudePrepare, finish: claudeFinish, withholds: claudeWithholds,
		},
		handshakeNames: []string{"claude-code"},
		FolderVariable: "CLAUDE_CONFIG_DIR", ruleVariables: []string{"CLAUDE_PROJECT_DIR"},
		Approves:     func(e *Env, name string) bool { return claudeFilesOf(e).approves(name) },
		HowToApprove: "to use it, add its name to enabledMcpjsonServers in .claude/settings.local.json",
		Overrides:    claudeOverrides(),

		projectFiles:    []string{claudeProjectFile},
		userFiles:       []string{".claude.json", "managed-mcp.json"},
		isDeferring:     claudeIsDeferring,
		Marker:          "CLAUDECODE",
		exports:         []string{"CLAUDE_PROJECT_DIR"},
		namedFolders:    func(machine host.Machine) []string { return []string{machine.Getenv("CLAUDE_PROJECT_DIR")} },
		settingsFolders: []string{".claude"},
		State:           StateFile{Names: []string{".claude.json", ".config.json"}, ProjectsKey: "projects"},
		Denial:          func(e *Env, server *Server) string { return claudeFilesOf(e).denial(server) },
		sources:         claudeSources, switches: claudeSwitches, Review: claudeReview, rules: claudeRules,

		documents: claudePlaces, otherDocuments: claudeOtherDocuments, Agents: claudeAgentSupport(), loadPrompt: claudePrompt,
		GuideFor: claudeGuideFor, HasPersonalGuides: true, GuidePrefix: QualifiedPrefix,
		Transcripts:  func(e *Env) string { return paths.Under(claudeDir(e), "projects") },
		HowToTurnOff: "Turn it off with /mcp in Claude Code",
	}
}

func claudeSources(e *Env) []Source {
	files := claudeFilesOf(e)
	sources := []Source{{Path: files.managedServers, Scope: Managed, Locked: managedByAdministrator}}
	for _, path := range files.commandLine.configs {
		sources = append(sources, Source{Path: path, Scope: User})
	}
	sources = append(sources, Source{Path: files.statePath, Keys: append(files.projectKeys(), "mcpServers"),
		Scope: Local, Project: files.project, mixed: true})
	sources = append(sources, projectSources(e, claudeProjectFile)...)
	for folder := range paths.Upward(e.Machine.Dir) {
		if !slices.Contains(e.Folders, folder) {
			sources = append(sources, Source{Path: e.Personal(paths.Under(folder, claudeProjectFile)), Scope: Project, Project: folder})
		}
	}
	sources = append(sources, Source{Path: files.statePath, Scope: User, mixed: true})
	for _, plugin := range files.plugins {
		sources = append(sources, pluginSources(e, plugin)...)
	}
	return sources
}

func claudeExpand(l *launcher, text string) string {
	return replaceBraced(text, func(reference string) (string, bool) {
		name, _, _ := strings.Cut(reference, ":-")
		plugin := l.server.Source
		switch {
		case l.remote && claudeWithholds(name):
			return "", true
		case plugin.plugin != "" && name == "CLAUDE_PLUGIN_ROOT":
			return plugin.pluginRoot, true
		case plugin.plugin != "" && name == "CLAUDE_PROJECT_DIR":
			return l.env.Machine.Dir, true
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
	machine, source := l.env.Machine, l.server.Source
	files := claudeFilesOf(l.env)
	inherited := machine.WithVars(l.environ, files.ownEnv)
	l.environ = machine.WithVars(l.environ, files.env)
	// With NODE_OPTIONS or HTTPS_PROXY, a folder that nobody has trusted could take over the user's own servers.
	if l.server.Scope == Project || files.trusted() {
		inherited = l.environ
	}
	if allowlist, _ := machine.Lookup(l.environ, "CLAUDE_CODE_MCP_ALLOWLIST_ENV"); allowlist == "1" {
		l.inheritOnly()
		keepFirst(&l.server.Immovable, "CLAUDE_CODE_MCP_ALLOWLIST_ENV keeps its variables from a proxy")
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
		invalid(l.env, server, "Claude Code keeps this name for itself")
	case entry.Type == "ws":
		server.fail("mcpbudget does not speak WebSocket")
	case entry.URL != "" && entry.Type == "":
		invalid(l.env, server, `a "url" needs "type": "http" or "sse"`)
	case entry.URL != "" && transportOf(entry.Type) == "", entry.URL == "" && entry.Type != "" && entry.Type != "stdio":
		invalid(l.env, server, `"type" must be "stdio" with a command, or "http" or "sse" with a "url"`)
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
	if server.Scope != Project || l.env.SharedOnly || claudeFilesOf(l.env).trusted() {
		l.spec.HeadersHelper = server.field("headersHelper").Str
	}
	if l.spec.HeadersHelper != "" {
		l.export(map[string]string{"CLAUDE_CODE_MCP_SERVER_NAME": server.RuleName, "CLAUDE_CODE_MCP_SERVER_URL": l.spec.URL})
		if server.Scope == User {
			// Claude Code runs a personal helper in its own folder, where no project can supply the script.
			l.spec.Dir = claudeDir(l.env)
			if !l.env.Exists(l.spec.Dir) {
				l.spec.Dir = l.env.Machine.Home
			}
		}
	}
}

func claudeSwitches(e *Env, server *Server) {
	files := claudeFilesOf(e)
	if server.Scope == Project {
		if where := files.listing("disabledMcpjsonServers", server.Name); where != "" {
			server.TurnOff("rejected by disabledMcpjsonServers in " + where)
			server.Yields = true
		} else if !e.SharedOnly && !files.approves(server.Name) {
			keepFirst(&server.Immovable, "it awaits approval in Claude Code")
		}
	}
	if slices.Contains(jsondoc.Strings(files.projectState("disabledMcpServers")), server.RuleName) {
		server.TurnOff("disabled with /mcp in this project")
	}
	if server.Scope != Managed && !e.GivenConfigs && files.managedOnly {
		server.TurnOff("managed-mcp.json allows only its own servers")
	}
	if denial := files.denial(server); denial != "" {
		server.TurnOff(denial)
	}
	files.applyAllowlist(server)
}

// claudeReview drops a plugin's copy of a server, and reports servers in places that Claude Code does not read.
func claudeReview(e *Env, servers []*Server) {
	running := map[string]*Server{}
	for _, server := range servers {
		if server.State != Active || server.Via != nil {
			continue
		}
		target := cmp.Or(server.Launch.URL, disk.KeyPath(append([]string{server.Launch.Command}, server.Launch.Args...)))
		twin := running[target]
		switch {
		case twin == nil:
			running[target] = server
		case server.Scope == Plugin && twin.Proxy == nil:
			server.ShadowBy(twin)
			keepFirst(&twin.Uneditable, fmt.Sprintf("Claude Code would then start the copy in the plugin %s too", server.Source.plugin))
		}
	}
	if e.GivenConfigs {
		return
	}
	misplaced := slices.Clone(claudeFilesOf(e).settings)
	for _, dir := range append(e.InFolders(".claude"), claudeDir(e)) {
		for _, name := range []string{"mcp.json", claudeProjectFile} {
			file, _ := e.ParseFile(paths.Under(dir, name))
			misplaced = append(misplaced, file)
		}
	}
	for _, file := range misplaced {
		if len(file.Members("mcpServers")) > 0 {
			e.Log.Report(Problem{Rule: IgnoredKey, Client: claudeCodeID, File: file.Path, Line: file.Line(file.Get("mcpServers")),
				Message: fmt.Sprintf(`Claude Code does not read "mcpServers" from %s, so these servers never start`, filepath.Base(file.Path)),
				Fix:     "move them to .mcp.json at the project's root, or add them with `claude mcp add`"})
		}
	}
}
