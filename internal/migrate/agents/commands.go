package agents

import (
	"mcpbudget/internal/documents"
	"mcpbudget/internal/edit"
)

// SetCommand has an agent's item run another mcpbudget, and changes nothing else.
func (e *Editor) SetCommand(agent *documents.Document, item documents.Item, command string) {
	if command == item.Command {
		return
	}
	if flaw := agent.Flaw; flaw != nil {
		e.draft.Problem(agent.File.Path, flaw.Line, "its items keep their command, because "+flaw.Problem+"; "+flaw.Fix)
		return
	}
	same := Item{Proxy: item.Proxy, Command: func(*edit.File, string) string { return command }}
	e.setFront(agent, e.putItem(e.currentFront(agent), nil, same), edit.Configs, item.Proxy.Name)
}
