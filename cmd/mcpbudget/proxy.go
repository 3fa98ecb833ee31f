package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/proxy"
	"mcpbudget/internal/report"
	"mcpbudget/internal/running/slot"
	"mcpbudget/internal/userdir"
)

func newProxyCmd() *cobra.Command {
	var command launch.Proxy
	cmd := &cobra.Command{
		Use:   "proxy [flags] [-- COMMAND ARG...]",
		Short: "Serve MCP on stdio, starting the real servers only when called",
		Long: "Serve MCP on stdio, starting the real servers only when they are called.\n\n" +
			"Clients launch this; `mcpbudget migrate` writes their entries. Give one server\n" +
			"after -- or with --url, or a file of many with --config.\nWith none of these, it serves the user's Cursor config.",
		Example: "  mcpbudget proxy --name github -- npx -y @modelcontextprotocol/server-github\n" +
			"  mcpbudget proxy --mode passthrough --url https://mcp.example.com/mcp\n" +
			"  mcpbudget proxy --config servers.json",
	}
	command.Bind(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := command.Finish(cmd.Flags()); err != nil {
			return err
		}
		if report.IsTerminal(os.Stdin) {
			cmd.PrintErrln("mcpbudget: the proxy is for an MCP client to launch; it reads JSON-RPC.\n" +
				"Press Ctrl-C to stop it. `mcpbudget migrate` sets it up in your clients.")
		}
		machine, err := host.This()
		if err != nil {
			return err
		}
		machine.ParentEnviron = proctree.ParentEnviron()
		options := proxy.Options{
			Command: command, Version: cmd.Root().Version, Machine: machine, ClientCommands: proctree.Ancestors(),
			Store: catalog.Store{Dir: userdir.Cache()}, LogsIn: machine.State,
			Publish: func(record slot.Record) { slot.Publish(userdir.State(), record) },
		}
		options.UseStdio()
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		// From here on the proxy takes signals itself, to pass each on to its servers.
		return proxy.Serve(context.WithoutCancel(cmd.Context()), options)
	}
	return cmd
}
