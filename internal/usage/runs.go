package usage

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/lists"
)

// commandTag starts the name of a command or a skill that a person typed.
const commandTag = "<command-name>"

// takeRuns notes the skills, commands and agents that a message runs.
func (t *transcript) takeRuns(r record) {
	note := func(name string) {
		name = strings.TrimPrefix(name, "/")
		if name != "" && len(name) <= maxName {
			t.found.Ran = lists.AppendNew(t.found.Ran, strings.Clone(name))
		}
	}
	if r.kind == "user" {
		if _, rest, found := strings.Cut(r.message.Raw, commandTag); found {
			name, _, _ := strings.Cut(rest, "<")
			note(name)
		}
		return
	}
	if strings.Contains(r.message.Raw, `"skill"`) || strings.Contains(r.message.Raw, `"subagent_type"`) {
		eachBlock(r.message.Get("content"), "tool_use", func(block gjson.Result) {
			note(block.Get("input.skill").Str)
			note(block.Get("input.subagent_type").Str)
		})
	}
}

// Ran reports whether a session in any project ran a skill, a command or an agent of this name.
// A plugin's may also be run without the plugin's name.
func (t *Transcripts) Ran(name string) bool {
	return slices.Contains(t.history.Ran, name) || slices.Contains(t.history.Ran, name[strings.LastIndex(name, ":")+1:])
}

// ProjectSessions counts the sessions that ran in the project.
func (t *Transcripts) ProjectSessions() int { return t.sessionsIn(t.root) }
