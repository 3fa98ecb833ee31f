package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcpbudget/internal/launch"
)

// newRootCmd returns the commands that args can reach.
func newRootCmd(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:     "mcpbudget",
		Short:   "Measure what MCP servers cost, hold a budget, and make the heavy ones lazy",
		Version: launch.Version,
		Example: `  mcpbudget audit            # what do my servers cost?
  mcpbudget migrate          # show how the heavy ones would go lazy
  mcpbudget migrate --apply  # make it so
  mcpbudget revert --apply   # undo that`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.SetHelpFunc(printHelp)
	root.AddCommand(newProxyCmd())
	if len(args) > 0 && args[0] == "proxy" {
		return root // Every wrapped server would pay for declaring the others.
	}
	root.AddCommand(
		newAuditCmd(), newMigrateCmd(), newRevertCmd(), newLockCmd(), newCheckCmd(),
		newSearchCmd(), newCallCmd(), newStatusCmd(), newLogsCmd(), newResetCmd(), newLoginCmd(), newLogoutCmd(),
	)
	addCompletion(root)
	return root
}

// printHelp is cobra's help with the flags wrapped. A usage template would do that too, and add 5 MB to the binary.
func printHelp(cmd *cobra.Command, _ []string) {
	flags := cmd.LocalFlags()
	usage := strings.Replace(cmd.UsageString(), flags.FlagUsages(), flags.FlagUsagesWrapped(80), 1)
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", cmp.Or(cmd.Long, cmd.Short), usage)
}
