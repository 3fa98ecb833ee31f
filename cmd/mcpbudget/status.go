package main

import (
	"slices"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/report"
	"mcpbudget/internal/running"
	"mcpbudget/internal/userdir"
)

func newStatusCmd() *cobra.Command {
	options := analyze.Options{Cached: true, NoStart: true}
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the servers, their modes, the running proxies and the cache",
		Example: "  mcpbudget status\n  mcpbudget status --client claude-code --format json",
		Args:    noArguments,
	}
	bindSelection(cmd, &options)
	bindCounting(cmd, &options)
	format := bindFormat(cmd, "table", "json")
	everywhere := bindEverywhere(cmd, "list every file that was migrated, in whichever project")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.ServersOnly = true
		if *everywhere {
			return showInventory(*format)
		}
		result, err := analyze.Audit(cmd.Context(), options)
		if err != nil {
			return err
		}
		proxies := runningProxies(options)
		return showAudit(result, func(screen report.Screen) error {
			return report.Status(screen, result, proxies, *format, userdir.Cache())
		})
	}
	return cmd
}

// runningProxies returns the user's proxies in every project, narrowed by --client and --server.
func runningProxies(options analyze.Options) []running.Proxy {
	chosen := func(s running.Server) bool {
		return len(options.Servers) == 0 || slices.Contains(options.Servers, s.Name)
	}
	return slices.DeleteFunc(running.List(userdir.State()), func(proxy running.Proxy) bool {
		serves := chosen(proxy.Server) || slices.ContainsFunc(proxy.Servers, chosen)
		return !serves || !clients.IsAmong(proxy.Client, options.Clients)
	})
}
