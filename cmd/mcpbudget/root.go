package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcpbudget/internal/launch"
)

func newRootCmd() *cobra.Command {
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
	root.AddCommand(
		newAuditCmd(), newMigrateCmd(), newRevertCmd(), newLockCmd(), newCheckCmd(), newProxyCmd(),
		newSearchCmd(), newStatusCmd(), newResetCmd(), newLoginCmd(), newLogoutCmd(),
	)
	return root
}
