package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// claudeFiles holds what Claude Code reads besides its files of servers.
type claudeFiles struct {
	// settings holds the layers that exist, highest precedence first; unknown stands for those that do not parse.
	settings []*disk.File
	unknown  []policy.Finder
	// env holds the variables that the settings set, and ownEnv those that are not set by the project's folder.
	env, ownEnv map[string]string
	commandLine claudeCommandLine
	plugins     []claudePlugin

	// state is ~/.claude.json, or nil. It knows this project, whose folder is project, as projectKey.
	state                          *disk.File
	statePath, project, projectKey string

	// managed is the administrator's folder. managedOnly is true when managedServers exists in it.
	managed, managedServers string
	managedOnly             bool
}

// claudeDir returns the folder of the user's own settings, agents and skills.
func claudeDir(e *Env) string { return e.Movable("CLAUDE_CONFIG_DIR", ".claude") }

func claudeFilesOf(e *Env) *claudeFiles { return remember(e, "claude files", readClaudeFiles) }

func readClaudeFiles(e *Env) *claudeFiles {
	files := &claudeFiles{env: map[string]string{}, ownEnv: map[string]string{}, commandLine: readClaudeCommandLine(e)}
	files.project = cmp.Or(e.MainCheckout(), e.RealDir(e.Machine.Dir))
	files.projectKey = filepath.ToSlash(files.project)
	files.managed = e.InSystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
	files.managedServers = paths.Under(files.managed, "managed-mcp.json")
	files.managedOnly = e.Exists(files.managedServers)

	for _, path := range files.settingsPaths(e) {
		file, unknown := e.settings(claudeCodeID, path)
		files.unknown = append(files.unknown, unknown...)
		if file != nil && !slices.Contains(files.settings, file) {
			files.settings = append(files.settings, file)
		}
	}
	for _, file := range slices.Backward(files.settings) {
		inProject := slices.ContainsFunc(e.Folders, func(folder string) bool { return paths.Under(folder, ".claude") == filepath.Dir(file.Path) })
		for _, member := range file.Members("env") {
			files.env[member.Key.Str] = member.Value.String()
			if !inProject {
				files.ownEnv[member.Key.Str] = member.Value.String()
			}
		}
	}
	files.readState(e)
	files.plugins = files.findPlugins(e)
	return files
}

func (c *claudeFiles) settingsPaths(e *Env) []string {
	var layers []string
	dropIns := paths.Under(c.managed, "managed-settings.d")
	for _, entry := range slices.Backward(e.ReadDir(dropIns)) {
		if strings.HasSuffix(entry.Name, ".json") && !strings.HasPrefix(entry.Name, ".") {
			layers = append(layers, paths.Under(dropIns, entry.Name))
		}
	}
	layers = append(layers, paths.Under(c.managed, "managed-settings.json"), paths.Under(claudeDir(e), "remote-settings.json"))
	layers = append(layers, c.commandLine.settings...)
	folders := e.Folders
	if len(folders) == 0 {
		folders = []string{e.Personal(e.Machine.Dir)} // Launched in the home, Claude Code takes that for the project.
	}
	for _, folder := range folders {
		layers = append(layers, e.Personal(paths.Under(folder, ".claude/settings.local.json")), paths.Under(folder, ".claude/settings.json"))
	}
	// A linked worktree shares the main checkout's local settings.
	if !slices.Contains(folders, c.project) {
		layers = append(layers, e.Personal(paths.Under(c.project, ".claude/settings.local.json")))
	}
	return append(layers, paths.Under(claudeDir(e), "settings.json"))
}

// skimAbove is the size past which a proxy keeps only the parts of ~/.claude.json that it needs,
// and skipAbove the size past which it looks elsewhere first.
const (
	skimAbove = 16 << 10
	skipAbove = 1 << 20
)

func (c *claudeFiles) readState(e *Env) {
	c.statePath = paths.Under(e.Movable("CLAUDE_CONFIG_DIR", "."), ".claude.json")
	if legacy := paths.Under(claudeDir(e), ".config.json"); e.Exists(legacy) {
		c.statePath = legacy
	}
	e.Log.NoteState(c.statePath)
	if e.Proxy != nil {
		c.skimState(e)
	}
	// The state holds no rules and changes all the time, so it is not watched for their sake.
	c.state, _ = e.Logging(nil).ParseFile(c.statePath) // Reading its servers reports the problem.
	if key, found := claudePaths.keyFor(e.Machine.OS, c.state.Members("projects"), c.projectKey); found {
		c.projectKey = key
	}
}

// claudePaths allows for the keys that Claude Code writes on Windows: they have the case that the folder was typed in,
// and in older releases backslashes.
var claudePaths = pathRule{anyCaseOn: []string{"windows"}, anySlash: true}

// skimState stands a small extract in for a large ~/.claude.json.
func (c *claudeFiles) skimState(e *Env) {
	file, size, _ := disk.Open(c.statePath)
	if file == nil {
		return
	}
	defer file.Close()
	if size <= skimAbove {
		return
	}
	var extract []byte
	if size > skipAbove && e.Proxy.SkipsLargeFiles {
		e.Log.SkippedFile = true
	} else {
		wanted := [][]string{{"mcpServers"}}
		for _, key := range []string{
			"mcpServers", "disabledMcpServers", "disabledMcpjsonServers", "enabledMcpjsonServers", "enableAllProjectMcpServers", "hasTrustDialogAccepted",
		} {
			wanted = append(wanted, []string{"projects", c.projectKey, key}, []string{"projects", c.project, key})
		}
		var err error
		extract, err = jsondoc.Skim(file, wanted)
		if err != nil {
			return // Reading it whole says what is wrong.
		}
	}
	e.Keep(c.statePath, extract)
}

func (c *claudeFiles) projectKeys() []string { return []string{"projects", c.projectKey} }

func (c *claudeFiles) projectState(key string) gjson.Result {
	return c.state.Get("projects", c.projectKey, key)
}

func (c *claudeFiles) trusted() bool { return c.projectState("hasTrustDialogAccepted").Bool() }

// listing returns the name of a file whose list under key holds name, or "".
func (c *claudeFiles) listing(key, name string) string {
	for _, file := range c.settings {
		if slices.Contains(jsondoc.Strings(file.Get(key)), name) {
			return filepath.Base(file.Path)
		}
	}
	if slices.Contains(jsondoc.Strings(c.projectState(key)), name) {
		return filepath.Base(c.statePath)
	}
	return ""
}

// approves reports whether the settings approve the entry of this name in .mcp.json.
func (c *claudeFiles) approves(name string) bool {
	const all = "enableAllProjectMcpServers"
	return c.listing("enabledMcpjsonServers", name) != "" || c.projectState(all).Bool() ||
		slices.ContainsFunc(c.settings, func(file *disk.File) bool { return file.Get(all).Bool() })
}

// denial says which item of deniedMcpServers names the server itself, wrapped or not, or is "".
func (c *claudeFiles) denial(server *Server) string {
	argv := append([]string{server.Launch.Command}, server.Launch.Args...)
	for _, file := range c.settings {
		for _, item := range jsondoc.Items(file.Get("deniedMcpServers")) {
			if jsondoc.Get(item, "serverName").Str == server.RuleName || policyNames(item, argv, server.Launch.URL) {
				return "denied by deniedMcpServers in " + filepath.Base(file.Path)
			}
		}
	}
	return ""
}

// policyNames reports whether an item of a policy names this command line or URL.
func policyNames(item gjson.Result, argv []string, url string) bool {
	if url != "" {
		pattern := jsondoc.Get(item, "serverUrl").Str
		return pattern != "" && (wildcard(pattern, url) || wildcard(pattern, url+"/"))
	}
	return slices.Equal(jsondoc.Strings(jsondoc.Get(item, "serverCommand")), argv)
}

// applyAllowlist switches off a server that allowedMcpServers leaves out, and protects one that an edit would.
func (c *claudeFiles) applyAllowlist(server *Server) {
	var items []gjson.Result
	restricted := false
	for _, file := range c.settings {
		list := file.Get("allowedMcpServers")
		items, restricted = append(items, jsondoc.Items(list)...), restricted || list.IsArray()
	}
	if !restricted {
		return
	}
	has := func(key string) bool {
		return slices.ContainsFunc(items, func(item gjson.Result) bool { return jsondoc.Get(item, key).Exists() })
	}
	// The client sees the entry, and not what our proxy runs.
	argv, url := append([]string{server.Launch.Command}, server.Launch.Args...), server.Launch.URL
	if server.Proxy != nil {
		argv, url = append([]string{server.Entry.Command}, server.Entry.Args...), ""
	}
	byTarget := (url == "" && has("serverCommand")) || (url != "" && has("serverUrl"))
	allowed := slices.ContainsFunc(items, func(item gjson.Result) bool {
		if byTarget {
			return policyNames(item, argv, url)
		}
		return jsondoc.Get(item, "serverName").Str == server.RuleName
	})
	if !allowed {
		server.TurnOff("not in allowedMcpServers")
	}
	keepFirst(&server.Immovable, "allowedMcpServers lists the entries that may run")
	if server.Proxy == nil && (byTarget || has("serverCommand")) {
		keepFirst(&server.Uneditable, "the policy allowedMcpServers matches it by its command line or URL")
	}
}
