package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
)

const geminiID = "gemini"

const geminiFile = ".gemini/settings.json"

func gemini() *Client {
	signIn := []string{"oauth", "authProviderType", "targetAudience", "targetServiceAccount"}
	return &Client{
		ID: geminiID, Title: "Gemini CLI", capabilities: `{"roots":{"listChanged":true}}`,
		startupTimeout: geminiDefaultTimeout,
		AfterEdit:      func(Scope) string { return "Start a new Gemini CLI session." },
		Show:           geminiShow, Instructions: geminiInstructions,
		Format: &Format{
			Client: geminiID, Key: "mcpServers", Reference: "${%s}",
			URLKeys: []string{"httpUrl", "url"}, HTTPKey: "httpUrl", HeadersKey: "headers", TypeKey: "type", SignInKeys: signIn,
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
		Marker:       "GEMINI_CLI",
		sources:      geminiSources, Merge: geminiMerge, switches: geminiSwitches, rules: geminiRules,
		namedFolders: geminiFolders, loadPrompt: geminiPrompt,

		documents: []*Place{
			{Kind: Agent, InProject: ".gemini/agents", inUser: ".gemini/agents", Foreign: true, RejectsUnknownKeys: true},
			commonSkills,
			{Kind: Skill, InProject: ".gemini/skills", inUser: ".gemini/skills", Foreign: true},
			{Kind: Guide, InProject: "GEMINI.md", inUser: ".gemini/GEMINI.md"},
		},
	}
}

// geminiFolders returns the folder that Gemini CLI runs in, which an entry's cwd does not change in PWD.
func geminiFolders(machine host.Machine) []string {
	if machine.Getenv("GEMINI_CLI") == "" {
		return nil
	}
	return []string{machine.Getenv("PWD")}
}

func geminiDir(e *Env) string { return paths.Under(e.Movable("GEMINI_CLI_HOME", "."), ".gemini") }

func geminiSystemDir(e *Env) string {
	return e.InSystem("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")
}

// geminiLayers lists the files of settings, highest precedence first.
func geminiLayers(e *Env) []Source {
	return settingsLayers(e, geminiSystemDir(e), "GEMINI_CLI", geminiFile, geminiDir(e))
}

// settingsLayers is geminiLayers for a fork too. prefix starts the names of its variables.
// The last two are the user's file and the system's defaults.
func settingsLayers(e *Env, systemDir, prefix, projectFile, userDir string) []Source {
	system := func(variable, name string) Source {
		path := cmp.Or(e.Personal(e.Machine.Getenv(prefix+variable)), paths.Under(systemDir, name))
		return Source{Path: path, Scope: Managed, Locked: managedByAdministrator}
	}
	layers := slices.Concat(
		[]Source{system("_SYSTEM_SETTINGS_PATH", "settings.json")},
		projectSources(e, projectFile),
		[]Source{{Path: paths.Under(userDir, "settings.json"), Scope: User}},
		[]Source{system("_SYSTEM_DEFAULTS_PATH", "system-defaults.json")})
	for i := range layers {
		layers[i].mixed = true
	}
	return layers
}

func geminiSources(e *Env) []Source { return append(geminiLayers(e), geminiExtensions(e)...) }

// geminiExpand takes $NAME too. A variable with no value stays as it is written, except in env.
func geminiExpand(l *launcher, text string) string {
	return replaceDollars(text, func(reference string) (string, bool) {
		value, ok := geminiVariable(l, reference)
		return value, ok || (l.inEnv && isVariableName(reference))
	})
}

func geminiVariable(l *launcher, reference string) (string, bool) {
	if root := l.server.Source.pluginRoot; root != "" {
		switch reference {
		case "extensionPath":
			return root, true
		case "workspacePath":
			return l.env.Machine.Dir, true
		case "/", "pathSeparator":
			return l.editorVariable(reference)
		}
	}
	if name, _, _ := strings.Cut(reference, ":-"); geminiRedacts(name) {
		keepFirst(&l.server.Immovable, fmt.Sprintf("Gemini CLI would keep $%s from a hub", name))
	}
	return l.variableOrDefault(reference)
}

// geminiRedacts is true for the variables that no server inherits.
func geminiRedacts(name string) bool {
	return containsAny(strings.ToUpper(name), "TOKEN", "SECRET", "PASSWORD", "PASSWD", "KEY", "AUTH", "CREDENTIAL", "CREDS", "PRIVATE", "CERT")
}

func geminiPrepare(l *launcher) {
	inherited := slices.Concat(l.env.Machine.WithVars(nil, geminiDotEnv(l.env, nil)), l.environ)
	l.environ = slices.Concat(l.env.Machine.WithVars(nil, geminiDotEnv(l.env, l.env.Folders)), l.environ)
	// With NODE_OPTIONS or HTTPS_PROXY, a folder that nobody has trusted could take over the user's own servers.
	if trusted, _ := geminiTrust(l.env); trusted || l.server.Scope == Project {
		inherited = l.environ
	}
	l.spec.Env = inherited
	l.withhold(geminiRedacts)
	l.export(map[string]string{"GEMINI_CLI": "1"})
}

// geminiDotEnv returns the variables of the nearest .env file, which Gemini CLI adds to its own environment.
func geminiDotEnv(e *Env, folders []string) map[string]string {
	for _, folder := range append(slices.Clone(folders), e.InHome(".")) {
		for _, name := range []string{".gemini/.env", ".env"} {
			if file, _ := e.ReadFile(e.Personal(paths.Under(folder, name))); file != nil {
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
	geminiOAuth(l)
	// An item of includeTools may have the form NAME(ARGUMENTS).
	for i, item := range server.Entry.Include {
		name, _, _ := strings.Cut(item, "(")
		server.Include[i] = launch.Literal(name)
	}
}

func geminiOAuth(l *launcher) {
	l.spec.OAuth = launch.OAuth{
		ClientID:     l.expand(l.server.field("oauth", "clientId").Str),
		ClientSecret: l.expand(l.server.field("oauth", "clientSecret").Str),
		Scopes:       scopesOf(l.server.field("oauth", "scopes")),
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

const geminiDefaultTimeout = 10 * time.Minute

// geminiLimits reads the entry's timeout, which Gemini CLI gives to the start and to each call.
func geminiLimits(server *Server) {
	server.StartupTimeout = server.duration("timeout", time.Millisecond)
	server.limitCalls(server.StartupTimeout)
}
