package lint

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// InSentences gives a message and a fix their capitals and full stops, since some are worded to serve as errors too.
func InSentences(finding api.Finding) api.Finding {
	if finding.Server == "" || !strings.HasPrefix(finding.Message, label(finding.Server)+" ") {
		finding.Message = capitalize(finding.Message)
	}
	finding.Message = strings.TrimSuffix(finding.Message, ".") + "."
	finding.Fix = strings.TrimSuffix(capitalize(finding.Fix), ".") + "."
	return finding
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 || strings.HasPrefix(text, launch.Program) {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// label makes a name from a config or a server fit for a sentence.
func label(name string) string { return plain.ShortLine(name, 80) }

// labelSome lists the first few names.
func labelSome(names []string) string {
	var labels []string
	for _, name := range names[:min(len(names), 3)] {
		labels = append(labels, label(name))
	}
	if len(names) > len(labels) {
		labels = append(labels, "…")
	}
	return strings.Join(labels, ", ")
}
