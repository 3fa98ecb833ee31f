package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/rewrite"
)

// planVerdict says, for each client, what a migration saves, how it stands with the budget, and what it costs.
func planVerdict(p *rewrite.Plan) []string {
	var lines, costs []string
	for _, client := range p.Clients {
		if client.Before == nil {
			continue
		}
		lines = append(lines, client.Title+": "+tokensSaved(client)+processesSaved(client.Spared)+" "+againstBudget(client))
		for _, server := range client.Servers {
			if cost := costOfMode(launch.Mode(server.Mode)); server.Action != rewrite.Keep && cost != "" && !slices.Contains(costs, cost) {
				costs = append(costs, cost)
			}
		}
	}
	if slices.ContainsFunc(p.Clients, func(client *rewrite.Client) bool { return client.Spared.Servers > 0 }) {
		costs = slices.Insert(costs, 0, "The first call of a server waits for it to start.")
	}
	if len(costs) > 0 {
		lines = append(lines, "Cost: "+strings.Join(costs, " "))
	}
	return lines
}

// tokensSaved leads with what the client sends by default.
func tokensSaved(client *rewrite.Client) string {
	before, after := client.Before, client.After
	if before.Deferred == nil {
		return "each prompt carries " + change(before.Loaded, after.Loaded) + "."
	}
	text := "it defers definitions, so each prompt carries " + change(*before.Deferred, *after.Deferred) + "."
	switch {
	case before.Loaded == after.Loaded:
		return text
	case client.DefersWhole && *before.Deferred == *after.Deferred:
		return text + " The saving is memory and time, unless its tool search is off: then a prompt carries " + change(before.Loaded, after.Loaded) + "."
	}
	return text + " Where it does not defer, a prompt carries " + change(before.Loaded, after.Loaded) + "."
}

func change(before, after int) string {
	switch tokens := plain.Count(after, "token"); {
	case after < before:
		return fmt.Sprintf("%s, %s fewer", tokens, plain.Number(before-after))
	case after > before:
		return fmt.Sprintf("%s, %s more", tokens, plain.Number(after-before))
	default:
		return tokens + ", as before"
	}
}

func processesSaved(spared rewrite.Spared) string {
	if spared.Servers == 0 {
		return ""
	}
	text := fmt.Sprintf(" Its launch starts %s fewer, which took up to %s", plain.Count(spared.Servers, "server"), seconds(spared.StartMS))
	if spared.MemoryBytes > 0 {
		text += fmt.Sprintf(" and held %s MB", plain.Number(int(spared.MemoryBytes>>20)))
	}
	return text + "."
}

func againstBudget(client *rewrite.Client) string {
	text := fmt.Sprintf("Loaded: %s%s; %s.", atLeast(client.Complete), plain.Number(client.After.Loaded),
		standing(client.After.Loaded, client.Budget, client.Complete))
	switch remedy := client.Remedy; {
	case client.Excess() == 0:
		return text
	case remedy == nil:
		return text + ` No mode would meet it: turn a server off, or raise "budget".`
	case remedy.HidesTools:
		return fmt.Sprintf("%s With %s it would load %s, but one approval would cover many tools.", text, remedy.Flags, plain.Number(remedy.Loaded))
	default:
		return fmt.Sprintf("%s With %s it would load %s.", text, remedy.Flags, plain.Number(remedy.Loaded))
	}
}

func atLeast(complete bool) string {
	if complete {
		return ""
	}
	return "at least "
}

// standing never calls an incomplete total within the budget.
func standing(loaded, budget int, complete bool) string {
	switch {
	case loaded > budget:
		return plain.Number(loaded-budget) + " over the budget of " + plain.Number(budget)
	case complete:
		return "within the budget of " + plain.Number(budget)
	}
	return "incomplete, so it may not meet the budget of " + plain.Number(budget)
}

func costOfMode(mode launch.Mode) string {
	switch mode {
	case launch.Outline:
		return "With an outline, the model may spend a turn looking a tool up."
	case launch.Names:
		return "With names, the model spends a turn looking up each tool that it uses."
	case launch.ToolSearch, launch.Hub:
		return "Behind use_tool, one approval covers all the hidden tools, and only the rules that mcpbudget reads are honoured."
	}
	return ""
}
