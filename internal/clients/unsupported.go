package clients

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// unsupportedFiles lists where other programs keep servers: in a project, and in the home. Paths are separated by
// spaces. A file that a Client has read is passed over.
var unsupportedFiles = []struct{ program, inProject, inHome string }{
	{"Amazon Q", ".amazonq/mcp.json", ".aws/amazonq/mcp.json"},
	{"Amp", ".amp/settings.json", ".config/amp/settings.json"},
	{"Crush", "crush.json .crush.json crushrc .crushrc", ".config/crush/crush.json .config/crush/crushrc"},
	{"Factory", ".factory/mcp.json", ".factory/mcp.json"},
	{"Junie", ".junie/mcp/mcp.json", ".junie/mcp/mcp.json"},
	{"Kilo Code", ".kilocode/mcp.json", ""},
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

// Unsupported names the files whose servers are missing from every total. configs are the files that the user has named,
// and searched those in which the clients have looked for servers.
func Unsupported(e *Env, configs, searched []string) []Problem {
	var problems []Problem
	for _, path := range configs {
		file, _ := e.ParseFile(path) // Reading it as a config reports the problem.
		if file != nil && serverMapKeys(file) == nil && ForFile(e, path, e.Clients).Format.maps == nil {
			problems = append(problems, uncounted(e, "another program", path)...)
		}
	}
	if len(configs)+len(e.Clients) > 0 {
		return problems // The caller has asked about other files.
	}
	folders := slices.Clone(e.Folders)
	if e.SharedOnly {
		folders = append(folders, e.FoldersBelowRoot()...)
	}
	for _, row := range unsupportedFiles {
		var places []string
		for name := range strings.FieldsSeq(row.inProject) {
			for _, folder := range folders {
				places = append(places, paths.Under(folder, name))
			}
		}
		for name := range strings.FieldsSeq(row.inHome) {
			places = append(places, e.InHome(name))
		}
		for _, path := range places {
			sameFile := func(other string) bool { return e.RealPath(other) == e.RealPath(path) }
			if e.Exists(path) && !slices.ContainsFunc(searched, sameFile) {
				problems = append(problems, uncounted(e, row.program, path)...)
			}
		}
	}
	return problems
}

// uncounted returns the problem with a file of another program, if that may hold servers.
func uncounted(e *Env, program, path string) []Problem {
	problem := Problem{Rule: UnsupportedConfig, File: path, Line: 1,
		Fix: fmt.Sprintf(`measure a server with %s; to accept the gap, set "rules": {%q: "off"} in .mcpbudget.json`,
			"`mcpbudget audit -- COMMAND ARG...`", UnsupportedConfig)}
	file, _ := e.ParseFile(path)
	switch count, keys := countServers(file); {
	case count > 0:
		problem.Line = file.Line(file.Get(keys...), keys...)
		problem.Message = fmt.Sprintf("this file holds %s for %s, which mcpbudget does not count or migrate", plain.Count(count, "server"), program)
	case file == nil && scriptAddsServers(e, path):
		problem.Message = fmt.Sprintf("this script adds servers for %s, and mcpbudget neither runs nor edits a script", program)
	case file == nil && mentionsServers(e, path):
		problem.Message = fmt.Sprintf("this file does not parse, and may hold servers for %s, which mcpbudget does not count or migrate", program)
	default:
		return nil
	}
	return []Problem{problem}
}

// mentionsServers is the test for a file that does not parse.
func mentionsServers(e *Env, path string) bool {
	file, _ := e.ReadFile(path)
	return file != nil && slices.ContainsFunc(anyServerKeys, func(keys []string) bool {
		return bytes.Contains(file.Source, []byte(`"`+keys[len(keys)-1]+`"`))
	})
}

func scriptAddsServers(e *Env, path string) bool {
	file, _ := e.ReadFile(path)
	return file != nil && bytes.Contains(file.Source, []byte("mcp add "))
}

// countServers returns how many servers a file has that are not switched off in their entries, and the keys of their map.
func countServers(file *disk.File) (count int, keys []string) {
	for _, keys := range anyServerKeys {
		for _, member := range file.Members(keys...) {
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

// ConfigsBelowRoot lists the files of servers between the launch folder and Root, which SharedOnly does not read.
func ConfigsBelowRoot(e *Env) []string {
	var configs []string
	for _, folder := range e.FoldersBelowRoot() {
		for _, name := range ProjectSigns().Configs {
			file, problem := e.ParseFile(paths.Under(folder, name))
			if count, _ := countServers(file); count > 0 || problem != nil {
				configs = append(configs, paths.Under(folder, name))
			}
		}
	}
	return configs
}
