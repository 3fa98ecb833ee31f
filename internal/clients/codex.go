package clients

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

const codexID = "codex"

const (
	codexFile = ".codex/config.toml"
	codexKey  = "mcp_servers"
)

// A url entry names the variable that holds its token in BearerKey, and a command is given only the variables that
// ForwardKey lists. Our proxy's --bearer-env stands for the first, in whichever file it is found.
const (
	BearerKey  = "bearer_token_env_var"
	ForwardKey = "env_vars"
)

var (
	codexSkills = &Place{Kind: Skill, InProject: ".codex/skills", inUser: "skills", userDir: codexDir}
	codexGuide  = &Place{Kind: Guide, inUser: "AGENTS.md", userDir: codexDir}
)

func codexGuideFor(e *Env, server *Server, choose func(names ...string) string) string {
	if server.Scope != Project {
		return codexGuide.UserPath(e)
	}
	return choose("AGENTS.md")
}

func codex() *Client {
	signIn := []string{BearerKey, "env_http_headers", "oauth", "scopes"}
	return &Client{
		ID: codexID, Title: "Codex", Defers: true, capabilities: `{"elicitation":{}}`,
		AfterEdit: func(Scope) string { return "Start a new Codex session." },
		Show:      codexShow, Instructions: codexInstructions,
		Format: &Format{
			Client: codexID, Key: codexKey, toml: true,
			URLKeys: []string{"url"}, HeadersKey: "http_headers", SignInKeys: signIn,
			IncludeKey: "enabled_tools", ExcludeKey: "disabled_tools",
			NetworkVariables: []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"},
			reads:            []string{"cwd"}, launchKeys: append([]string{ForwardKey}, signIn...),
			staysWith:  []string{ForwardKey, BearerKey, "env_http_headers", "required", "tool_timeout_sec", "default_tools_approval_mode", "tools"},
			strictKeys: true, harmlessKeys: codexHarmlessKeys,
			prepare: codexPrepare, finish: codexFinish,
		},
		handshakeNames: []string{"codex-mcp-client"},
		FolderVariable: "CODEX_HOME", unread: codexUnread,

		projectFiles: []string{codexFile},
		sources:      codexSources, Merge: codexMerge, switches: codexRequirements, Review: codexReview, rules: codexRules,

		documents: []*Place{commonSkills, codexSkills, commonGuide, codexGuide},
		GuideFor:  codexGuideFor, spellName: codexName, loadPrompt: codexPrompt,
	}
}

func codexDir(e *Env) string { return e.Movable("CODEX_HOME", ".codex") }

func codexSystemDir(e *Env) string {
	return e.InSystem("/etc/codex", "/etc/codex", "C:/ProgramData/OpenAI/Codex")
}

func codexSources(e *Env) []Source {
	user := paths.Under(codexDir(e), "config.toml")
	system := paths.Under(codexSystemDir(e), "config.toml")
	sources := append(projectSources(e, codexFile),
		Source{Path: user, Scope: User}, Source{Path: system, Scope: Managed, Locked: managedByAdministrator})
	// A proxy parses no TOML unless its own name is in it.
	if e.Proxy != nil && e.Proxy.Name != "" && !slices.ContainsFunc(sources, func(source Source) bool {
		file, _ := e.ReadFile(source.Path)
		return file != nil && bytes.Contains(file.Source, []byte(e.Proxy.Name))
	}) {
		return nil
	}
	for i, source := range sources {
		sources[i].mixed = true
		if source.Scope == Project && e.Exists(source.Path) && !codexTrusts(e, user, source.Project) {
			sources[i].Ignored = "Codex does not trust this project"
		}
	}
	return sources
}

var codexPaths = pathRule{anyCaseOn: []string{"windows"}}

func codexTrusts(e *Env, userConfig, folder string) bool {
	if e.SharedOnly || e.GivenConfigs {
		return true
	}
	file, _ := e.ParseFile(userConfig) // Reading its servers reports the problem.
	for _, folder := range []string{e.RealDir(folder), folder, e.RealDir(e.Root), e.Root, e.MainCheckout()} {
		key, found := codexPaths.keyFor(e.Machine.OS, file.Members("projects"), folder)
		if level := file.Get("projects", key, "trust_level"); found && level.Exists() {
			return level.Str == "trusted"
		}
	}
	return false
}

// codexMerge lays each server's table over those of its name in the lower layers, key by key.
func codexMerge(servers []*Server) {
	below := map[string]*Server{}
	for _, server := range slices.Backward(servers) {
		if server.Source.Ignored != "" {
			continue
		}
		if lower := below[server.Name]; lower != nil {
			server.fields = merged(server.fields, lower.fields)
			for _, layer := range []*Server{server, lower} {
				keepFirst(&layer.Uneditable, "Codex merges it with a table of the same name in another file")
			}
			lower.partial = true
		}
		below[server.Name] = server
	}
}

// codexReview leaves alone a personal table that another trusted project lays its own over.
func codexReview(e *Env, servers []*Server) {
	user, _ := e.ParseFile(paths.Under(codexDir(e), "config.toml")) // Reading its servers reports the problem.
	for _, project := range user.Members("projects") {
		file, _ := e.ParseFile(paths.Under(project.Key.Str, codexFile))
		for _, server := range servers {
			if file != user && server.File == user && file.Get(codexKey, server.Name).Exists() {
				keepFirst(&server.Uneditable, "Codex merges it with a table of the same name in "+file.Path)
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
	return gjson.Parse(jsondoc.Object(append(members, jsondoc.Members(lower)...)))
}

func codexPrepare(l *launcher) {
	l.spec.ReadsAllProxy = true
	l.inheritOnly("LANG", "LC_ALL", "TMPDIR", "TZ", "__CF_USER_TEXT_ENCODING")
	for _, item := range jsondoc.Items(l.server.field(ForwardKey)) {
		name := cmp.Or(item.Str, jsondoc.Get(item, "name").Str)
		if _, set := l.env.Machine.Lookup(l.environ, name); !set && l.server.onlyForNetwork(name) {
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
		invalid(l.env, server, "Codex starts only servers whose names are letters, digits, _ and -")
	}
	if server.field("command").Exists() && server.field("url").Exists() {
		invalid(l.env, server, `Codex takes a "command" or a "url", and not both`)
	}
	if server.field("enabled").Type == gjson.False {
		server.TurnOff("the entry has enabled = false")
	}
	// Codex tells a server neither where its config is nor which project it runs in.
	if server.field("tools").Exists() && (server.Entry.Cwd != "" || l.env.Personal(l.env.Machine.Getenv("CODEX_HOME")) != "") {
		keepFirst(&server.Unhideable, "with CODEX_HOME or a cwd, a proxy could not find its per-tool approvals")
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
	if name := server.field(BearerKey).Str; name != "" {
		token, _ := l.variable(name)
		l.spec.SetHeader("Authorization", "Bearer "+token)
		if token == "" {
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

// codexHarmlessKeys are those that Codex applies to a server whatever its transport.
var codexHarmlessKeys = []string{
	"required", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "default_tools_approval_mode", "tools",
	"supports_parallel_tool_calls", "omit_tools_from", "startup_readiness", "tool_input_schema_max_bytes", "environment_id",
}

// codexLimits reads how long Codex waits for a server, and where it runs it.
func codexLimits(server *Server) {
	const defaultCallTimeout = time.Minute
	server.StartupTimeout = max(server.duration("startup_timeout_sec", time.Second), server.duration("startup_timeout_ms", time.Millisecond))
	server.limitCalls(cmp.Or(server.duration("tool_timeout_sec", time.Second), defaultCallTimeout))
	for _, key := range []string{"environment_id", "experimental_environment"} {
		if place := server.field(key); place.Exists() && place.Str != "local" {
			server.needsDirect(Obstacle{Reason: "Codex runs it in another environment (" + key + "), which may have no mcpbudget"})
		}
	}
}

// codexRequirements applies the administrator's list of servers, which names each with its command or URL.
// Codex disables an entry that differs from its item.
func codexRequirements(e *Env, server *Server) {
	file, problem := e.ParseFile(paths.Under(codexSystemDir(e), "requirements.toml"))
	if problem != nil {
		keepFirst(&server.Uneditable, "Codex's requirements.toml, which may match it by its command or URL, cannot be read")
	}
	if !file.Get(codexKey).Exists() {
		return
	}
	const reason = "Codex's requirements.toml allows servers by their command or URL"
	command := file.Get(codexKey, server.Name, "identity", "command")
	if server.Proxy != nil && cmp.Or(command.Str, jsondoc.Get(command, "executable").Str) == server.Entry.Command {
		keepFirst(&server.Uneditable, reason) // The administrator allowed the wrapped entry.
	} else {
		server.needsDirect(Obstacle{Reason: reason, Personal: true})
	}
}
