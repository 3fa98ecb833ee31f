package analyze

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// A finder applies the rules about servers to a report.
type finder struct {
	*Report
	found  []Finding
	raised map[topic]bool
	// ignored asks git once, and only if there is a credential to report.
	ignored func() []*workspace.File
}

// A topic is what a finding is about, whichever client reads the file.
type topic struct {
	rule, file, server, subject string
	line                        int
}

// serverFindings returns what is wrong with the servers, their entries and the rules that name them.
func (r *Report) serverFindings() []Finding {
	f := &finder{Report: r, raised: map[topic]bool{}}
	f.ignored = sync.OnceValue(func() []*workspace.File { return ignoredFiles(context.Background(), r.Workspace) })
	for _, client := range r.Clients {
		for _, server := range client.Servers {
			f.literalSecrets(server)
			if server.Status == Off || server.Status == Shadowed {
				continue
			}
			f.unpinnedVersion(server)
			f.proxyMissing(server)
			if server.Status == Measured {
				f.heavyServer(server)
				f.unusedDefs(server)
				f.unusedServer(server)
				f.toolFindings(server)
			}
		}
		f.duplicates(client)
		f.tooManyTools(client)
	}
	f.staleReferences()
	return slices.DeleteFunc(f.found, func(finding Finding) bool { return r.Settings.Off[finding.Rule] })
}

// fromConfigs is false for the audit of a bare command, which no transcript can name and migrate cannot wrap.
func (r *Report) fromConfigs() bool { return len(r.audit.options.Command) == 0 }

// add records a finding about server, at its entry unless the finding has a place of its own.
// subject tells it from the rule's other findings there. Of two clients' findings on one topic, the first stays.
func (f *finder) add(server *Server, subject string, finding Finding) {
	finding.Client, finding.Server = server.Source.Client.ID, cmp.Or(finding.Server, server.Name)
	finding.File, finding.Line = cmp.Or(finding.File, server.File), cmp.Or(finding.Line, server.Line)
	about := topic{finding.Rule, finding.File, finding.Server, subject, finding.Line}
	if !f.raised[about] {
		f.raised[about], f.found = true, append(f.found, finding)
	}
}

// rankFindings joins lists without repeats, sorted by what they save and then by severity.
func rankFindings(lists ...[]Finding) []Finding {
	seen := map[Finding]bool{}
	findings := slices.DeleteFunc(append([]Finding{}, slices.Concat(lists...)...), func(finding Finding) bool {
		finding.Client = ""
		repeated := seen[finding]
		seen[finding] = true
		return repeated
	})
	for i, finding := range findings {
		findings[i] = inSentences(finding)
	}
	severities := []Severity{Error, Warning, Note}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Tokens-a.Tokens, slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Rule, b.Rule))
	})
	return findings
}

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
	if choice.Threshold != nil {
		command += flag("--threshold", strconv.Itoa(*choice.Threshold))
	}
	if command += flag("--mode", choice.Mode); choice.Remote {
		command += " --remote"
	}
	command += flag("--config", o.Configs...) + flag("--client", o.Clients...)
	switch {
	case o.SharedOnly && len(o.Configs) == 0:
		command += flag("--scope", "project")
	case o.Scope != "all":
		command += flag("--scope", o.Scope)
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
func label(name string) string { return plain.Shorten(plain.Line(name), 80) }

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
