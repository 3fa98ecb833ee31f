package audit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// inSentences gives a message and a fix their capitals and full stops, since some are worded to serve as errors too.
func inSentences(finding Finding) Finding {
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

// migrateCommand is the command to suggest for the servers that the options select, or for the one named.
func (o Options) migrateCommand(server string, choice Choice) string {
	command := "`mcpbudget migrate --apply" + flag("--server", server)
	command += flag("--mode", choice.Mode)
	if choice.All {
		command += " --all"
	}
	if choice.Remote {
		command += " --remote"
	}
	command += flag("--config", o.Configs...) + flag("--client", o.Clients...)
	switch {
	case o.SharedOnly && len(o.Configs) == 0:
		command += flag("--scope", "project")
	case o.Scope != "all":
		command += flag("--scope", string(o.Scope))
	}
	return command + "`"
}

// flag gives each value to a flag of a suggested command. It leaves out one that cannot be shown as it is.
func flag(name string, values ...string) string {
	var text strings.Builder
	for _, value := range values {
		if value != "" && plain.Line(value) == value && !strings.Contains(value, "`") {
			fmt.Fprintf(&text, " %s %s", name, plain.Word(value))
		}
	}
	return text.String()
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
