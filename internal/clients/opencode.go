package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

const opencodeID = "opencode"

// opencodeContent is the variable that holds a whole config.
const opencodeContent = "OPENCODE_CONFIG_CONTENT"

// opencodeFiles are a project's files, highest precedence first.
var opencodeFiles = []string{".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"}

func opencode() *Client {
	subagent := prompt.Is("mode", "", "all", "subagent")
	return &Client{
		ID: opencodeID, Title: "OpenCode", KeepsNames: true, callRules: opencodeRules, capabilities: `{"roots":{}}`,
		AfterEdit: func(Scope) string { return "Restart OpenCode." },
		Show:      opencodeShow, Instructions: opencodeInstructions,
		Format: &Format{
			Client: opencodeID, Key: "mcp", Reference: "{env:%s}", ListsCommand: true,
			URLKeys: []string{"url"}, HeadersKey: "headers", TypeKey: "type",
			Types: &Types{Local: "local", Remote: map[launch.Transport]string{"": "remote", launch.HTTP: "remote", launch.SSE: "remote"}},
			reads: []string{"cwd", "disabled"}, launchKeys: []string{"oauth"}, harmlessKeys: []string{"timeout", "codemode", "oauth"},
			maps: opencodeMaps, recognizes: isOpencodeFile,
			expand: opencodeExpand, finish: opencodeFinish,
		},
		handshakeNames: []string{"opencode"}, Marker: "OPENCODE_PID",

		projectFiles: opencodeFiles,
		sources:      opencodeSources, Merge: opencodeMerge,

		promptSources: append(prompt.Sources{
			{Kind: prompt.Guide, Path: "~/.config/opencode/AGENTS.md"},
			{Kind: prompt.Guide, Path: "~/.claude/CLAUDE.md", Unless: []string{"~/.config/opencode/AGENTS.md"}, Borrowed: true},
			commonGuideSource,
			{Kind: prompt.Guide, Path: "CLAUDE.md", Unless: []string{"AGENTS.md"}, Borrowed: true},
			{Kind: prompt.Agent, Path: ".opencode/agents", Suffix: ".md", If: subagent},
			{Kind: prompt.Agent, Path: "~/.config/opencode/agents", Suffix: ".md", If: subagent},
			{Kind: prompt.Skill, Path: ".opencode/skills"},
			{Kind: prompt.Skill, Path: "~/.config/opencode/skills"},
		}, borrowedSkills(".agents", ".claude")...),
		namedSources: opencodeNamedRules,
		documents:    []*Place{commonGuide, {Kind: Guide, inUser: "AGENTS.md", userDir: opencodeDir}},
		GuideFor:     firstGuideOf("AGENTS.md", "CLAUDE.md"),
	}
}

// opencodeNamedRules returns the files in the "instructions" of all its configs. Those at a URL are not fetched.
func opencodeNamedRules(e *Env) prompt.Sources {
	var sources prompt.Sources
	for _, config := range slices.CompactFunc(opencodeSources(e), func(a, b Source) bool { return a.Path == b.Path }) {
		file, _ := e.ParseFile(config.Path) // Reading its servers reports the problem.
		for _, path := range jsondoc.Strings(file.Get("instructions")) {
			if !strings.Contains(path, "://") {
				sources = append(sources, prompt.Source{Kind: prompt.Rule, Path: path})
			}
		}
	}
	return sources
}

// opencodeDir follows the XDG convention on every system.
func opencodeDir(e *Env) string {
	return paths.Under(e.Movable("XDG_CONFIG_HOME", ".config"), "opencode")
}

func opencodeSources(e *Env) []Source {
	inDotFolder, names := opencodeFiles[:2], opencodeFiles[2:]
	var sources []Source
	add := func(like Source, dir string, names ...string) {
		for _, name := range names {
			like.Path = paths.Under(dir, name)
			sources = append(sources, opencodeMaps(like)...)
		}
	}
	add(Source{Scope: Managed, Locked: managedByAdministrator},
		e.InSystem("/etc/opencode", "/Library/Application Support/opencode", "C:/ProgramData/opencode"), names...)
	sources = append(sources, remember(e, opencodeContent, opencodeInline)...)
	user := Source{Scope: User}
	add(user, e.pathIn("OPENCODE_CONFIG_DIR"), names...)
	add(user, e.InHome(".opencode"), names...)
	for _, files := range [][]string{inDotFolder, names} {
		for _, folder := range e.Folders {
			add(Source{Scope: Project, Project: folder}, folder, files...)
		}
	}
	sources = append(sources, opencodeMaps(Source{Path: e.pathIn("OPENCODE_CONFIG"), Scope: User})...)
	add(user, opencodeDir(e), "opencode.jsonc", "opencode.json", "config.json")
	return sources
}

// opencodeInline returns the maps of servers in opencodeContent.
func opencodeInline(e *Env) []Source {
	content := e.Personal(e.Machine.Getenv(opencodeContent))
	if content == "" {
		return nil
	}
	path := e.Inline([]byte(content))
	file, problem := e.ParseFile(path)
	if problem != nil {
		problem.Client, problem.File, problem.Fix, problem.Fatal = opencodeID, "$"+opencodeContent, "correct the variable, or unset it", true
		e.Log.Report(*problem)
	}
	if len(file.Members("mcp")) == 0 {
		return nil
	}
	return opencodeMaps(Source{Path: path, Scope: User, Locked: "it is in the variable " + opencodeContent + ", and not in a file"})
}

// opencodeMaps returns the map of version 1, mcp, and that of version 2, mcp.servers. Each version reads both.
func opencodeMaps(file Source) []Source {
	isServer := func(file *disk.File, key string) bool { return file.Get("mcp", key, "type").Type == gjson.String }
	file.mixed = true
	first, second := file, file
	first.Keys, second.Keys = []string{"mcp"}, []string{"mcp", "servers"}
	first.skips = func(file *disk.File, key string) bool {
		return (key == "servers" || key == "timeout") && !isServer(file, key)
	}
	second.skips = func(file *disk.File, _ string) bool { return isServer(file, "servers") }
	return []Source{first, second}
}

func isOpencodeFile(file *disk.File) bool {
	return slices.ContainsFunc(slices.Concat(file.Members("mcp"), file.Members("mcp", "servers")), func(member jsondoc.Member) bool {
		kind := jsondoc.Get(member.Value, "type").Str
		return kind == "remote" || (kind == "local" && jsondoc.Get(member.Value, "command").IsArray())
	})
}

// opencodeMerge lays each entry over those of its name in the lower files, key by key, as version 1 does.
// An entry in the form of version 2 replaces them, as it does there.
func opencodeMerge(servers []*Server) {
	below := map[string]*Server{}
	for _, server := range slices.Backward(servers) {
		lower, own := below[server.Name], server.fields
		if enabled := jsondoc.Get(own, "enabled"); enabled.IsBool() && !jsondoc.Get(own, "type").Exists() {
			// The entry that has the command stays the server, so that it can be wrapped where it stands.
			server.partial, server.Yields = true, true
			server.TurnOff("it only switches an entry of this name in another file")
			if lower != nil {
				lower.fields = merged(gjson.Parse(`{"enabled":`+enabled.Raw+`}`), lower.fields)
			}
			continue
		}
		below[server.Name] = server
		if lower == nil || len(server.Source.Keys) > 1 || lower.field("type").Str != server.field("type").Str {
			continue
		}
		if _, fault := server.Format.entry(own); fault == "" {
			server.fields = merged(own, lower.fields)
		}
		if len(jsondoc.Members(server.field("headers"))) > len(jsondoc.Members(jsondoc.Get(own, "headers"))) {
			server.needsDirect(Obstacle{Reason: "OpenCode adds headers from an entry in another file", Personal: lower.Scope != Project})
		}
	}
}

var opencodeReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(env|file):[^}]+\}`) })

func opencodeExpand(l *launcher, text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	return opencodeReference().ReplaceAllStringFunc(text, func(reference string) string {
		kind, name, _ := strings.Cut(reference[1:len(reference)-1], ":")
		if kind == "env" {
			value, _ := l.variable(name)
			return value
		}
		file, _ := l.env.ReadFile(l.env.UserPath(filepath.Dir(l.server.Source.Path), name))
		if file == nil {
			l.server.fail("cannot read the file in " + reference)
			return reference
		}
		return strings.TrimSpace(string(file.Source))
	})
}

func opencodeFinish(l *launcher) {
	server, wanted := l.server, "local"
	if l.entry.URL != "" {
		wanted = "remote"
	}
	if server.Entry.Type != wanted {
		invalid(l.env, server, `"type" must be "local" with a "command", or "remote" with a "url"`)
	}
	if server.field("enabled").Type == gjson.False {
		server.TurnOff(`the entry has "enabled": false`)
	}
	server.StartupTimeout = server.duration("timeout", time.Millisecond)
	server.limitCalls(server.StartupTimeout)
	if oauth := server.field("oauth"); oauth.IsObject() && l.entry.URL != "" {
		server.needsDirect(Obstacle{Reason: `the proxy cannot carry its "oauth"`})
		l.spec.OAuth = launch.OAuth{
			ClientID:     l.expand(jsondoc.Get(oauth, "clientId").Str),
			ClientSecret: l.expand(jsondoc.Get(oauth, "clientSecret").Str),
			Scopes:       scopesOf(jsondoc.Get(oauth, "scope")),
		}
	}
}

// opencodeShow closes each schema, as version 1 does.
func opencodeShow(server Namespace, tool Tool) Shown {
	shown := showAs(sanitize(server.Name+"_"+tool.Name, "_-"), tool)
	if schema, err := sjson.Set(shown.Schema, "additionalProperties", false); err == nil {
		shown.Schema = schema
	}
	return shown
}

func opencodeInstructions(server Namespace, instructions string) (loaded, deferred string) {
	if instructions == "" {
		return "", ""
	}
	return alwaysSent(server, `  <server name="`+server.Name+"\">\n    "+strings.ReplaceAll(instructions, "\n", "\n    ")+"\n  </server>\n")
}
