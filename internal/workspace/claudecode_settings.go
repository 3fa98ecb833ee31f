package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// claudeFiles holds what Claude Code reads besides its files of servers.
type claudeFiles struct {
	// settings holds the layers that exist, highest precedence first; unknown stands for those that do not parse.
	settings []*File
	unknown  []ruleFinder
	// sought lists the paths that these come from, but for the state, which holds no rules and changes all the time.
	sought []string
	// env holds the variables that the settings set, and ownEnv those that are not set by the project's folder.
	env, ownEnv map[string]string
	commandLine claudeCommandLine
	plugins     []claudePlugin

	// state is ~/.claude.json, or nil. It knows this project, whose folder is project, as projectKey.
	state                          *File
	statePath, project, projectKey string

	// managed is the administrator's folder. managedOnly is true when managedServers exists in it.
	managed, managedServers string
	managedOnly             bool
}

// ClaudeTranscripts returns the folder in which Claude Code keeps its sessions.
func (w *Workspace) ClaudeTranscripts() string { return under(w.claudeDir(), "projects") }

// claudeDir returns the folder of the user's own settings, agents and skills.
func (w *Workspace) claudeDir() string { return w.movable("CLAUDE_CONFIG_DIR", ".claude") }

func (w *Workspace) claudeFiles() *claudeFiles {
	if w.claude != nil {
		return w.claude
	}
	files := &claudeFiles{env: map[string]string{}, ownEnv: map[string]string{}, commandLine: w.readClaudeCommandLine()}
	w.claude = files
	files.project = cmp.Or(w.mainCheckout(), w.disk.realDir(w.machine.Dir))
	files.projectKey = filepath.ToSlash(files.project)
	files.managed = w.inSystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
	files.managedServers = under(files.managed, "managed-mcp.json")
	files.managedOnly = w.disk.exists(files.managedServers)

	for _, path := range w.claudeSettingsPaths(files.managed) {
		file, unknown := w.settings(ownClient(ClaudeCodeID), path)
		files.unknown = append(files.unknown, unknown...)
		if file != nil && !slices.Contains(files.settings, file) {
			files.settings = append(files.settings, file)
		}
	}
	for _, file := range slices.Backward(files.settings) {
		inProject := slices.ContainsFunc(w.folders, func(folder string) bool { return under(folder, ".claude") == filepath.Dir(file.Path) })
		for _, member := range file.members("env") {
			if files.env[member.Key.Str] = member.Value.String(); !inProject {
				files.ownEnv[member.Key.Str] = member.Value.String()
			}
		}
	}
	w.readClaudeState()
	files.plugins = w.claudePlugins()
	files.sought = slices.DeleteFunc(w.disk.watchedPaths(), func(path string) bool { return path == files.statePath })
	return files
}

func (w *Workspace) claudeSettingsPaths(managed string) []string {
	var paths []string
	dropIns := under(managed, "managed-settings.d")
	for _, entry := range slices.Backward(w.ReadDir(dropIns)) {
		if strings.HasSuffix(entry.Name, ".json") && !strings.HasPrefix(entry.Name, ".") {
			paths = append(paths, under(dropIns, entry.Name))
		}
	}
	paths = append(paths, under(managed, "managed-settings.json"), under(w.claudeDir(), "remote-settings.json"))
	paths = append(paths, w.claude.commandLine.settings...)
	folders := w.folders
	if len(folders) == 0 {
		folders = []string{w.personal(w.machine.Dir)} // Launched in the home, Claude Code takes that for the project.
	}
	for _, folder := range folders {
		paths = append(paths, w.personal(under(folder, ".claude/settings.local.json")), under(folder, ".claude/settings.json"))
	}
	// A linked worktree shares the main checkout's local settings.
	if !slices.Contains(folders, w.claude.project) {
		paths = append(paths, w.personal(under(w.claude.project, ".claude/settings.local.json")))
	}
	return append(paths, under(w.claudeDir(), "settings.json"))
}

// skimAbove is the size past which a proxy keeps only the parts of ~/.claude.json that it needs,
// and skipAbove the size past which it looks elsewhere first.
const (
	skimAbove = 16 << 10
	skipAbove = 1 << 20
)

func (w *Workspace) readClaudeState() {
	files := w.claude
	files.statePath = under(w.movable("CLAUDE_CONFIG_DIR", "."), ".claude.json")
	if legacy := under(w.claudeDir(), ".config.json"); w.disk.exists(legacy) {
		files.statePath = legacy
	}
	if w.focus != nil {
		w.skimClaudeState()
	}
	files.state, _ = w.parseFile(files.statePath) // Reading its servers reports the problem.
	if key, found := claudePaths.keyFor(w.machine.OS, files.state.members("projects"), files.projectKey); found {
		files.projectKey = key
	}
}

// claudePaths allows for the keys that Claude Code writes on Windows: they have the case that the folder was typed in,
// and in older releases backslashes.
var claudePaths = pathRule{anyCaseOn: []string{"windows"}, anySlash: true}

// skimClaudeState stands a small extract in for a large ~/.claude.json.
func (w *Workspace) skimClaudeState() {
	files := w.claude
	file, size, _ := open(files.statePath)
	if file == nil {
		return
	}
	defer file.Close()
	if size <= skimAbove {
		return
	}
	var extract []byte
	if size > skipAbove && !w.focus.thorough {
		w.focus.skipped = true
	} else {
		paths := [][]string{{"mcpServers"}}
		for _, key := range []string{
			"mcpServers", "disabledMcpServers", "disabledMcpjsonServers", "enabledMcpjsonServers", "enableAllProjectMcpServers", "hasTrustDialogAccepted",
		} {
			paths = append(paths, []string{"projects", files.projectKey, key}, []string{"projects", files.project, key})
		}
		var err error
		if extract, err = jsondoc.Skim(file, paths); err != nil {
			return // Reading it whole says what is wrong.
		}
	}
	w.disk.keep(files.statePath, extract)
}

func (c *claudeFiles) projectKeys() []string { return []string{"projects", c.projectKey} }

func (c *claudeFiles) projectState(key string) gjson.Result {
	return c.state.get("projects", c.projectKey, key)
}

func (c *claudeFiles) trusted() bool { return c.projectState("hasTrustDialogAccepted").Bool() }

// listing returns the name of a file whose list under key holds name, or "".
func (c *claudeFiles) listing(key, name string) string {
	for _, file := range c.settings {
		if slices.Contains(jsondoc.Strings(file.get(key)), name) {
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
		slices.ContainsFunc(c.settings, func(file *File) bool { return file.get(all).Bool() })
}

// denial says which item of deniedMcpServers names the server itself, wrapped or not, or is "".
func (c *claudeFiles) denial(server *Server) string {
	argv := append([]string{server.Launch.Command}, server.Launch.Args...)
	for _, file := range c.settings {
		for _, item := range jsondoc.Items(file.get("deniedMcpServers")) {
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
		list := file.get("allowedMcpServers")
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
	byTarget := url == "" && has("serverCommand") || url != "" && has("serverUrl")
	allowed := slices.ContainsFunc(items, func(item gjson.Result) bool {
		if byTarget {
			return policyNames(item, argv, url)
		}
		return jsondoc.Get(item, "serverName").Str == server.RuleName
	})
	if !allowed {
		server.turnOff("not in allowedMcpServers")
	}
	note(&server.Immovable, "allowedMcpServers lists the entries that may run")
	if server.Proxy == nil && (byTarget || has("serverCommand")) {
		note(&server.Uneditable, "the policy allowedMcpServers matches it by its command line or URL")
	}
}
