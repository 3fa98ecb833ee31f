package report

import (
	"fmt"
	"io"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// GitHub writes findings as the workflow commands that annotate a pull request.
// root is the project's top folder; see inCheckout.
func GitHub(w io.Writer, findings []analyze.Finding, root string) error {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, finding := range findings {
		command := string(finding.Severity)
		if finding.Severity == analyze.Note {
			command = "notice"
		}
		fmt.Fprintf(&out, "::%s ", command)
		if finding.File != "" {
			fmt.Fprintf(&out, "file=%s,", property.Replace(plain.Text(inCheckout(finding.File, root))))
			if finding.Line > 0 {
				fmt.Fprintf(&out, "line=%d,", finding.Line)
			}
		}
		fmt.Fprintf(&out, "title=%s::%s\n", property.Replace("mcpbudget "+finding.Rule), data.Replace(withFix(finding)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}
