package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/login"
	"mcpbudget/internal/userdir"
)

func newLoginCmd() *cobra.Command {
	var options login.Options
	cmd := &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to a remote server with OAuth",
		Long: `Sign in to a remote server, so that audit, lock and the proxy can reach it.
SERVER is a name from a client's config, or a URL.

The sign-in is mcpbudget's own: a client's does not carry over.
A client secret is taken from the entry, or from MCP_CLIENT_SECRET.`,
		Example: `  mcpbudget login sentry
  mcpbudget login https://mcp.example.com/mcp --no-browser
  mcpbudget login wiki --client-id 1f3a --callback-port 8080`,
	}
	find := bindRemoteServer(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&options.NoBrowser, "no-browser", false, "only print the address to visit")
	flags.StringVar(&options.OAuth.ClientID, "client-id", "", "the `id` of an OAuth client that the server knows, or its metadata URL")
	flags.IntVar(&options.OAuth.CallbackPort, "callback-port", 0, "the loopback `port` that the browser returns to (default: any)")
	flags.StringSliceVar(&options.OAuth.Scopes, "oauth-scope", nil, "ask for this `scope` in place of those that the server names")
	flags.DurationVar(&options.Timeout, "timeout", 5*time.Minute, "how long to wait for the browser")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := find(args[0])
		if err != nil {
			return err
		}
		options.OAuth.ClientSecret = os.Getenv("MCP_CLIENT_SECRET")
		options.Prompts, options.Input = cmd.ErrOrStderr(), cmd.InOrStdin()
		signedIn, err := login.In(cmd.Context(), server.Spec, options)
		if err != nil {
			return fmt.Errorf("%s: %w", server.Label, err)
		}
		catalog.Store{Dir: userdir.Cache()}.Entry(server.Spec).ForgetFailure()
		if signedIn {
			fmt.Fprintf(cmd.OutOrStdout(), "Signed in to %s.\n", server.Label)
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "%s does not ask for a sign-in.\n", server.Label)
		}
		return nil
	}
	return cmd
}

// bindRemoteServer declares the SERVER argument and the flags that narrow it, and returns what looks it up.
func bindRemoteServer(cmd *cobra.Command) func(name string) (login.Server, error) {
	var options analyze.Options
	bindClients(cmd, &options.Clients)
	cmd.Flags().StringArrayVar(&options.Configs, "config", nil, "read this `file` in place of the clients' own")
	cmd.ValidArgsFunction = completeServers(&options)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one server's name or URL: %s SERVER", cmd.CommandPath())
		}
		return nil
	}
	return func(name string) (login.Server, error) { return login.Find(name, options.Clients, options.Configs) }
}
