package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"mcpbudget/internal/plain"
)

// writeJSON writes a result as indented JSON. Characters that a terminal would act on are written as escapes.
func writeJSON[Result any](out io.Writer, result Result) error {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r > '~' && plain.Text(string(r)) != string(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(out, escaped.String())
	return err
}
