package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// GeminiID is the value of --client for this client.
const GeminiID = "gemini"

const geminiFile = ".gemini/settings.json"

func gemini() *Client {
	signIn := []string{"oauth", "authProviderType", "targetAudience", "targetServiceAccount"}
	return &Client{
		ID: GeminiID, Title: "Gemini CLI", capabilities: `{"roots":{"listChanged":true}}`,
		startupTimeout: geminiDefaultTimeout,
		AfterEdit:      func(Scope) string { return "Start a new Gemini CLI session." },
		Show:           geminiShow, Instructions: geminiInstructions,
		Format: &Format{
			Client: GeminiID, Key: "mcpServers", Reference: "${%s}",
			URLKeys: []string{"httpUrl", "url"}, HeadersKey: "headers", TypeKey: "type", SignInKeys: signIn,
			IncludeKey: "includeTools", ExcludeKey: "excludeTools",
			reads: []string{"cwd"}, launchKeys: signIn, staysWith: []string{"trust", "timeout"},
			signs:   []string{`"httpUrl"`, `"includeTools"`, `"excludeTools"`, `"trust"`},
			rejects: trailingCommas | byteOrderMark, strictKeys: true, harmlessKeys: []string{"trust", "timeout"},
			expand: geminiExpand, prepare: geminiPrepare, finish: geminiFinish,
		},
		handshakeNames: []string{"gemini-cli*"},
		ruleVariables:  []string{"GEMINI_CLI", "GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "PWD"},
		unread:         geminiUnread,

		projectFiles: []string{geminiFile},
		marker:       "GEMINI_CLI",
		sources:      geminiSources, merge: geminiMerge, switches: geminiSwitches, rules: geminiRules,
	}
}

func (w *Workspace) geminiDir() string { return under(w.movable("GEMINI_CLI_HOME", "."), ".gemini") }

func (w *Workspace) geminiSystemDir() string {
	return w.inSystem("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")
}

// geminiLayers lists the files of settings, highest precedence first.
func (w *Workspace) geminiLayers() []source {
	system := func(variable, name string) source {
		path := cmp.Or(w.personal(w.machine.Getenv(variable)), under(w.geminiSystemDir(), name))
		return source{path: path, scope: Managed, locked: managedByAdministrator}
	}
	layers := slices.Concat(
		[]source{system("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json")},
		w.projectSources(geminiFile),
		[]source{{path: under(w.geminiDir(), "settings.json"), scope: User}},
		[]source{system("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json")})
	for i := range layers {
		layers[i].mixed = true
	}
	return layers
}

func geminiSources(w *Workspace) []source { return append(w.geminiLayers(), w.geminiExtensions()...) }

// geminiExpand takes $NAME too. A variable with no value stays as it is written, except in env.
func geminiExpand(l *launcher, text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if out.WriteString(before); !found {
			return out.String()
		}
		reference, rest := cutReference(after)
		value, ok := geminiVariable(l, reference)
		if !ok && (!l.inEnv || !isVariableName(reference)) {
			value = "$" + after[:len(after)-len(rest)]
		}
		out.WriteString(value)
		text = rest
	}
}

// cutReference splits what follows a dollar sign into the reference, with or without braces, and the rest.
func cutReference(text string) (reference, rest string) {
	if reference, rest, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(reference, "{") {
		return reference[1:], rest
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return isAlphanumeric(r) || r == '_' })
	return text[:len(text)-len(rest)], rest
}

func geminiVariable(l *launcher, reference string) (string, bool) {
	if root := l.server.source.pluginRoot; root != "" {
		switch reference {
		case "extensionPath":
			return root, true
		case "workspacePath":
			return l.w.machine.Dir, true
		case "/", "pathSeparator":
			return l.editorVariable(reference)
		}
	}
	if name, _, _ := strings.Cut(reference, ":-"); geminiRedacts(name) {
		note(&l.server.Immovable, fmt.Sprintf("Gemini CLI would keep $%s from a hub", name))
	}
	return l.variableOrDefault(reference)
}

// geminiRedacts is true for the variables that no server inherits.
func geminiRedacts(name string) bool {
	return containsAny(strings.ToUpper(name), "TOKEN", "SECRET", "PASSWORD", "PASSWD", "KEY", "AUTH", "CREDENTIAL", "CREDS", "PRIVATE", "CERT")
}

func geminiPrepare(l *launcher) {
	inherited := slices.Concat(l.w.machine.WithVars(nil, l.w.geminiDotEnv(nil)), l.environ)
	l.environ = slices.Concat(l.w.machine.WithVars(nil, l.w.geminiDotEnv(l.w.folders)), l.environ)
	// With NODE_OPTIONS or HTTPS_PROXY, a folder that nobody has trusted could take over the user's own servers.
	if trusted, _ := l.w.geminiTrust(); trusted || l.server.Scope == Project {
		inherited = l.environ
	}
	l.spec.Env = inherited
	l.withhold(geminiRedacts)
	l.export(map[string]string{"GEMINI_CLI": "1"})
}

// geminiDotEnv returns the variables of the nearest .env file, which Gemini CLI adds to its own environment.
func (w *Workspace) geminiDotEnv(folders []string) map[string]string {
	for _, folder := range append(slices.Clone(folders), w.inHome(".")) {
		for _, name := range []string{".gemini/.env", ".env"} {
			if file, _ := w.ReadFile(w.personal(under(folder, name))); file != nil {
				return parseEnvFile(file.Source)
			}
		}
	}
	return nil
}

func geminiFinish(l *launcher) {
	server := l.server
	geminiLimits(server)
	if server.field("httpUrl").Exists() && l.entry.URL != "" {
		l.spec.Transport = launch.HTTP
	}
	l.spec.OAuth = launch.OAuth{
		ClientID:     l.expand(server.field("oauth", "clientId").Str),
		ClientSecret: l.expand(server.field("oauth", "clientSecret").Str),
		Scopes:       scopesOf(server.field("oauth", "scopes")),
	}
	// An item of includeTools may have the form NAME(ARGUMENTS).
	for i, item := range server.Entry.Include {
		name, _, _ := strings.Cut(item, "(")
		server.Include[i] = launch.Literal(name)
	}
}

func geminiSwitches(w *Workspace, server *Server) {
	named := func(list gjson.Result) bool {
		return slices.ContainsFunc(jsondoc.Strings(list), func(name string) bool { return strings.EqualFold(name, server.Name) })
	}
	for _, layer := range w.geminiLayers() {
		file, _ := w.parseFile(layer.path) // Reading its servers reports the problem.
		if named(file.get("mcp", "excluded")) {
			server.turnOff("listed in mcp.excluded")
		}
		if allowed := file.get("mcp", "allowed"); len(jsondoc.Items(allowed)) > 0 {
			note(&server.Immovable, "mcp.allowed lists the entries that may run")
			if !named(allowed) {
				server.turnOff("not listed in mcp.allowed")
			}
		}
	}
	server.needsDirect(w.geminiSandbox())
	enablement, _ := w.settings(server.Client, under(w.geminiDir(), "mcp-server-enablement.json"))
	if enablement.get(strings.ToLower(strings.TrimSpace(server.Name)), "enabled").Type == gjson.False {
		server.turnOff("disabled in mcp-server-enablement.json")
	}
	if _, refused := w.geminiTrust(); refused {
		server.turnOff("Gemini CLI is told not to trust this folder")
	}
}

func geminiName(server, tool string) string {
	const maxName, kept = 63, 30
	name := sanitize("mcp_"+server+"_"+tool, "_.:-")
	if len(name) > maxName {
		return name[:kept] + "..." + name[len(name)-kept:]
	}
	return name
}

// geminiWait is the parameter that Gemini CLI adds to every tool, in its own words.
const geminiWait = `{"type":"boolean","description":"Set to true to wait for all previously requested tools in this turn to ` +
	`complete before starting. Set to false (or omit) to run in parallel. Use true when this tool depends on the output of previous tools."}`

func geminiShow(server Namespace, tool Tool) Shown {
	shown := showAs(geminiName(server.Name, tool.Name), tool)
	if schema, err := sjson.SetRaw(shown.Schema, "properties.wait_for_previous", geminiWait); err == nil {
		shown.Schema = schema
	}
	return shown
}

func geminiInstructions(server Namespace, instructions string) (loaded, deferred string) {
	if instructions == "" {
		return "", ""
	}
	return alwaysSent(server, "The following are instructions provided by the tool server '"+server.Name+
		"':\n---[start of server instructions]---\n"+instructions+"\n---[end of server instructions]---\n\n")
}
