package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// AuditOptions say how much of an audit is shown.
type AuditOptions struct {
	// Tools adds a row for each tool, and for each item of a prompt.
	Tools bool
	// Selected are the options that chose the servers, for the next command to repeat.
	Selected analyze.Options
	// BareCommand is true when the server was given on the command line, and so cannot be migrated.
	BareCommand bool
	// Recursive is true when the audit is one of several packages'.
	Recursive bool
}

// selection returns the flags that repeat the options' choice of servers.
func selection(options analyze.Options) string {
	var words []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			words = append(words, flag, plain.Word(value))
		}
	}
	add("--config", options.Configs...)
	add("--client", options.Clients...)
	add("--server", options.Servers...)
	if options.Scope != "" && options.Scope != analyze.AllScopes {
		add("--scope", string(options.Scope))
	}
	if len(options.Command) > 0 {
		words = append(words, "-- ...")
	}
	return strings.Join(words, " ")
}

const tokenizerNote = "Counts are tiktoken's (%s), not Claude's tokenizer, which counts more."

// auditTable writes an audit for a terminal.
func auditTable(s Screen, r *analyze.Report, options AuditOptions) error {
	if len(r.Clients) == 0 {
		s.findings(r.Findings)
		s.nothingFound(r)
		return nil
	}
	said := saidOnce{}
	for _, client := range r.Clients {
		fmt.Fprintln(s, s.paint(bold, client.Title))
		if err := s.context(auditedContext(r, client), options.Tools); err != nil {
			return err
		}
		if !hasServers(client) {
			continue
		}
		shown, repeats := withoutRepeats(r, client)
		if repeats != "" {
			s.paragraph("", repeats)
		}
		if len(shown.Servers) > 0 {
			if err := s.grid(serverCells(r, shown)); err != nil {
				return err
			}
		}
		fmt.Fprintln(s)
		s.notes(serverNotes(client, said))
		if err := s.agents(client); err != nil {
			return err
		}
		if options.Tools {
			if err := s.tools(shown); err != nil {
				return err
			}
		}
		s.total(r, client)
		fmt.Fprintln(s)
	}
	if !slices.ContainsFunc(r.Clients, hasServers) {
		fmt.Fprint(s, noServers(r), ".\n\n")
	}
	if err := s.usage(r); err != nil {
		return err
	}
	s.findings(r.Findings)
	s.paragraph("", fmt.Sprintf(tokenizerNote, r.Encoding))
	if command, purpose := nextStep(r, options); command != "" {
		if options.Recursive {
			command += " --recursive"
		}
		fmt.Fprintf(s, "Next: %s\n", s.paint(bold, command))
		s.paragraph("      ", purpose)
	}
	return nil
}

func serverCells(r *analyze.Report, client *analyze.Client) (headings []string, rows [][]string) {
	// A full bar is the budget, unless a server is larger than that.
	full := max(r.Budget, client.Servers[0].Loaded, 1)
	for _, server := range client.Servers {
		row := []string{plain.Line(server.Name), "-", "-", "-", "-", "", "-", "-", "-", state(server)}
		if server.Status == analyze.Measured {
			copy(row[1:], []string{
				plain.Number(len(server.Tools)), plain.Number(server.Tokens), plain.Number(server.Loaded), share(server.Loaded, r.Window),
				bar(server.Loaded, full), deferred(server.Figures), megabytes(server.MemoryBytes), seconds(server.StartMS),
			})
		}
		rows = append(rows, row)
	}
	return []string{"Server", "Tools:", "Tokens:", "Loaded:", "Share:", "", "Defer:", "RAM:", "Start:", "State"}, rows
}

// state is the mode of a measured server, and the status of any other.
func state(server *analyze.Server) string {
	if server.Status == analyze.Measured {
		return string(server.Mode)
	}
	return string(server.Status)
}

func share(tokens, window int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(tokens)/float64(window))
}

func bar(value, full int) string {
	const cells = 4
	eighths := (value*cells*8 + full - 1) / full
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func deferred(figures analyze.Figures) string {
	if figures.Deferred == nil {
		return "-"
	}
	return plain.Number(*figures.Deferred)
}

func megabytes(bytes uint64) string {
	if bytes == 0 {
		return "-"
	}
	return fmt.Sprintf("%dM", (bytes+1<<19)>>20)
}

func seconds(milliseconds int64) string {
	if milliseconds < 1000 {
		return fmt.Sprintf("%dms", milliseconds)
	}
	return fmt.Sprintf("%.1fs", float64(milliseconds)/1000)
}

// serverNotes says why each server is unmeasured, and what is pinned or refused and why.
func serverNotes(client *analyze.Client, said saidOnce) []string {
	var all []string
	for _, server := range client.Servers {
		name := plain.Line(server.Name)
		notes := slices.Concat(
			toolNotes(name+" pins", server.Tools, func(tool analyze.Tool) string { return tool.Pinned }),
			toolNotes(name+" refuses", server.Tools, func(tool analyze.Tool) string { return tool.Refused }))
		if server.Fallback != "" {
			notes = append(notes, name+" lists outlines in place of tool search: "+server.Fallback)
		}
		if server.Status != analyze.Measured {
			if server.File != "" {
				name += " (" + place(server.File, server.Line) + ")"
			}
			notes = append(notes, fmt.Sprintf("%s %s: %s", name, server.Status, server.Reason))
		}
		all = append(all, said.unsaid(server.File, notes...)...)
	}
	return all
}

func (s Screen) tools(client *analyze.Client) error {
	for _, server := range client.Servers {
		if len(server.Tools) == 0 {
			continue
		}
		var rows [][]string
		for _, tool := range server.Tools {
			rows = append(rows, []string{"  " + plain.Line(tool.Name), plain.Number(tool.Tokens), toolState(tool)})
		}
		if err := s.grid([]string{plain.Line(server.Name) + " ", "Tokens:", ""}, rows); err != nil {
			return err
		}
		fmt.Fprintln(s)
	}
	return nil
}

func toolState(tool analyze.Tool) string {
	if tool.Calls == nil || *tool.Calls == 0 {
		return toolMark(tool)
	}
	return strings.TrimSuffix(plain.Count(*tool.Calls, "call")+", "+toolMark(tool), ", ")
}

func toolMark(tool analyze.Tool) string {
	switch {
	case tool.Dropped != "":
		return "dropped"
	case tool.Refused != "":
		return "refused"
	case tool.Pinned != "":
		return "pinned"
	case tool.Truncated:
		return "truncated"
	}
	return ""
}

func (s Screen) total(r *analyze.Report, client *analyze.Client) {
	look := green
	if client.Loaded > r.Budget {
		look = red
	} else if !client.Complete {
		look = yellow
	}
	for _, line := range totalLines(r, client) {
		if strings.HasPrefix(line, totalLead) && len(line) <= s.Width {
			fmt.Fprintln(s, s.paint(look, line))
		} else {
			s.paragraph("", line)
		}
	}
}

const totalLead = "Total: "

// totalLines leads with what the client sends by default. Then come its total against the budget and what migrate would leave.
func totalLines(r *analyze.Report, client *analyze.Client) []string {
	var lines []string
	if client.Deferred != nil {
		lines = append(lines, fmt.Sprintf("%s defers definitions, so these servers add %s%s to a prompt.",
			client.Title, atLeast(client.Complete), plain.Count(*client.Deferred, "token")))
	}
	lines = append(lines, fmt.Sprintf("%s%s%s loaded, %s of the window; %s.", totalLead, atLeast(client.Complete),
		plain.Number(client.Loaded), share(client.Loaded, r.Window), standing(client.Loaded, r.Budget, client.Complete)))
	if !client.Complete {
		lines = append(lines, "The total is incomplete: it lacks what could not be read or measured.")
	}
	if client.Lazy.Loaded >= client.Loaded {
		return lines
	}
	after := "After migrate: " + bothFigures(client.Lazy) + "."
	if client.Lazy.Loaded > r.Budget {
		after += " That is still " + plain.Number(client.Lazy.Loaded-r.Budget) + " over."
	}
	if client.DefersWhole && *client.Lazy.Deferred == *client.Deferred {
		after += " The saving is memory and time, unless " + client.Title + "'s tool search is off."
	}
	return append(lines, after)
}

func bothFigures(figures analyze.Figures) string {
	if figures.Deferred == nil {
		return plain.Number(figures.Loaded) + " loaded"
	}
	return fmt.Sprintf("%s loaded, %s deferred", plain.Number(figures.Loaded), deferred(figures))
}

func (s Screen) nothingFound(r *analyze.Report) {
	fmt.Fprintln(s, noServers(r)+". These places were searched:")
	for _, path := range r.Searched {
		fmt.Fprintln(s, " ", shortPath(path))
	}
	fmt.Fprint(s, `
Run mcpbudget in your project's folder, or try:
  mcpbudget audit --config FILE      a config somewhere else
  mcpbudget audit -- COMMAND ARG...  one server, with no config
`)
}

func nextStep(r *analyze.Report, options AuditOptions) (command, purpose string) {
	anyClient := func(test func(*analyze.Client) bool) bool { return slices.ContainsFunc(r.Clients, test) }
	switch {
	case anyClient(func(client *analyze.Client) bool { return client.Lazy.Loaded > r.Budget }) && !options.BareCommand:
		command, purpose = "mcpbudget migrate", "shows how near the default comes to the budget, and whether another mode would meet it."
	case anyClient(func(client *analyze.Client) bool { return client.Lazy.Loaded < client.Loaded }):
		command, purpose = "mcpbudget migrate", "shows how the heavy servers would go lazy; only --apply writes anything."
	case anyClient(func(client *analyze.Client) bool { return !client.Complete }):
		command, purpose = "mcpbudget audit", "measures again, once the causes above are mended."
	case anyClient(hasProjectServer):
		return "mcpbudget lock", "records these figures, so that `mcpbudget check` can hold the budget in CI."
	case !anyClient(hasServers):
		return "mcpbudget check --context-budget TOKENS", "holds the whole prompt to a budget, in CI or a git hook."
	case !options.Tools:
		command, purpose = "mcpbudget audit --tools", "shows what each tool costs."
	default:
		return "", ""
	}
	return strings.TrimSpace(command + " " + selection(options.Selected)), purpose
}

func hasProjectServer(client *analyze.Client) bool {
	return slices.ContainsFunc(client.Servers, func(server *analyze.Server) bool { return server.Scope == "project" })
}
