package migrate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/workspace"
)

const (
	// agentKey names the agent in which a forking skill runs, and generatedPrefix starts the name of one that we made.
	agentKey        = "agent"
	generatedPrefix = "mcpbudget-"
)

// generatedAgent takes the skill's name and its own. An empty prompt would leave the fork with none at all.
const generatedAgent = `---
name: %[2]s
description: Runs the skill %[1]s with its MCP servers. Not for other work.
` + workspace.GeneratedMark + `%[1]s
---
You carry out one task for another agent. The message that follows holds the whole task and its instructions.

Follow them with the tools that you have, and finish the work before you answer. Change only what the task calls for.
If something stops you, say what it was and do not guess at the result.

The other agent sees only your last message. Put in it what you did, what you found, and the absolute path of each file that matters.
`

// A pointer is a skill that runs in a generated agent, or did.
type pointer struct{ skill, agent *workspace.Document }

// generateAgents hands the changes that were asked for skills on to their generated agents, making those that are
// missing. It returns all agents, and the skills that have a generated one.
func (d *draft) generateAgents(changes itemChanges) (agents []*workspace.Document, pointers []pointer) {
	agents = slices.DeleteFunc(slices.Clone(d.workspace.Agents), func(d *workspace.Document) bool { return d.Kind != workspace.Agent })
	for _, skill := range d.workspace.Agents {
		change, agent := changes[skill], d.workspace.Runner(skill)
		if skill.Kind == workspace.Agent || skill.Foreign || skill.Flaw != nil || change == nil && (agent == nil || !agent.Generated()) {
			continue
		}
		if agent == nil || !agent.Generated() {
			agent = d.agentFor(skill, agents)
			agents = appendNew(agents, agent)
		}
		if change != nil {
			for _, item := range change.given {
				changes.give(agent, item)
			}
		}
		pointers = append(pointers, pointer{skill, agent})
	}
	return agents, pointers
}

// agentFor makes an agent beside a skill, under a name that no other has. It takes up one that a killed run left.
func (d *draft) agentFor(skill *workspace.Document, agents []*workspace.Document) *workspace.Document {
	folder := filepath.Join(skill.Base, ".claude", "agents")
	if skill.Scope == workspace.User {
		folder = d.workspace.PersonalPath(".claude/agents")
	}
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(skill.Name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	slug = cmp.Or(slug[:min(len(slug), 48)], "skill")
	for name, number := generatedPrefix+slug, 2; ; name, number = fmt.Sprint(generatedPrefix, slug, "-", number), number+1 {
		path := filepath.Join(folder, name+".md")
		if at := slices.IndexFunc(agents, func(agent *workspace.Document) bool { return agent.Name == name }); at >= 0 {
			if left := agents[at]; left.File.Path == path && left.File.Source != nil && left.Generated() && !d.isRunner(left) {
				return left
			}
			continue
		}
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		agent := &workspace.Document{
			Kind: workspace.Agent, Name: name, Front: frontmatter.Parse(fmt.Sprintf(generatedAgent, slug, name)),
			File: &workspace.File{Path: path, RealPath: d.workspace.RealPath(path), Shared: skill.File.Shared},
		}
		d.stageFront(agent, agent.Front, beforeConfigs).modelPath = skill.File.RealPath
		return agent
	}
}

func (d *draft) isRunner(agent *workspace.Document) bool {
	return slices.ContainsFunc(d.workspace.Agents, func(skill *workspace.Document) bool { return d.workspace.Runner(skill) == agent })
}

// retire removes a generated agent that has no servers left. One that was edited is the user's from then on.
func (d *draft) retire(agent *workspace.Document, front *frontmatter.Doc) {
	f := d.file(agent.File)
	mark, slug, _ := front.Comment(workspace.GeneratedMark)
	if strings.ReplaceAll(front.Source, "\r\n", "\n") == fmt.Sprintf(generatedAgent, slug, agent.Name) {
		d.setText(f, nil, afterLazyFiles)
		f.ownsFolder = true
		return
	}
	d.stageFront(agent, front.Replace(mark, ""), afterLazyFiles)
	d.plan.note(d.shortPath(f.path) + " was generated, but it has been edited since, so it is kept. No skill runs in it now.")
}

// pointSkills has each skill name its generated agent while that has servers, and then what it named before.
func (d *draft) pointSkills(pointers []pointer) {
	for _, p := range pointers {
		front, when := d.stagedFront(p.skill), beforeConfigs
		field, named := front.Field(agentKey)
		line := agentKey + ": " + p.agent.Name + "\n"
		switch current := front.Get(agentKey).Text; {
		case len(workspace.Items(d.stagedFront(p.agent))) == 0:
			front, when = withdraw(front, agentKey), afterConfigs
		case current == p.agent.Name:
			continue
		case !named:
			front = front.Insert(front.End, strings.TrimSuffix(line, "\n"))
		case strings.HasPrefix(current, generatedPrefix):
			front = front.Replace(field, line)
		default:
			front = supersede(front, field, line)
		}
		agent := d.file(p.agent.File)
		d.stageFront(p.skill, front, when).dependsOn(agent)
		d.writeAfter(d.file(p.skill.File), agent)
	}
}

// writeAfter puts f after first among the files of their stage.
func (d *draft) writeAfter(f, first *file) {
	if at := slices.Index(d.files, f); at < slices.Index(d.files, first) {
		d.files = append(slices.Delete(d.files, at, at+1), f)
	}
}
