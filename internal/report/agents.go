package report

import (
	"fmt"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

const agentsShown = 20

// agents writes each agent, skill and command with its servers and their cost when it runs.
func (s Screen) agents(client *analyze.Client) error {
	if len(client.Agents) == 0 {
		return nil
	}
	var rows [][]string
	for _, agent := range client.Agents[:min(len(client.Agents), agentsShown)] {
		loaded := plain.Number(agent.Loaded)
		if !agent.Complete {
			loaded += "+"
		}
		servers := plain.Shorten(plain.Line(strings.Join(agent.Servers, ", ")), 40)
		rows = append(rows, []string{plain.Line(agent.Name), agent.Kind, loaded, servers})
	}
	if err := s.grid([]string{"Used by", "Kind", "When it runs:", "Servers"}, rows); err != nil {
		return err
	}
	if more := len(client.Agents) - agentsShown; more > 0 {
		s.paragraph("", fmt.Sprintf("... and %s more; --format json shows them all.", plain.Number(more)))
	}
	fmt.Fprintln(s)
	return nil
}
