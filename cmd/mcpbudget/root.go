package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcpbudget/internal/launch"
)

// newRootCmd returns the commands that args can reach.
func newRootCmd(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:     "mcpbudget",
		Short:   "Measure what MCP servers cost, hold a budget, and make the heavy ones lazy",
		Version: launch.Version,
		Example: `  mcpbudget audit            what do my servers cost?
  mcpbudget migrate --apply  make the heavy ones lazy
  mcpbudget revert --apply   undo that`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newProxyCmd())
	if len(args) > 0 && args[0] == "proxy" {
		return root // Every wrapped server would pay for declaring the others.
	}
	root.AddCommand(
		newAuditCmd(), newMigrateCmd(), newRevertCmd(), newLockCmd(), newCheckCmd(),
		newSearchCmd(), newStatusCmd(), newResetCmd(), newLoginCmd(), newLogoutCmd(),
	)
	return root
}
