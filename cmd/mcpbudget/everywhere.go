package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbudget/analyze"
	"mcpbudget/internal/report"
	"mcpbudget/rewrite"
)

// bindEverywhere declares --everywhere, and refuses the flags that it would ignore.
func bindEverywhere(cmd *cobra.Command, usage string) *bool {
	everywhere := cmd.Flags().Bool("everywhere", false, usage)
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, _ []string) (err error) {
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if *everywhere && !slices.Contains([]string{"everywhere", "apply", "format", "command", "yes"}, flag.Name) {
				err = fmt.Errorf("--everywhere covers every file that was migrated, so it does not go with --%s", flag.Name)
			}
		})
		return err
	})
	return everywhere
}

func showInventory(format string) error {
	inventory, err := rewrite.Migrated(analyze.Options{})
	if err != nil {
		return err
	}
	err = report.To(os.Stdout, func(screen report.Screen) error { return report.Inventory(screen, inventory, format) })
	if err == nil && len(inventory.Problems) > 0 {
		return exitStatus(exitFailed)
	}
	return err
}
