package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// topFindings is how many findings a table shows for what they save.
const topFindings = 3

// findings shows the top few, every error, every file that was not read, and the first warning of each other rule,
// which might save nothing and still matter most. It sums up the rest.
func (s Screen) findings(findings []analyze.Finding) {
	if len(findings) == 0 {
		return
	}
	fmt.Fprintln(s, s.paint(bold, "Findings"))
	shown, leftOut := map[string]bool{}, map[string]int{}
	for i, finding := range findings {
		firstWarning := finding.Severity == analyze.Warning && !shown[finding.Rule]
		if i < topFindings || finding.Severity == analyze.Error || finding.IsUnsupportedConfig() || firstWarning {
			shown[finding.Rule] = true
			s.finding(finding)
		} else {
			leftOut[finding.Rule]++
		}
	}
	var counts []string
	for _, rule := range analyze.Rules() {
		if leftOut[rule.ID] > 0 {
			counts = append(counts, plain.Number(leftOut[rule.ID])+" "+rule.ID)
		}
	}
	if len(counts) > 0 {
		s.paragraph("", "Not shown: "+strings.Join(counts, ", ")+". --format json, markdown or html has them all.")
	}
	fmt.Fprintln(s)
}

func (s Screen) finding(finding analyze.Finding) {
	heading := fmt.Sprintf("%s [%s]", finding.Severity, finding.Rule)
	if finding.File != "" {
		heading = place(finding.File, finding.Line) + ": " + heading
	}
	if finding.Tokens > 0 {
		heading += " " + plain.Count(finding.Tokens, "token")
	}
	fmt.Fprintln(s, s.paint(map[analyze.Severity]style{analyze.Error: red, analyze.Warning: yellow, analyze.Note: faint}[finding.Severity], heading))
	s.paragraph("  ", finding.Message)
	s.paragraph("  Fix: ", finding.Fix)
}

// noServers says that an audit has no client to show, with no full stop.
func noServers(r *analyze.Report) string {
	if slices.ContainsFunc(r.Findings, analyze.Finding.IsUnsupportedConfig) {
		return "No MCP servers were found in the files that mcpbudget reads"
	}
	return "No MCP servers were found"
}

// withFix returns a finding's message, and its fix on a second line.
func withFix(finding analyze.Finding) string {
	if finding.Fix == "" {
		return plain.Line(finding.Message)
	}
	return plain.Line(finding.Message) + "\nFix: " + plain.Line(finding.Fix)
}
