package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/host"
	"mcpbudget/internal/project"
)

// all has one row for each client, in the order of reports.
var all = []*Client{
	claudeCode(),
	claudeDesktop(),
	cursor(),
	vscode(),
	gemini(),
	codex(),
	windsurf(),
	copilot(),
	opencode(),
	qwen(),
	cline(),
	kiro(),
	roo(),
}

// All lists every client, in the order of reports.
func All() []*Client { return all }

// ByID returns the client that --client names.
func ByID(id string) (*Client, error) {
	var ids []string
	for _, client := range all {
		if client.ID == id {
			return client, nil
		}
		ids = append(ids, client.ID)
	}
	return nil, fmt.Errorf("unknown client %q: use one of %s", id, strings.Join(ids, ", "))
}

// firstWith returns the first client that has a feature, or nil.
func firstWith(has func(*Client) bool) *Client {
	if at := slices.IndexFunc(all, has); at >= 0 {
		return all[at]
	}
	return nil
}

// WithAgents returns the client that can give an agent servers of its own.
func WithAgents() *Client { return firstWith(func(c *Client) bool { return c.Agents != nil }) }

// WithTranscripts returns the client whose transcripts are read.
func WithTranscripts() *Client {
	return firstWith(func(c *Client) bool { return c.Transcripts != nil })
}

// WithStateFile returns the client whose state is in the file at path, or nil.
func WithStateFile(path string) *Client {
	return firstWith(func(c *Client) bool { return slices.Contains(c.State.Names, filepath.Base(path)) })
}

// Owner returns the client whose own format f is.
func (f *Format) Owner() *Client { return firstWith(func(c *Client) bool { return c.ID == f.Client }) }

// ProjectSigns lists what shows that some client is configured in a folder.
func ProjectSigns() project.Signs {
	var signs project.Signs
	for _, client := range all {
		signs.Configs = append(signs.Configs, client.projectFiles...)
		signs.SettingsFolders = append(signs.SettingsFolders, client.settingsFolders...)
	}
	return signs
}

// NamedFolders lists the project folders that clients name in a proxy's environment. Those of a client that starts
// servers in the home come first, since they are all that its proxy has to go by.
func NamedFolders(machine host.Machine) []string {
	var first, rest []string
	for _, client := range all {
		switch {
		case client.namedFolders == nil:
		case client.startsInHome:
			first = append(first, client.namedFolders(machine)...)
		default:
			rest = append(rest, client.namedFolders(machine)...)
		}
	}
	var folders []string
	for _, dir := range append(first, rest...) {
		if filepath.IsAbs(dir) {
			folders = append(folders, filepath.Clean(dir))
		}
	}
	return folders
}

// None shows a server as it is.
var None = &Client{
	ID:    "command",
	Title: "Command line",
	Show: func(_ Namespace, tool Tool) Shown {
		return Shown{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
	},
	Instructions: func(_ Namespace, instructions string) (string, string) { return instructions, "" },
}
