package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcpbudget/internal/login"
)

func newLogoutCmd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout SERVER",
		Short: "Forget the sign-in to a remote server",
		Long:  "Delete the tokens that login stored for a server, and ask their issuer to\nrevoke them. SERVER is a name from a client's config, or a URL.",
		Example: `  mcpbudget logout sentry
  mcpbudget logout https://mcp.example.com/mcp`,
	}
	find := bindRemoteServer(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := find(args[0])
		if err != nil {
			return err
		}
		signedOut, err := login.Out(cmd.Context(), server.Spec)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", server.Label, err)
		case signedOut:
			fmt.Fprintf(cmd.OutOrStdout(), "Signed out of %s.\n", server.Label)
		default:
			fmt.Fprintf(cmd.OutOrStdout(), "There is no sign-in to %s.\n", server.Label)
		}
		return nil
	}
	return cmd
}
