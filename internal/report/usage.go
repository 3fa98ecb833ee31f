package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
)

// A table holds cells of plain text, under headings as grid and markdownTable take them.
type table struct {
	headings []string
	rows     [][]string
}

func (s Screen) usage(r *analyze.Report) error {
	if r.Usage == nil {
		return nil
	}
	fmt.Fprintln(s, s.paint(bold, "Usage in "+clients.WithTranscripts().Title))
	s.paragraph("", usageSummary(r.Usage))
	fmt.Fprintln(s)
	for _, table := range usageTables(r) {
		if err := s.grid(table.headings, table.rows); err != nil {
			return err
		}
		fmt.Fprintln(s)
	}
	return nil
}

func markdownUsage(out io.Writer, r *analyze.Report) {
	if r.Usage == nil {
		return
	}
	fmt.Fprintf(out, "### Usage in %s\n\n%s\n\n", clients.WithTranscripts().Title, markdownText(usageSummary(r.Usage)))
	for _, table := range usageTables(r) {
		for _, row := range table.rows {
			for i, cell := range row {
				row[i] = markdownText(cell)
			}
		}
		markdownTable(out, table.headings, table.rows)
	}
}

func usageSummary(usage *analyze.Usage) string {
	since := usage.Since.Format(time.DateOnly)
	summary := fmt.Sprintf("%s to these servers in %s since %s.", plain.Count(usage.Calls, "call"), plain.Count(usage.Sessions, "session"), since)
	if usage.Sessions+usage.Calls == 0 {
		summary = fmt.Sprintf("No session since %s was found in %s, so nothing is known about use.", since, shortPath(usage.Dir))
	}
	if usage.SkippedLines > 0 {
		summary += " Skipped " + plain.Count(usage.SkippedLines, "cut-off or unknown line") + "."
	}
	if usage.UnreadableFiles > 0 {
		summary += " Could not read " + plain.Count(usage.UnreadableFiles, "file") + ", so no server is called unused."
	}
	return summary
}

// usageTables returns those that have rows: the calls to each server, and the costliest results.
func usageTables(r *analyze.Report) []table {
	calls := table{headings: []string{"Server", "Calls:", "Loaded:", "Most called"}}
	for _, server := range calledServers(r) {
		calls.rows = append(calls.rows, []string{plain.Line(server.Name), plain.Number(*server.Calls), plain.Number(server.Loaded), mostCalled(server)})
	}
	results := table{headings: []string{"Costliest results", "Calls:", "~Tokens:", "Per call:", "Largest:", "In files:"}}
	for _, tool := range r.Usage.Costliest {
		results.rows = append(results.rows, []string{
			plain.Line(tool.Server + "/" + tool.Tool), plain.Number(tool.Calls), plain.Number(tool.ResultTokens), plain.Number(tool.ResultTokens / tool.Calls),
			plain.Number(tool.LargestTokens), plain.Number(tool.SavedToFiles),
		})
	}
	return slices.DeleteFunc([]table{calls, results}, func(t table) bool { return len(t.rows) == 0 || r.Usage.Sessions+r.Usage.Calls == 0 })
}

// calledServers returns the servers whose calls were counted, most called first.
func calledServers(r *analyze.Report) []*analyze.Server {
	var servers []*analyze.Server
	for _, client := range r.Clients {
		for _, server := range client.Servers {
			if server.Calls != nil && (server.Status == analyze.Measured || *server.Calls > 0) {
				servers = append(servers, server)
			}
		}
	}
	slices.SortStableFunc(servers, func(a, b *analyze.Server) int { return *b.Calls - *a.Calls })
	return servers
}

func mostCalled(server *analyze.Server) string {
	name, most := "-", 0
	for _, tool := range server.Tools {
		if *tool.Calls > most {
			name, most = fmt.Sprintf("%s (%s)", plain.ShortLine(tool.Name, 36), plain.Number(*tool.Calls)), *tool.Calls
		}
	}
	return name
}
