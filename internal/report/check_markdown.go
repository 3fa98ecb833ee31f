package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// These keep a report readable: a GitHub comment holds 65,536 characters.
const (
	mostMarkdownRows  = 40
	mostMarkdownTools = 5
	longestMessage    = 500
)

// checkMarkdown writes the gate's result for a pull request or a job summary.
func checkMarkdown(out io.Writer, r *analyze.CheckResult) {
	fmt.Fprintf(out, "## MCP context budget\n\n**%s**\n\n", verdict(r))
	if len(r.Findings) > 0 {
		var rows [][]string
		for _, finding := range r.Findings {
			rows = append(rows, []string{
				fmt.Sprintf("%s `%s`", finding.Severity, finding.Rule), markdownText(place(finding.File, finding.Line)),
				markdownText(plain.Shorten(finding.Message, longestMessage)), markdownFix(finding.Fix),
			})
		}
		shortTable(out, []string{"Rule", "Where", "What", "Fix"}, rows)
	}
	if r.Base != nil {
		markdownBase(out, r.Base)
	}
	for _, client := range r.Clients {
		fmt.Fprintf(out, "### %s\n\n", client.Title)
		markdownContext(out, checkedContext(r, client), false)
		if len(client.Servers) == 0 {
			continue
		}
		fmt.Fprintf(out, "%s\n\n", checkTotal(r, client))
		headings, rows := checkCells(r, client)
		for _, row := range rows {
			row[0] = markdownText(row[0])
		}
		shortTable(out, headings, rows)
	}
	if len(r.Clients) > 0 {
		fmt.Fprintf(out, tokenizerNote+"\n", "`"+r.Encoding+"`")
	}
}

// AppendTo is To for the end of the file at path, as a job summary expects.
func AppendTo(path string, write func(Screen) error) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(To(file, write), file.Close())
}

func markdownBase(out io.Writer, base *analyze.Base) {
	fmt.Fprintf(out, "### Against %s\n\n", markdownText(base.Ref))
	for _, line := range baseLines(base) {
		fmt.Fprintf(out, "- %s\n", markdownText(line))
	}
	fmt.Fprintln(out)
	var rows [][]string
	for _, change := range base.Changes {
		var tools []string
		for i, tool := range change.Tools {
			if i == mostMarkdownTools {
				tools = append(tools, fmt.Sprintf("and %d more", len(change.Tools)-i))
				break
			}
			tools = append(tools, markdownText(tool.String()))
		}
		rows = append(rows, []string{
			markdownText(change.Server), markdownText(analyze.ClientTitle(change.Client)), string(change.Change),
			plain.Number(change.Before), plain.Number(change.After), signed(change.After - change.Before), strings.Join(tools, "<br>"),
		})
	}
	if len(rows) > 0 {
		shortTable(out, []string{"Server", "Client", "Change", "Before:", "After:", "Tokens:", "Tools"}, rows)
	}
	markdownFileChanges(out, base.Files)
}

func shortTable(out io.Writer, headings []string, rows [][]string) {
	markdownTable(out, headings, rows[:min(len(rows), mostMarkdownRows)])
	if more := len(rows) - mostMarkdownRows; more > 0 {
		fmt.Fprintf(out, "And %s more: `mcpbudget check` shows them all.\n\n", plain.Number(more))
	}
}
