package report

import (
	"fmt"
	"io"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

const agentsShown = 20

// agentCells gives each agent, skill and command with its servers and their cost when it runs.
func agentCells(agents []analyze.Agent, text func(string) string) (headings []string, rows [][]string) {
	for _, agent := range agents {
		loaded := plain.Number(agent.Loaded)
		if !agent.Complete {
			loaded += "+"
		}
		rows = append(rows, []string{text(agent.Name), agent.Kind, loaded, text(strings.Join(agent.Servers, ", "))})
	}
	return []string{"Used by", "Kind", "When it runs:", "Servers"}, rows
}

func (s Screen) agents(client *analyze.Client) error {
	if len(client.Agents) == 0 {
		return nil
	}
	headings, rows := agentCells(client.Agents[:min(len(client.Agents), agentsShown)], plain.Line)
	for _, row := range rows {
		row[3] = plain.Shorten(row[3], 40)
	}
	if err := s.grid(headings, rows); err != nil {
		return err
	}
	if more := len(client.Agents) - agentsShown; more > 0 {
		s.paragraph("", fmt.Sprintf("... and %s more; --format json or markdown shows them all.", plain.Number(more)))
	}
	fmt.Fprintln(s)
	return nil
}

func markdownAgents(out io.Writer, client *analyze.Client) {
	if len(client.Agents) > 0 {
		headings, rows := agentCells(client.Agents, markdownText)
		markdownTable(out, headings, rows)
	}
}
