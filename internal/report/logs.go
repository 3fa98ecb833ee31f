package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/serverlog"
)

// Log writes lines of a server's log: as one JSON object each for json, and in any other format as text.
func Log(s Screen, entries []serverlog.Entry, format string) error {
	for _, entry := range entries {
		entry.Text = plain.Text(strings.ReplaceAll(entry.Text, "\n", " "))
		if format == "json" {
			encoded, err := json.Marshal(entry)
			if err != nil {
				return err
			}
			fmt.Fprintln(s, plain.Text(string(encoded)))
			continue
		}
		// The bar keeps a server from writing a line that passes for ours.
		text := "| " + entry.Text
		if entry.Kind == serverlog.Event {
			text = s.paint(bold, entry.Text)
		}
		origin := fmt.Sprintf("%s %s[%d]", entry.Time.Local().Format("2006-01-02 15:04:05"), plain.Line(entry.Client), entry.PID)
		fmt.Fprintln(s, s.paint(faint, origin), text)
	}
	return nil
}
