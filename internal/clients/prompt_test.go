package clients_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/prompt"
	"mcpbudget/internal/workspace"
)

func promptOf(t *testing.T, f *machinetest.Fixture, id string) *prompt.Prompt {
	t.Helper()
	client, err := clients.ByID(id)
	if err != nil {
		t.Fatal(err)
	}
	return f.Load(workspace.Options{}).Prompt(client, true)
}

// outline gives a line for each part: the first line of a listed one, and otherwise its kind, its name and its words.
func outline(loaded *prompt.Prompt) []string {
	var lines []string
	for _, part := range loaded.Parts {
		line, _, _ := strings.Cut(part.Text, "\n")
		if !strings.HasPrefix(line, "- ") || part.Entry == nil {
			line = strings.Join(append([]string{string(part.Kind), part.Name}, strings.Fields(part.Body)...), " ")
		}
		lines = append(lines, line)
	}
	return lines
}

func described(name string) string {
	return "---\nname: " + name + "\ndescription: Does " + name + ".\n---\nBody.\n"
}

func TestClaudeCodePrompt(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.claude/CLAUDE.md --
mine
-- home/.claude/skills/same/SKILL.md --
---
description: The user's wins.
---
-- project/AGENTS.md --
not read while there is a CLAUDE.md
-- project/CLAUDE.md --
<!-- for people -->
ours
-- project/.claude/settings.json --
{"claudeMdExcludes": ["**/old.md"], "skillOverrides": {"off": "off", "short": "name-only"}, "permissions": {"deny": ["Agent(denied)"]}}
-- project/.claude/rules/always.md --
always
-- project/.claude/rules/old.md --
excluded
-- project/.claude/rules/scoped.md --
---
paths: [src/**]
---
later
-- project/.claude/skills/folder/SKILL.md --
---
name: own
description: |
  Two <b>
  lines.
when_to_use: Often.
---
-- project/.claude/skills/manual/SKILL.md --
---
disable-model-invocation: true
---
-- project/.claude/skills/kit/.claude-plugin/plugin.json --
{"name": "kit"}
-- project/.claude/skills/kit/commands/go.md --
---
description: Goes.
---
-- project/.claude/commands/git/push.md --
# Push it
-- project/.claude/agents/a.md --
---
name: reader
description: Reads.
tools: Read, Write
disallowedTools: Write
---
`)
	for _, name := range []string{"same", "off", "short", "group/too-deep"} {
		f.Write("project/.claude/skills/"+name+"/SKILL.md", described(name))
	}
	f.Write("project/.claude/agents/denied.md", described("denied"))
	f.Want(outline(promptOf(t, f, "claude-code")), `
		guide ~/.claude/CLAUDE.md mine
		guide CLAUDE.md ours
		rule .claude/rules/always.md always
		- reader: Reads. (Tools: Read)
		- same: The user's wins.
		- folder (own): Two &lt;b&gt; lines. - Often.
		- short
		- git:push: Push it
		- kit:go: Goes.`)
}

// The real clients were given these 600 skills, and these are the numbers that they left out.
func TestListingsOverflowAsTheClientsDo(t *testing.T) {
	f := machinetest.Lay(t, "-- project/AGENTS.md --\n")
	for i := range 600 {
		name, length := fmt.Sprintf("skill-number-%03d", i), 80
		if i >= 590 {
			length = 600 - i
		}
		for _, folder := range []string{".claude", ".agents"} {
			f.Write("project/"+folder+"/skills/"+name+"/SKILL.md", "---\ndescription: "+strings.Repeat("x", length)+"\n---\n")
		}
	}
	if bare := len(promptOf(t, f, "claude-code").Overflows[0].Bare); bare != 443 {
		t.Errorf("%d skills lose their description", bare)
	}
	if omitted := len(promptOf(t, f, "codex").Overflows[0].Omitted); omitted != 241 {
		t.Errorf("%d skills are not listed", omitted)
	}
	f.Write("project/.claude/settings.json", `{"skillListingBudgetFraction": 0.03}`)
	if overflows := promptOf(t, f, "claude-code").Overflows; len(overflows) > 0 {
		t.Errorf("a raised limit of %d still overflows", overflows[0].Limit)
	}
}

func TestCodexPrompt(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.codex/config.toml --
project_doc_max_bytes = 8
[plugins."kit@shop"]
enabled = true
-- home/.codex/AGENTS.md --
outside the limit
-- home/.codex/agents/own.toml --
name = "own"
description = "Mine."
-- home/.codex/plugins/cache/shop/kit/1/.codex-plugin/plugin.json --
{"name": "kit"}
-- project/.codex/agents/untrusted.toml --
name = "untrusted"
description = "Theirs."
-- project/AGENTS.md --
overridden
-- project/AGENTS.override.md --
one two three
-- project/.agents/skills/manual/agents/openai.yaml --
policy:
  allow_implicit_invocation: false
`)
	for _, folder := range []string{"project/.agents/skills/manual", "project/.agents/skills/group/deep", "home/.codex/skills/.system/builtin", "home/.codex/plugins/cache/shop/kit/1/skills/tool"} {
		f.Write(folder+"/SKILL.md", described(folder[strings.LastIndex(folder, "/")+1:]))
	}
	f.Want(outline(promptOf(t, f, "codex")), `
		guide ~/.codex/AGENTS.md outside the limit
		guide AGENTS.override.md one two
		- deep: (file: r1/group/deep/SKILL.md)
		- kit:tool: (file: r1/tool/SKILL.md)
		agent own`)
}

func TestGeminiPrompt(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/extensions/kit/GEMINI.md --
extension
-- project/.gemini/settings.json --
{"context": {"fileName": "AGENTS.md"}, "skills": {"disabled": ["off"]}}
-- project/AGENTS.md --
named
-- project/GEMINI.md --
usual
`)
	for _, name := range []string{"on", "off"} {
		f.Write("project/.agents/skills/"+name+"/SKILL.md", described(name))
		f.Write("project/.gemini/agents/"+name+".md", described(name))
	}
	f.Write("home/.gemini/acknowledgments/agents.json", fmt.Sprintf(`{%q: {"on": "%x", "off": "of an older text"}}`, f.Path("project"), sha256.Sum256([]byte(described("on")))))
	f.Want(outline(promptOf(t, f, "gemini")), `
		guide ~/.gemini/extensions/kit/GEMINI.md extension
		guide AGENTS.md named
		guide GEMINI.md usual
		skill on
		- on -> Does on.`)
}

func TestRulesThatAreNamedOrInText(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/opencode.json --
{"instructions": ["NOTES.md", "pkg/*/R.md", "docs/**/*.md", "~/mine.md", "https://example.invalid/a.md"]}
-- project/.clinerules/scoped.md --
---
paths: ["src/**"]
---
later
`)
	for _, path := range []string{"NOTES.md", "pkg/a/R.md", "pkg/a/b/R.md", "docs/a.md", "docs/b/c.md", "docs/d.txt", "../home/mine.md", ".roo/rules/a.txt", ".clinerules/a.txt"} {
		f.Write("project/"+path, "text")
	}
	f.Want(outline(promptOf(t, f, "opencode")), `
		rule NOTES.md text
		rule pkg/a/R.md text
		rule docs/a.md text
		rule docs/b/c.md text
		rule ~/mine.md text`)
	f.Want(outline(promptOf(t, f, "roo")), "rule .roo/rules/a.txt text")
	f.Want(outline(promptOf(t, f, "cline")), "rule .clinerules/a.txt text")
}
