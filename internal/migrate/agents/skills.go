package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/lists"
)

const (
	// agentKey names the agent in which a forking skill runs, and generatedPrefix starts the name of one that we made.
	agentKey        = "agent"
	generatedPrefix = "mcpbudget-"
)

// generatedAgent is a format that takes the skill's name and the agent's. An agent without a prompt would get none at all.
const generatedAgent = `---
name: %[2]s
description: Runs the skill %[1]s with its MCP servers. Not for other work.
` + documents.GeneratedMark + `%[1]s
---
You carry out one task for another agent. The message that follows holds the whole task and its instructions.

Follow them with the tools that you have, and finish the work before you answer. Change only what the task calls for.
If something stops you, say what it was and do not guess at the result.

The other agent sees only your last message. Put in it what you did, what you found, and the absolute path of each file that matters.
`

// A pairing is a skill and the generated agent that it runs in, or used to run in.
type pairing struct{ skill, agent *documents.Document }

// generateAgents hands the changes that were asked for skills on to their generated agents, making those that are
// missing. It returns all agents, and the skills that have a generated one.
func (e *Editor) generateAgents() (agents []*documents.Document, pairings []pairing) {
	agents = slices.DeleteFunc(slices.Clone(e.workspace.Agents), func(d *documents.Document) bool { return d.Kind != clients.Agent })
	for _, skill := range e.workspace.Agents {
		change, agent := e.changes[skill], e.workspace.Runner(skill)
		hasGenerated := agent != nil && agent.Generated()
		if skill.Kind == clients.Agent || skill.Foreign || skill.Flaw != nil || (change == nil && !hasGenerated) {
			continue
		}
		if !hasGenerated {
			agent = e.agentFor(skill, agents)
			agents = lists.AppendNew(agents, agent)
		}
		if change != nil && len(change.given) > 0 {
			own := e.changeOf(agent)
			own.given = append(own.given, change.given...)
		}
		pairings = append(pairings, pairing{skill, agent})
	}
	return agents, pairings
}

// agentFor makes an agent beside a skill, under a name that no other has. It takes up one that a killed run left.
func (e *Editor) agentFor(skill *documents.Document, agents []*documents.Document) *documents.Document {
	folder := e.workspace.AgentsFolder(skill.Scope, skill.Base)
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(skill.Name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	slug = cmp.Or(slug[:min(len(slug), 48)], "skill")
	for name, number := generatedPrefix+slug, 2; ; name, number = fmt.Sprint(generatedPrefix, slug, "-", number), number+1 {
		path := filepath.Join(folder, name+".md")
		if at := slices.IndexFunc(agents, func(agent *documents.Document) bool { return agent.Name == name }); at >= 0 {
			if left := agents[at]; left.File.Path == path && left.File.Source != nil && left.Generated() && !e.isRunner(left) {
				return left
			}
			continue
		}
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		agent := &documents.Document{
			Kind: clients.Agent, Name: name, Front: frontmatter.Parse(fmt.Sprintf(generatedAgent, slug, name)),
			File: &disk.File{Path: path, RealPath: e.workspace.RealPath(path), Shared: skill.File.Shared},
		}
		e.setFront(agent, agent.Front, edit.BeforeConfigs).ModelPath = skill.File.RealPath
		return agent
	}
}

func (e *Editor) isRunner(agent *documents.Document) bool {
	return slices.ContainsFunc(e.workspace.Agents, func(skill *documents.Document) bool { return e.workspace.Runner(skill) == agent })
}

// retire removes a generated agent that has no servers left. One that was edited is the user's from then on.
func (e *Editor) retire(agent *documents.Document, front *frontmatter.Doc) {
	f := e.draft.File(agent.File)
	mark, slug, _ := front.Comment(documents.GeneratedMark)
	if strings.ReplaceAll(front.Source, "\r\n", "\n") == fmt.Sprintf(generatedAgent, slug, agent.Name) {
		f.SetText(nil, edit.AfterLazyFiles)
		f.OwnsFolder = true
		return
	}
	e.setFront(agent, front.Replace(mark, ""), edit.AfterLazyFiles)
	e.draft.Note(e.workspace.ShortPath(f.Path) + " was generated, but it has been edited since, so it is kept. No skill runs in it now.")
}

// pointSkills has each skill name its generated agent while that has servers, and then what it named before.
func (e *Editor) pointSkills(pairings []pairing) {
	for _, p := range pairings {
		front, when := e.currentFront(p.skill), edit.BeforeConfigs
		field, named := front.Field(agentKey)
		line := agentKey + ": " + p.agent.Name + "\n"
		switch current := front.Get(agentKey).Text; {
		case len(documents.Items(e.currentFront(p.agent))) == 0:
			front, when = withdraw(front, agentKey), edit.AfterConfigs
		case current == p.agent.Name:
			continue
		case !named:
			front = front.Insert(front.End, strings.TrimSuffix(line, "\n"))
		case strings.HasPrefix(current, generatedPrefix):
			front = front.Replace(field, line)
		default:
			front = supersede(front, field, line)
		}
		agent := e.draft.File(p.agent.File)
		skill := e.setFront(p.skill, front, when)
		skill.DependsOn(agent)
		skill.WriteAfter(agent)
	}
}
