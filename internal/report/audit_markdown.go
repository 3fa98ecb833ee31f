package report

import (
	"fmt"
	"io"
	"slices"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// auditMarkdown writes an audit for a pull request or a job summary.
func auditMarkdown(out io.Writer, r *analyze.Report, options AuditOptions) {
	fmt.Fprint(out, "## MCP context cost\n\n")
	if !slices.ContainsFunc(r.Clients, hasServers) {
		fmt.Fprint(out, noServers(r), ".\n\n")
	}
	said := saidOnce{}
	for _, client := range r.Clients {
		fmt.Fprintf(out, "### %s\n\n", client.Title)
		markdownContext(out, auditedContext(r, client), options.Tools)
		if !hasServers(client) {
			continue
		}
		shown, repeats := withoutRepeats(r, client)
		if repeats != "" {
			fmt.Fprint(out, repeats, "\n\n")
		}
		if len(shown.Servers) > 0 {
			headings, rows := serverCells(r, shown)
			for _, row := range rows {
				row[0] = markdownText(row[0])
			}
			markdownTable(out, headings, rows)
		}
		for _, line := range append(totalLines(r, client), serverNotes(client, said)...) {
			fmt.Fprintf(out, "- %s\n", markdownText(line))
		}
		fmt.Fprintln(out)
		markdownAgents(out, client)
		if options.Tools && len(shown.Servers) > 0 {
			markdownTools(out, shown)
		}
	}
	markdownUsage(out, r)
	markdownFindings(out, r.Findings)
	fmt.Fprintf(out, tokenizerNote+"\n", "`"+r.Encoding+"`")
}

func markdownTools(out io.Writer, client *analyze.Client) {
	var rows [][]string
	for _, server := range client.Servers {
		for _, tool := range server.Tools {
			rows = append(rows, []string{markdownText(server.Name), markdownText(tool.Name), plain.Number(tool.Tokens), toolState(tool)})
		}
	}
	markdownTable(out, []string{"Server", "Tool", "Tokens:", "State"}, rows)
}

func markdownFindings(out io.Writer, findings []analyze.Finding) {
	if len(findings) == 0 {
		return
	}
	var rows [][]string
	for _, finding := range findings {
		tokens := ""
		if finding.Tokens > 0 {
			tokens = plain.Number(finding.Tokens)
		}
		rows = append(rows, []string{
			fmt.Sprintf("%s `%s`", finding.Severity, finding.Rule), markdownText(place(finding.File, finding.Line)), tokens,
			markdownText(finding.Message), markdownFix(finding.Fix),
		})
	}
	fmt.Fprint(out, "### Findings\n\n")
	markdownTable(out, []string{"Rule", "Where", "Tokens:", "What", "Fix"}, rows)
}
