package lint

import (
	"fmt"
	"strconv"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
)

// MigrateCommand is the command to suggest for the servers that the options select, counted as they say.
// flags are further ones, as Flag writes them.
func MigrateCommand(o selection.Options, choice decide.Choice, flags string) string {
	command := "`mcpbudget migrate --apply" + Flag("--server", o.Servers...) + flags
	if o.Window > 0 {
		command += Flag("--window", strconv.Itoa(o.Window))
	}
	command += Flag("--encoding", o.Encoding)
	command += Flag("--mode", string(choice.Mode))
	if choice.All {
		command += " --all"
	}
	if choice.Remote {
		command += " --remote"
	}
	command += Flag("--config", o.Configs...) + Flag("--client", o.Clients...)
	switch {
	case o.SharedOnly && len(o.Configs) == 0:
		command += Flag("--scope", "project")
	case o.Scope != api.AllScopes:
		command += Flag("--scope", string(o.Scope))
	}
	return command + "`"
}

// Flag gives each value to a flag of a suggested command. It leaves out one that cannot be shown as it is.
func Flag(name string, values ...string) string {
	var text strings.Builder
	for _, value := range values {
		if value != "" && plain.Line(value) == value && !strings.Contains(value, "`") {
			fmt.Fprintf(&text, " %s %s", name, plain.Word(value))
		}
	}
	return text.String()
}

// migrateCommand returns a command that changes the server's entry, and no other entry of that name.
func (p *pass) migrateCommand(server *price.Server, choice decide.Choice) string {
	options, own := p.Options, server.Source
	for _, other := range p.Workspace.Servers {
		switch {
		case other.Name != own.Name || !options.Selects(other) || sameEntry(other, own):
		case other.Client != own.Client:
			options.Clients = []string{own.Client.ID}
		case own.Scope == clients.Project:
			options.Scope = api.ProjectScope
		default:
			options.Scope = api.UserScope
		}
	}
	options.Servers = []string{server.Name}
	return MigrateCommand(options, choice, "")
}

// alone returns the verdict of a migration that is limited to one server.
func (p *pass) alone(server *price.Server, choice decide.Choice) decide.Verdict {
	return p.Decider.Fit([]decide.Facts{p.Pricer.Facts(server)}, choice)[0]
}
