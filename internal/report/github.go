package report

import (
	"fmt"
	"io"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// gitHubAnnotation writes a finding as the workflow command that annotates a pull request.
// root is the project's top folder; see inCheckout.
func gitHubAnnotation(out io.Writer, finding analyze.Finding, root string) {
	command, place := string(finding.Severity), ""
	if finding.Severity == analyze.Note {
		command = "notice"
	}
	if finding.File != "" {
		place = fmt.Sprintf("file=%s,", gitHubProperty(inCheckout(finding.File, root)))
		if finding.Line > 0 {
			place += fmt.Sprintf("line=%d,", finding.Line)
		}
	}
	fmt.Fprintf(out, "::%s %stitle=mcpbudget %s::%s\n", command, place, finding.Rule, gitHubData(withFix(finding)))
}

func gitHubNotice(out io.Writer, title string, lines []string) {
	fmt.Fprintf(out, "::notice title=%s::%s\n", gitHubProperty(title), gitHubData(strings.Join(lines, "\n")))
}

func gitHubData(text string) string {
	return strings.NewReplacer("%", "%25", "\n", "%0A").Replace(plain.Text(text))
}

func gitHubProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(gitHubData(text))
}
