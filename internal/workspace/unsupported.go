package workspace

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// unsupportedFiles lists where other programs keep servers: in a project, and in the home. Paths are separated by
// spaces. A file that a Client has read is passed over.
var unsupportedFiles = []struct{ program, inProject, inHome string }{
	{"Amazon Q", ".amazonq/mcp.json", ".aws/amazonq/mcp.json"},
	{"Amp", ".amp/settings.json", ".config/amp/settings.json"},
	{"Cline", "", ".cline/data/settings/cline_mcp_settings.json"},
	{"Copilot CLI", ".github/mcp.json", ".copilot/mcp-config.json"},
	{"Crush", "crush.json .crush.json", ".config/crush/crush.json"},
	{"Factory", ".factory/mcp.json", ".factory/mcp.json"},
	{"Junie", ".junie/mcp/mcp.json", ".junie/mcp/mcp.json"},
	{"Kilo Code", ".kilocode/mcp.json", ""},
	{"Kiro", ".kiro/settings/mcp.json", ".kiro/settings/mcp.json"},
	{"OpenCode", "opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc", ".config/opencode/opencode.json .config/opencode/opencode.jsonc"},
	{"Qwen Code", ".qwen/settings.json", ".qwen/settings.json"},
	{"Roo Code", ".roo/mcp.json", ""},
	{"Trae", ".trae/mcp.json", ""},
	{"Visual Studio", ".vs/mcp.json", ""},
	{"VS Code or an extension", ".vscode/settings.json .devcontainer/devcontainer.json", ""},
	{"Zed", ".zed/settings.json", ".config/zed/settings.json"},
}

// anyServerKeys lists the keys under which any program, supported or not, keeps its map of servers.
var anyServerKeys = [][]string{
	{"mcpServers"}, {"servers"}, {"mcp_servers"}, {"mcp", "servers"}, {"mcp.servers"}, {"mcp"},
	{"context_servers"}, {"amp.mcpServers"}, {"customizations", "vscode", "mcp", "servers"},
}

// reportUnsupported names the files whose servers are missing from every total. It must follow the reading of the clients' files.
func (w *Workspace) reportUnsupported() {
	for _, path := range w.Options.Configs {
		path = absolute(w.Options.Machine.Dir, path)
		file, _ := w.parseFile(path) // Reading it as a config reports the problem.
		if file != nil && serverMapKeys(file) == nil {
			w.reportUnread("another program", path)
		}
	}
	if len(w.Options.Configs)+len(w.Options.Clients) > 0 {
		return // The caller has asked about other files.
	}
	folders := slices.Clone(w.folders)
	if w.Options.SharedOnly {
		folders = append(folders, w.foldersBelowRoot()...)
	}
	for _, row := range unsupportedFiles {
		var places []string
		for name := range strings.FieldsSeq(row.inProject) {
			for _, folder := range folders {
				places = append(places, under(folder, name))
			}
		}
		for name := range strings.FieldsSeq(row.inHome) {
			places = append(places, w.inHome(name))
		}
		for _, path := range places {
			if w.disk.exists(path) && !w.wasSearched(path) {
				w.reportUnread(row.program, path)
			}
		}
	}
}

// wasSearched reports whether a client has read the file at path for servers, by that path or through a link.
func (w *Workspace) wasSearched(path string) bool {
	return slices.ContainsFunc(w.Searched, func(searched string) bool { return w.RealPath(searched) == w.RealPath(path) })
}

func (w *Workspace) reportUnread(program, path string) {
	problem := Problem{Rule: UnsupportedConfig, File: path, Line: 1,
		Fix: fmt.Sprintf(`measure a server with %s; to accept the gap, set "rules": {%q: "off"} in .mcpbudget.json`,
			"`mcpbudget audit -- COMMAND ARG...`", UnsupportedConfig)}
	file, _ := w.parseFile(path)
	switch count, keys := countServers(file); {
	case count > 0:
		problem.Line = file.line(file.get(keys...), keys...)
		problem.Message = fmt.Sprintf("this file holds %s for %s, which mcpbudget does not count or migrate", plain.Count(count, "server"), program)
	case file == nil && w.mentionsServers(path):
		problem.Message = fmt.Sprintf("this file does not parse, and may hold servers for %s, which mcpbudget does not count or migrate", program)
	default:
		return
	}
	w.Problems = append(w.Problems, problem)
}

// mentionsServers is the test for a file that does not parse.
func (w *Workspace) mentionsServers(path string) bool {
	file, _ := w.ReadFile(path)
	return file != nil && slices.ContainsFunc(anyServerKeys, func(keys []string) bool {
		return bytes.Contains(file.Source, []byte(`"`+keys[len(keys)-1]+`"`))
	})
}

// countServers returns how many servers a file has that are not switched off in their entries, and the keys of their map.
func countServers(file *File) (count int, keys []string) {
	for _, keys := range anyServerKeys {
		for _, member := range file.members(keys...) {
			has := func(key string) bool { return jsondoc.Get(member.Value, key).Exists() }
			off := jsondoc.Get(member.Value, "disabled").Type == gjson.True || jsondoc.Get(member.Value, "enabled").Type == gjson.False
			// In Zed, an entry with only a source or settings turns on an extension's server.
			if !off && slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl", "source", "settings"}, has) {
				count++
			}
		}
		if count > 0 {
			return count, keys
		}
	}
	return 0, nil
}

// foldersBelowRoot lists the launch folder and its parents, short of Root.
func (w *Workspace) foldersBelowRoot() []string {
	var folders []string
	for folder := range paths.Upward(w.Options.Machine.Dir) {
		if folder == w.Root {
			break
		}
		folders = append(folders, folder)
	}
	return folders
}

// ConfigsBelowRoot lists the files of servers between the launch folder and Root, which SharedOnly does not read.
func (w *Workspace) ConfigsBelowRoot() []string {
	var configs []string
	for _, folder := range w.foldersBelowRoot() {
		for _, name := range ProjectFiles() {
			file, problem := w.parseFile(under(folder, name))
			if count, _ := countServers(file); count > 0 || problem != nil {
				configs = append(configs, under(folder, name))
			}
		}
	}
	return configs
}
