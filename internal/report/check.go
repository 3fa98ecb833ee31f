package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// checkTable writes the gate's result for a terminal or a CI log.
func checkTable(s Screen, r *analyze.CheckResult) error {
	for _, client := range r.Clients {
		fmt.Fprintln(s, s.paint(bold, client.Title))
		if err := s.context(checkedContext(r, client), false); err != nil {
			return err
		}
		if len(client.Servers) == 0 {
			continue
		}
		if err := s.grid(checkCells(r, client)); err != nil {
			return err
		}
		s.paragraph("", checkTotal(r, client))
		fmt.Fprintln(s)
	}
	if r.Base != nil {
		fmt.Fprintln(s, s.paint(bold, "Against "+plain.Line(r.Base.Ref)))
		for _, line := range baseLines(r.Base) {
			s.paragraph("", line)
		}
		s.changes(r.Base.Changes)
		for _, change := range r.Base.Files {
			s.paragraph("- ", fileChangeLine(change))
		}
		fmt.Fprintln(s)
	}
	s.gateFindings(r.Findings)
	look := red
	if r.Outcome == analyze.Pass {
		look = green
	}
	fmt.Fprintln(s, s.paint(look, verdict(r)))
	if !r.Locked && checksServers(r) && r.Outcome == analyze.Pass {
		fmt.Fprintln(s, "After `mcpbudget lock`, this check starts no server and needs no credentials.")
	}
	return nil
}

// lockTable writes what lock did.
func lockTable(s Screen, r *analyze.LockResult) {
	s.gateFindings(r.Findings)
	if r.Failed {
		fmt.Fprintln(s, s.paint(red, analyze.LockName+" was not written."))
		return
	}
	if len(r.Changes) > 0 {
		fmt.Fprintln(s, s.paint(bold, "Changes"))
		s.changes(r.Changes)
		fmt.Fprintln(s)
	}
	for _, client := range r.Clients {
		fmt.Fprintf(s, "%s: %s, %s.\n", client.Title, plain.Count(len(client.Servers), "server"), bothFigures(client.Figures))
	}
	if len(r.Clients) == 0 && len(r.Findings) == 0 {
		fmt.Fprintln(s, noSharedServers)
	}
	if r.Written {
		fmt.Fprintf(s, "Wrote %s. Commit it, and `mcpbudget check` holds the budget.\n", analyze.LockName)
	} else {
		fmt.Fprintf(s, "%s is up to date.\n", analyze.LockName)
	}
}

const noSharedServers = "No MCP servers are configured in this project's shared files."

// verdict is the last line of every form of the result.
func verdict(r *analyze.CheckResult) string {
	var rules []string
	for _, finding := range r.Findings {
		if finding.Severity == analyze.Error && !slices.Contains(rules, finding.Rule) {
			rules = append(rules, finding.Rule)
		}
	}
	switch {
	case r.Outcome == analyze.Undecided:
		return "The check could not be completed: " + strings.Join(rules, ", ") + "."
	case r.Outcome == analyze.Breach:
		return "The check failed: " + strings.Join(rules, ", ") + "."
	case len(r.Uncounted) > 0:
		return passed(r) + " It did not count " + plain.Line(strings.Join(r.Uncounted, ", ")) + "."
	case len(r.Clients) == 0:
		return passed(r) + " " + noSharedServers
	}
	return passed(r)
}

func checksServers(r *analyze.CheckResult) bool {
	return slices.ContainsFunc(r.Clients, func(client *analyze.CheckClient) bool { return len(client.Servers) > 0 })
}

func passed(r *analyze.CheckResult) string {
	switch {
	case !checksServers(r):
		return "The check passed."
	case !r.Locked:
		return "The check passed, on figures measured just now."
	case r.Live:
		return "The check passed, and no measured server differs from " + analyze.LockName + "."
	}
	return "The check passed, on the figures in " + analyze.LockName + "."
}

func checkCells(r *analyze.CheckResult, client *analyze.CheckClient) (headings []string, rows [][]string) {
	for _, server := range client.Servers {
		row := []string{plain.Line(server.Name), "-", "-", "-", "-", "-", string(server.Status)}
		if server.Status == analyze.Measured {
			row[1], row[4], row[6] = plain.Number(server.Tokens), deferred(server.Figures), string(server.Mode)
		}
		if server.Status == analyze.Measured || server.Status == analyze.Estimated {
			row[2], row[3] = plain.Number(server.Loaded), share(server.Loaded, r.Window)
		}
		if server.Budget != nil {
			row[5] = plain.Number(*server.Budget)
		}
		rows = append(rows, row)
	}
	return []string{"Server", "Tokens:", "Loaded:", "Share:", "Defer:", "Budget:", "State"}, rows
}

func checkTotal(r *analyze.CheckResult, client *analyze.CheckClient) string {
	switch figures, budget := bothFigures(client.Figures), plain.Number(r.Budget); {
	case !client.Complete && client.Loaded == 0:
		return fmt.Sprintf("Total: not known; the budget is %s.", budget)
	case !client.Complete:
		return fmt.Sprintf("Total: incomplete, at least %s; the budget is %s.", figures, budget)
	case client.Loaded > r.Budget:
		return fmt.Sprintf("Total: %s; %s over the budget of %s.", figures, plain.Number(client.Loaded-r.Budget), budget)
	default:
		return fmt.Sprintf("Total: %s; within the budget of %s.", figures, budget)
	}
}

func baseLines(base *analyze.Base) []string {
	var lines []string
	if base.Note != "" {
		lines = append(lines, "Note: "+base.Note+".")
	}
	for _, total := range base.Clients {
		if total.Complete {
			lines = append(lines, fmt.Sprintf("%s loads %s", analyze.ClientTitle(total.Client), movement(total.Before, total.After)))
		} else {
			lines = append(lines, fmt.Sprintf("%s loaded %s; what it loads now is not known", analyze.ClientTitle(total.Client), plain.Number(total.Before)))
		}
	}
	for _, total := range base.Context {
		if total.Complete {
			lines = append(lines, fmt.Sprintf("Every prompt of %s: %s", analyze.ClientTitle(total.Client), movement(total.Before, total.After)))
		}
	}
	if len(lines) == 0 {
		return []string{"No change."}
	}
	return lines
}

func movement(before, after int) string {
	if before == after {
		return plain.Number(after) + " (no change)"
	}
	return fmt.Sprintf("%s -> %s (%s)", plain.Number(before), plain.Number(after), signed(after-before))
}

func signed(n int) string {
	if n > 0 {
		return "+" + plain.Number(n)
	}
	return plain.Number(n)
}

func changeLine(change analyze.ServerChange) string {
	return fmt.Sprintf("%s %s in %s: %s", plain.Line(change.Server), change.Change, analyze.ClientTitle(change.Client), movement(change.Before, change.After))
}

func (s Screen) changes(changes []analyze.ServerChange) {
	for _, change := range changes {
		s.paragraph("- ", changeLine(change))
		for _, tool := range change.Tools {
			s.paragraph("    ", tool.String())
		}
	}
}

// gateFindings shows every finding as a compiler would. No line is wrapped, so that a log can be searched and a
// command copied. Neighbours with the same fix share it.
func (s Screen) gateFindings(findings []analyze.Finding) {
	for i, finding := range findings {
		look := red
		if finding.Severity != analyze.Error {
			look = yellow
		}
		heading := fmt.Sprintf("%s: %s [%s]", place(finding.File, finding.Line), finding.Severity, finding.Rule)
		fmt.Fprintln(s, s.paint(look, heading), plain.Line(finding.Message))
		if i+1 == len(findings) || findings[i+1].Fix != finding.Fix {
			fmt.Fprintf(s, "  Fix: %s\n\n", plain.Line(finding.Fix))
		}
	}
}

// checkGitHub writes the gate's result as annotations, and its verdict for the log.
func checkGitHub(s Screen, r *analyze.CheckResult) {
	for _, finding := range r.Findings {
		gitHubAnnotation(s, finding, r.Root)
	}
	for _, client := range r.Clients {
		if checkedContext(r, client).shown() {
			fmt.Fprintf(s, "%s. %s\n", client.Title, checkedContext(r, client).total())
		}
		if len(client.Servers) > 0 {
			fmt.Fprintf(s, "%s. %s\n", client.Title, checkTotal(r, client))
		}
	}
	if r.Base != nil {
		lines := baseLines(r.Base)
		for _, change := range r.Base.Changes {
			lines = append(lines, changeLine(change))
		}
		for _, change := range r.Base.Files {
			lines = append(lines, fileChangeLine(change))
		}
		gitHubNotice(s, "mcpbudget against "+r.Base.Ref, lines)
	}
	fmt.Fprintln(s, verdict(r))
}
