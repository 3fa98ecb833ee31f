package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// CodexID is the value of --client for this client.
const CodexID = "codex"

const (
	codexFile = ".codex/config.toml"
	codexKey  = "mcp_servers"
)

func codex() *Client {
	signIn := []string{"bearer_token_env_var", "env_http_headers", "oauth", "scopes"}
	return &Client{
		ID: CodexID, Title: "Codex", Defers: true, capabilities: `{"elicitation":{}}`,
		AfterEdit: func(Scope) string { return "Start a new Codex session." },
		Show:      codexShow, Instructions: codexInstructions,
		Format: &Format{
			Client: CodexID, Key: codexKey,
			URLKeys: []string{"url"}, HeadersKey: "http_headers", SignInKeys: signIn,
			IncludeKey: "enabled_tools", ExcludeKey: "disabled_tools",
			NetworkVariables: []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"},
			reads:            []string{"cwd"}, launchKeys: append([]string{"env_vars"}, signIn...),
			staysWith:  []string{"env_vars", "bearer_token_env_var", "env_http_headers", "required", "tool_timeout_sec", "default_tools_approval_mode", "tools"},
			strictKeys: true, harmlessKeys: codexHarmlessKeys,
			prepare: codexPrepare, finish: codexFinish,
		},
		handshakeNames: []string{"codex-mcp-client"},
		folderVariable: "CODEX_HOME", unread: codexUnread,

		projectFiles: []string{codexFile},
		sources:      codexSources, merge: codexMerge, switches: codexRequirements, review: codexReview, rules: codexRules,
	}
}

func (w *Workspace) codexDir() string { return w.movable("CODEX_HOME", ".codex") }

func (w *Workspace) codexSystemDir() string {
	return w.inSystem("/etc/codex", "/etc/codex", "C:/ProgramData/OpenAI/Codex")
}

func codexSources(w *Workspace) []source {
	user := under(w.codexDir(), "config.toml")
	system := under(w.codexSystemDir(), "config.toml")
	sources := append(w.projectSources(codexFile),
		source{path: user, scope: User}, source{path: system, scope: Managed, locked: managedByAdministrator})
	// A proxy parses no TOML unless its own name is in it.
	if w.focus != nil && w.focus.name != "" && !slices.ContainsFunc(sources, func(source source) bool {
		file, _ := w.ReadFile(source.path)
		return file != nil && bytes.Contains(file.Source, []byte(w.focus.name))
	}) {
		return nil
	}
	for i, source := range sources {
		sources[i].mixed = true
		if source.scope == Project && w.disk.exists(source.path) && !w.codexTrusts(user, source.project) {
			sources[i].ignored = "Codex does not trust this project"
		}
	}
	return sources
}

var codexPaths = pathRule{anyCaseOn: []string{"windows"}}

func (w *Workspace) codexTrusts(userConfig, folder string) bool {
	if w.Options.SharedOnly || len(w.Options.Configs) > 0 {
		return true
	}
	file, _ := w.parseFile(userConfig) // Reading its servers reports the problem.
	for _, folder := range []string{w.disk.realDir(folder), folder, w.disk.realDir(w.Root), w.Root, w.mainCheckout()} {
		key, found := codexPaths.keyFor(w.machine.OS, file.members("projects"), folder)
		if level := file.get("projects", key, "trust_level"); found && level.Exists() {
			return level.Str == "trusted"
		}
	}
	return false
}

// codexMerge lays each server's table over those of its name in the lower layers, key by key.
func codexMerge(servers []*Server) {
	below := map[string]*Server{}
	for _, server := range slices.Backward(servers) {
		if server.source.ignored != "" {
			continue
		}
		if lower := below[server.Name]; lower != nil {
			server.fields = merged(server.fields, lower.fields)
			for _, layer := range []*Server{server, lower} {
				note(&layer.Uneditable, "Codex merges it with a table of the same name in another file")
			}
			lower.partial = true
		}
		below[server.Name] = server
	}
}

// codexReview leaves alone a personal table that another trusted project lays its own over.
func codexReview(w *Workspace, servers []*Server) {
	user, _ := w.parseFile(under(w.codexDir(), "config.toml")) // Reading its servers reports the problem.
	for _, project := range user.members("projects") {
		file, _ := w.parseFile(under(project.Key.Str, codexFile))
		for _, server := range servers {
			if file != user && server.File == user && file.get(codexKey, server.Name).Exists() {
				note(&server.Uneditable, "Codex merges it with a table of the same name in "+file.Path)
			}
		}
	}
}

func merged(upper, lower gjson.Result) gjson.Result {
	if !upper.IsObject() || !lower.IsObject() {
		return upper
	}
	members := jsondoc.Members(upper)
	for i, member := range members {
		members[i].Value = merged(member.Value, jsondoc.Get(lower, member.Key.Str))
	}
	return gjson.Parse(objectOf(append(members, jsondoc.Members(lower)...)))
}

func codexPrepare(l *launcher) {
	l.spec.ReadsAllProxy = true
	l.inheritOnly("LANG", "LC_ALL", "TMPDIR", "TZ", "__CF_USER_TEXT_ENCODING")
	for _, item := range jsondoc.Items(l.server.field("env_vars")) {
		name := cmp.Or(item.Str, jsondoc.Get(item, "name").Str)
		if _, set := l.w.machine.Lookup(l.environ, name); !set && l.server.onlyForNetwork(name) {
			continue // Most machines have none of these, and that is no fault.
		}
		if value, set := l.variable(name); set {
			l.setVar(name, value)
		}
	}
}

func codexFinish(l *launcher) {
	server := l.server
	codexLimits(server)
	if !onlyOf(server.Name, "_-") {
		l.w.invalid(server, "Codex starts only servers whose names are letters, digits, _ and -")
	}
	if server.field("command").Exists() && server.field("url").Exists() {
		l.w.invalid(server, `Codex takes a "command" or a "url", and not both`)
	}
	if server.field("enabled").Type == gjson.False {
		server.turnOff("the entry has enabled = false")
	}
	// Codex tells a server neither where its config is nor which project it runs in.
	if server.field("tools").Exists() && (server.Entry.Cwd != "" || l.w.personal(l.w.machine.Getenv("CODEX_HOME")) != "") {
		note(&server.Unhideable, "with CODEX_HOME or a cwd, a proxy could not find its per-tool approvals")
	}
	if server.Entry.Cwd != "" {
		server.losesRules = "the entry has a cwd, so its proxy cannot find the project's rules"
	}
	if l.entry.URL == "" {
		return
	}
	l.spec.Transport, l.spec.Vars = launch.HTTP, nil
	l.spec.OAuth = launch.OAuth{ClientID: server.field("oauth", "client_id").Str, Scopes: scopesOf(server.field("scopes"))}
	for _, member := range jsondoc.Members(server.field("env_http_headers")) {
		if value, _ := l.variable(member.Value.Str); value != "" {
			l.spec.SetHeader(member.Key.Str, value)
		}
	}
	if name := server.field("bearer_token_env_var").Str; name != "" {
		token, _ := l.variable(name)
		if l.spec.SetHeader("Authorization", "Bearer "+token); token == "" {
			server.fail(fmt.Sprintf("the variable %s, which holds its token, is not set", name))
		}
	}
}

func codexName(name string) string { return sanitize(name, "_") }

// codexShow gives a tool no prefix, since Codex sends a server's tools as one namespace,
// and no text of its own while it is deferred, since the model then gets one line for the whole server.
func codexShow(_ Namespace, tool Tool) Shown {
	shown := showAs(codexName(tool.Name), tool)
	shown.Deferred = ""
	return shown
}

func codexInstructions(server Namespace, instructions string) (loaded, deferred string) {
	const maxSummary = 250
	namespace := "mcp__" + codexName(server.Name)
	loaded = fmt.Sprintf(`{"type":"namespace","name":"%s","description":%s,"tools":[]}`,
		namespace, jsondoc.String(cmp.Or(instructions, "Tools in the "+namespace+" namespace.")))
	return loaded, strings.TrimSuffix("- "+namespace+": "+plain.Shorten(instructions, maxSummary), ": ") + "\n"
}

// codexRules reads the per-tool settings in each server's table, and the hooks, which are written like Claude Code's.
func codexRules(w *Workspace) []ruleFinder {
	var finders, hooks []ruleFinder
	for _, source := range codexSources(w) {
		file, problem := w.parseFile(source.path) // Reading its servers reports the problem.
		if problem != nil {
			finders = append(finders, unknownRule(problem.Message).at(source.path, problem.Line))
		}
		for _, server := range file.members(codexKey) {
			for _, tool := range jsondoc.Members(jsondoc.Get(server.Value, "tools")) {
				keys := []string{codexKey, server.Key.Str, "tools", tool.Key.Str}
				finders = append(finders, codexToolSetting(server.Key.Str, tool).in(file, tool.Value, keys...))
			}
		}
		hooks = append(hooks, claudeHooks(file.get("hooks"), file)...)
	}
	for _, dir := range append(w.inFolders(".codex"), w.codexDir()) {
		file, unknown := w.settings(ownClient(CodexID), under(dir, "hooks.json"))
		hooks = slices.Concat(hooks, unknown, claudeHooks(file.get("hooks"), file))
	}
	for _, find := range hooks {
		finders = append(finders, func(server string) (Rule, bool) {
			rule, found := find(codexName(server))
			if !found {
				rule, found = find(server)
			}
			matches := rule.Matches
			rule.Matches = func(tool string) bool { return matches(codexName(tool)) || matches(tool) }
			return rule, found
		})
	}
	return finders
}

func codexToolSetting(owner string, tool jsondoc.Member) ruleFinder {
	name, effect := tool.Key.Str, Ask
	if jsondoc.Get(tool.Value, "approval_mode").Str == "approve" {
		effect = Allow
	}
	return func(server string) (Rule, bool) {
		rule := Rule{Effect: effect, Text: "tools." + name, Exact: name, Matches: func(tool string) bool { return tool == name }}
		return rule, server == owner || server == ""
	}
}
