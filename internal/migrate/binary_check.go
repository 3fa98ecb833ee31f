package migrate

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/proctree"
)

// TryCommand runs a value for Options.Command once, asking for the proxy's help, to see that it starts mcpbudget.
// One with a variable passes, and is left to checkExpandedCommand.
func TryCommand(ctx context.Context, command string) error {
	const helpTimeout = 20 * time.Second
	if command == "" || strings.Contains(command, "$") {
		return nil
	}
	if _, err := exec.LookPath(command); err != nil {
		return fmt.Errorf("--command %s is no program that can run: give the path of mcpbudget, or its name on PATH, "+
			"with no arguments; put anything more in a script", plain.Word(command))
	}
	ctx, cancel := context.WithTimeout(ctx, helpTimeout)
	defer cancel()
	help := exec.CommandContext(ctx, command, "proxy", "--help")
	help.WaitDelay = time.Second
	output, err := help.Output()
	if err != nil || !strings.Contains(string(output), "--startup-timeout") {
		return fmt.Errorf("--command %s does not run mcpbudget: it did not answer `proxy --help`; a script has to pass its arguments on", plain.Word(command))
	}
	return nil
}

// checkExpandedCommand refuses the plan if a client would find no program where Options.Command has a variable.
func (a *attempt) checkExpandedCommand(after *audit.Report) {
	given := a.binary.given
	if !strings.Contains(given, "$") {
		return
	}
	for _, server := range slices.Concat(after.Workspace.Servers, after.Workspace.Hubs) {
		if server.Entry.Command != given || server.State != clients.Active {
			continue
		}
		if _, err := proctree.LookPath(after.Workspace.ProxyLaunch(server)); err != nil {
			a.plan.Refusal = fmt.Sprintf("%s would find no program at %s: write the variable as that client does, "+
				"or give the path of %s", server.Client.Title, plain.Word(given), launch.Program)
		}
	}
}
